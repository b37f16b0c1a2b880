/**
 * This package keeps stored values readable when their schema changes. An Avro value names the
 * schema that wrote it, and the fields of a Beam schema keep their stored order. The package knows
 * coders and schemas, but nothing of plans or Kafka.
 */
package dev.millrace.internal.evolution;
