/** State and timers. Start at {@link dev.millrace.examples.timeouts.TimeoutsPipeline}. */
package dev.millrace.examples.timeouts;
