package dev.millrace.internal.flow;

/**
 * The fixed parts of the two {@link Allowance}s.
 *
 * @param shuffleBytes what all senders of a shuffle may have sent that its receivers have not taken
 * @param readAheadBytes what one partition or splittable task may have read that lies ahead, in
 *     event time, of the inputs that it is aligned with
 */
public record FlowLimits(long shuffleBytes, long readAheadBytes) {}
