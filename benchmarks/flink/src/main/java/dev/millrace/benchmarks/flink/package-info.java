/** The Flink peer. Its classpath holds nothing of Millrace or Kafka Streams. */
package dev.millrace.benchmarks.flink;
