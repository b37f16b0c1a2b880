package dev.millrace;

import dev.millrace.internal.describe.Mermaid;
import dev.millrace.internal.describe.SetupFormat;
import dev.millrace.internal.runner.OfflinePlan;
import java.util.List;
import java.util.Map;
import org.apache.beam.sdk.Pipeline;

/**
 * Shows how a pipeline would run at its first start. It needs no broker, and so takes every KafkaIO
 * step to be on the application's cluster. Planning can replace a read, so do not also run the same
 * {@code Pipeline} object.
 */
public final class Describe {
  private Describe() {}

  /**
   * Returns the stages with their steps, topics and stores, and then the settings of those topics
   * and the ACLs that the application needs. The text is for people, and may change.
   *
   * @param topics the topics that {@code withTopicPattern} can find; other reads need none
   * @throws UnsupportedOperationException naming a transform that cannot run
   */
  public static String text(Pipeline pipeline, String... topics) {
    return OfflinePlan.of(pipeline, List.of(topics)).text();
  }

  /**
   * Returns the topics and the ACLs that the first start needs, as {@code --printSetup=json} does.
   *
   * @param inputPartitions the partition count of each input topic, by its name
   * @throws IllegalArgumentException if there is no application id, or a count is missing
   */
  public static String setupJson(Pipeline pipeline, Map<String, Integer> inputPartitions) {
    return OfflinePlan.setup(pipeline, inputPartitions, SetupFormat.JSON);
  }

  /** Works like {@link #setupJson}, but returns a shell script for Kafka's own tools. */
  public static String setupScript(Pipeline pipeline, Map<String, Integer> inputPartitions) {
    return OfflinePlan.setup(pipeline, inputPartitions, SetupFormat.SHELL);
  }

  /**
   * Works like {@link #text}, but returns the stages and the user's topics as a Mermaid flowchart.
   */
  public static String mermaid(Pipeline pipeline, String... topics) {
    return Mermaid.of(OfflinePlan.of(pipeline, List.of(topics)).plan());
  }
}
