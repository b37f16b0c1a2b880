/** Something to watch. Start at {@link dev.millrace.examples.watch.TrafficPipeline}. */
package dev.millrace.examples.watch;
