/** Runs a pipeline on a TopologyTestDriver. */
package dev.millrace.testing.internal.driver;
