package dev.millrace.internal.instance;

import dev.millrace.internal.start.PlannedApplication;
import java.time.Duration;
import java.util.Optional;

/**
 * Watches a deployment under a Kafka Streams client that is the user's. Where a {@link Supervisor}
 * would restart or fail, each stream thread throws from its next poll, to the user's handler.
 */
public final class PluginRun implements Run, AutoCloseable {
  private final Deployment deployment;
  private final Health health;

  private PluginRun(PlannedApplication application, Deployment deployment) {
    this.deployment = deployment;
    this.health = new Health(application, () -> this);
  }

  /** Starts to watch. The deployment stays the caller's to close. */
  public static PluginRun watch(PlannedApplication application, Deployment deployment) {
    PluginRun run = new PluginRun(application, deployment);
    deployment.clients().stopOn(run::stopReason);
    deployment.show(
        () -> deployment.clients().haveJoined() && run.stopReason().isEmpty(), run.health::warning);
    run.health.start();
    return run;
  }

  private Optional<RuntimeException> stopReason() {
    return deployment
        .failure()
        .or(health::failure)
        .or(
            () ->
                deployment.isRewritten()
                    ? Optional.of(mustRenew("The application has been rescaled or restored"))
                    : Optional.empty())
        .or(() -> deployment.newTopic().map(PluginRun::mustRenew))
        .or(() -> health.topicChange(deployment.manifest()).map(PluginRun::mustRenew));
  }

  private static RuntimeException mustRenew(String reason) {
    return new IllegalStateException(reason + ". Close the MillraceTopology, and make it again.");
  }

  @Override
  public Deployment deployment() {
    return deployment;
  }

  @Override
  public boolean takeRebalanced() {
    return deployment.clients().takeRejoined();
  }

  @Override
  public Duration unsettledFor() {
    return Duration.ZERO;
  }

  @Override
  public void close() {
    health.close();
  }
}
