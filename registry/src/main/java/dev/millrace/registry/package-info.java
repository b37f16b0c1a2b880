/**
 * This package reads and writes Avro in the wire format of a schema registry. Start at {@link
 * dev.millrace.registry.SchemaRegistry}. It works with any runner, and with plain Kafka clients.
 */
package dev.millrace.registry;
