/**
 * The steps, state and coders of the joins. It uses Beam's SDK and KafkaIO, and nothing of the
 * runner. The names of its coders, keyed steps, states and timers are part of the stored format.
 */
package dev.millrace.internal.joins;
