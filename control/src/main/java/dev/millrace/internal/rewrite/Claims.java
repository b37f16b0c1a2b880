package dev.millrace.internal.rewrite;

import dev.millrace.internal.control.Claim;
import dev.millrace.internal.control.ControlState;
import dev.millrace.internal.control.Manifest;
import dev.millrace.internal.control.Proposal;
import dev.millrace.internal.control.RewriteProgress;
import java.util.List;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Waits for the process that has claimed an application, and takes its place if it has died. */
public final class Claims {
  /** A claim's holder reports every second, and counts as dead after this long a silence. */
  private static final long SILENCE_MILLIS = 10_000;

  private static final long POLL_MILLIS = 100;
  private static final Logger LOG = LoggerFactory.getLogger(Claims.class);

  private Claims() {}

  /**
   * Returns the control topic's state once nobody is rewriting the application. It then has a claim
   * only if that was made for a first restore, which broke off.
   */
  public static ControlState awaitEnd(Brokers brokers, Consumer<RewriteProgress> listener) {
    List<Object> heard = List.of();
    long heardAt = 0;
    while (true) {
      ControlState state = brokers.control();
      Claim claim = state.claim().orElse(null);
      if (claim == null) {
        return state;
      }
      List<Object> sign = List.of(claim, state.rewrite());
      if (!sign.equals(heard)) {
        heard = sign;
        heardAt = brokers.millis();
        listener.accept(
            state.rewrite().orElse(new RewriteProgress(0, 0, "Waiting for " + claim.purpose())));
      } else if (brokers.millis() - heardAt > SILENCE_MILLIS) {
        if (claim.first()) {
          return state;
        }
        LOG.warn(
            "The process that began {} of '{}' has gone silent.",
            claim.purpose(),
            brokers.applicationId());
        release(brokers, state.manifest().orElseThrow(), claim);
        continue;
      }
      brokers.pause(POLL_MILLIS);
    }
  }

  /**
   * Ends the claim that came with a manifest, after doing what its handover has left to do. If it
   * has had no handover yet, it can have none afterwards.
   */
  static void release(Brokers brokers, Manifest manifest, Claim claim) {
    List<Claim.Offset> offsets = claim.offsets();
    if (offsets != null) {
      brokers.moveGroup(Claim.Offset.byPartition(offsets));
    }
    propose(brokers, new Proposal(manifest.withRevision(manifest.revision() + 1)));
  }

  static void propose(Brokers brokers, Proposal proposal) {
    brokers.writeControl(proposal.newKey(), proposal.encode());
  }
}
