/**
 * Flow control: when a task waits for the receivers of its shuffles, and when an input waits for
 * those that are behind it in event time. It only decides, from a clock, counts and the progress of
 * other tasks, and stores nothing. It may use the plan, but no store, operator or Kafka client.
 *
 * <p>Neither wait can be endless. The first follows the shuffles, which form no circle, and the
 * second never applies to the input that is furthest behind or keeps a task from its shuffle.
 */
package dev.millrace.internal.flow;
