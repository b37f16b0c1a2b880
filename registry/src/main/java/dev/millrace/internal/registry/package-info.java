/**
 * This package speaks the REST API of Confluent's schema registry, which Apicurio, Karapace and
 * Redpanda also serve. It may use Avro and Kafka's configuration classes, but no Kafka client.
 */
package dev.millrace.internal.registry;
