/** What all engines share. It must run on both the current Kafka client and Flink's older one. */
package dev.millrace.benchmarks.jobs;
