package dev.millrace.internal.spring;

import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.availability.ApplicationAvailabilityBean;
import org.springframework.boot.availability.AvailabilityState;
import org.springframework.boot.availability.LivenessState;
import org.springframework.boot.availability.ReadinessState;

/**
 * Lets the pipeline have a say in Boot's liveness and readiness. It is asked on each probe, since
 * events of ours would overwrite those of Boot and of the application.
 */
final class PipelineAvailability extends ApplicationAvailabilityBean {
  private final ObjectProvider<ManagedInstance> instances;
  private final boolean affectsReadiness;

  /** The instance is looked up late, because the pipeline's beans may depend on this one. */
  PipelineAvailability(ObjectProvider<ManagedInstance> instances, boolean affectsReadiness) {
    this.instances = instances;
    this.affectsReadiness = affectsReadiness;
  }

  @Override
  public <S extends AvailabilityState> @Nullable S getState(Class<S> type) {
    S published = super.getState(type);
    if (type == LivenessState.class) {
      ManagedInstance instance = instances.getObject();
      if (!instance.isHealthy()) {
        return type.cast(LivenessState.BROKEN);
      }
      // A start may wait for the cluster, which a restart would not cure.
      if (published == null && instance.isStarting()) {
        return type.cast(LivenessState.CORRECT);
      }
    }
    if (published == ReadinessState.ACCEPTING_TRAFFIC
        && affectsReadiness
        && instances.getObject().isUnready()) {
      return type.cast(ReadinessState.REFUSING_TRAFFIC);
    }
    return published;
  }
}
