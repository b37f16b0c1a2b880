package dev.millrace.spring;

import dev.millrace.MillraceResult;
import java.util.Optional;
import org.springframework.context.SmartLifecycle;

/**
 * This bean runs the context's {@code Pipeline} bean. It starts after the web server, and stops
 * before it and before any bean is destroyed. A stop commits, and a later start resumes from there.
 */
public interface PipelineLifecycle extends SmartLifecycle {
  /**
   * Returns the instance, to query or drain it. There is none before the start and after the stop.
   */
  Optional<MillraceResult> result();
}
