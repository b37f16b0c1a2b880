/** Beam's keyed state, timers and watermark holds, as rows. Knows nothing of pipelines. */
package dev.millrace.internal.state;
