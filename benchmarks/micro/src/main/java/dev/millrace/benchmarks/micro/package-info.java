/** JMH benchmarks. Each reports nanoseconds for one element. */
package dev.millrace.benchmarks.micro;
