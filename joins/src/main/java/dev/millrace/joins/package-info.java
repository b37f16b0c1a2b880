/**
 * Joins of a stream with a table or with another stream. They use only Beam's own state and timers,
 * so they need no particular runner. {@link dev.millrace.joins.Joins} is the place to start.
 */
package dev.millrace.joins;
