/**
 * This package has a Kafka serializer and deserializer for Protobuf messages. Inside a pipeline
 * they are under Beam's {@code ProtoCoder}. It works with any runner, and with plain Kafka clients.
 */
package dev.millrace.protobuf;
