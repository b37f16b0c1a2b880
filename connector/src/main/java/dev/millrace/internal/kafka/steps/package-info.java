/** Finds a pipeline's KafkaIO reads and writes, and gives each of their options its fate. */
package dev.millrace.internal.kafka.steps;
