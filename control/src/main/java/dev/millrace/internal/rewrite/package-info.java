/**
 * This package moves a stopped application to new topics in one atomic step, and rescales it in
 * that way. Only {@link dev.millrace.internal.rewrite.KafkaBrokers} has clients, so that the
 * simulation can run the rest, and crash it at any call.
 */
package dev.millrace.internal.rewrite;
