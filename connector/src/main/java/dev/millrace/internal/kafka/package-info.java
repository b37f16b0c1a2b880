/**
 * Maps KafkaIO onto the application: which cluster it runs on, with what settings, which reads and
 * writes are native, and where each read starts and stops. It asks the cluster, and changes nothing
 * there.
 */
package dev.millrace.internal.kafka;
