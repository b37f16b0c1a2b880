/** The engines that use the current Kafka client. Each has a main class for a JVM of its own. */
package dev.millrace.benchmarks.streams;
