/**
 * Kafka serializers and deserializers for Avro's single-object encoding: two marker bytes, the
 * fingerprint of the writer's schema, then the datum. They need no registry, and work with any
 * runner or client.
 */
package dev.millrace.avro;
