/**
 * This package turns Java values into Avro's binary encoding and back, behind a header that the
 * caller owns. It may use Avro and Beam's coder for it.
 */
package dev.millrace.internal.datum;
