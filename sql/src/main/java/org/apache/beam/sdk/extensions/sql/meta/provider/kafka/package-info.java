/**
 * The one class of Beam SQL whose place Millrace takes. It may use {@code
 * dev.millrace.internal.sql}.
 */
package org.apache.beam.sdk.extensions.sql.meta.provider.kafka;
