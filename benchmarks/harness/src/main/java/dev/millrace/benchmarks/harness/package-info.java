/** Loads events, times the engines and checks their output. It sees an engine only from outside. */
package dev.millrace.benchmarks.harness;
