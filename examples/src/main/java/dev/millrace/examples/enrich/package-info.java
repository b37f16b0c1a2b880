/** A stream and a live table. Start at {@link dev.millrace.examples.enrich.EnrichPipeline}. */
package dev.millrace.examples.enrich;
