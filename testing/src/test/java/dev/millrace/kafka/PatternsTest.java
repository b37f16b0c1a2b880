package dev.millrace.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertTimeout;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import dev.millrace.MillraceOptions;
import dev.millrace.MillraceResult;
import dev.millrace.Reset;
import dev.millrace.internal.cluster.Cluster;
import dev.millrace.testing.support.SharedBroker;
import dev.millrace.testing.support.Topics;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.PipelineResult.State;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.state.StateSpec;
import org.apache.beam.sdk.state.StateSpecs;
import org.apache.beam.sdk.state.ValueState;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.Flatten;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PBegin;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionList;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.joda.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Topics come and go under a running job. */
class PatternsTest {
  private static final java.time.Duration HALF_A_STATIC_SESSION = java.time.Duration.ofMinutes(1);

  private final Topics topics = Topics.shared();
  private final String prefix = Topics.uniqueName("in") + "-";
  private final String output = topics.create("out", 2);
  @RegisterExtension final Job job = new Job();

  private final KafkaIO.Read<String, String> read =
      Job.read()
          .withTopicPattern(prefix + ".*")
          .withConsumerConfigUpdates(Map.of("auto.offset.reset", "latest"));

  private final List<String> expected = new ArrayList<>();

  private Pipeline numbered(KafkaIO.Read<String, String> source, String... more) {
    Pipeline pipeline = job.pipeline(more);
    pipeline
        .apply("In", source.withoutMetadata())
        .apply("Number", ParDo.of(new Numbering()))
        .apply("Out", Job.write(output));
    return pipeline;
  }

  /** Numbers the values in the order in which they come, so that lost state would show. */
  private static final class Numbering extends DoFn<KV<String, String>, KV<String, String>> {
    @StateId("count")
    private final StateSpec<ValueState<Integer>> spec = StateSpecs.value();

    @ProcessElement
    public void number(ProcessContext context, @StateId("count") ValueState<Integer> count) {
      count.write(Objects.requireNonNullElse(count.read(), 0) + 1);
      context.output(KV.of(context.element().getValue(), count.read().toString()));
    }
  }

  private void create(String name, int partitions) {
    SharedBroker.get().createTopic(prefix + name, partitions, Map.of("retention.ms", "-1"));
  }

  /** Sends a record, and waits until it has come out, with every earlier one exactly once. */
  private void pass(String name, int partition) {
    String value = name + "-" + partition;
    topics.produce(List.of(Job.record(prefix + name, partition, 1, value)));
    expected.add(value + "=" + (expected.size() + 1));
    assertThat(Job.text(topics.consume(output, expected.size())))
        .containsExactlyInAnyOrderElementsOf(expected);
  }

  private void awaitLettingGo(CapturedLog log, String name) {
    Job.await(() -> log.text().contains("lets go of the deleted [" + prefix + name + "]"));
  }

  @Test
  void aDynamicReadStartsWithNoTopicAndTakesInTheFirst() {
    Pipeline pipeline =
        numbered(
            read.withDynamicRead(Duration.standardSeconds(1)),
            "--experiments=beam_fn_api",
            "--bootstrapServers=" + topics.bootstrapServers());
    MillraceResult result = job.start(pipeline);

    create("a", 2);
    pass("a", 1);

    assertThat(Job.offsets(job.id)).containsKey(1);
    result.cancel();
    Reset.run(pipeline.getOptions().as(MillraceOptions.class));
    try (Admin admin = topics.admin()) {
      assertThat(Cluster.await(admin.listTopics().names())).noneMatch(t -> t.startsWith(job.id));
    }
  }

  @Test
  void aPatternThatMatchesNothingAtTheFirstStartIsRefused() {
    assertThatThrownBy(() -> job.start(numbered(read)))
        .hasMessageContainingAll("'In'", prefix, "matches no known topic");
  }

  @Test
  @Tag("long")
  void twoInstancesTakeInAWiderTopicAndLetGoOfIt() {
    create("a", 2);
    try (CapturedLog log = new CapturedLog()) {
      List<MillraceResult> instances =
          List.of(job.start(numbered(read)), job.startBeside(numbered(read)));
      pass("a", 0);
      pass("a", 1);

      create("wide", 5);
      pass("wide", 4);
      pass("a", 1);

      Job.delete(prefix + "wide");
      awaitLettingGo(log, "wide");
      pass("a", 0);
      pass("a", 1);

      assertThat(instances).extracting(MillraceResult::getState).containsOnly(State.RUNNING);
      instances.forEach(MillraceResult::cancel);
    }
    job.finish(numbered(read, "--stopAtEnd"));
    assertThat(Job.text(topics.readAll(output))).containsExactlyInAnyOrderElementsOf(expected);
  }

  @Test
  @Tag("long")
  void staticMembersDoNotWaitOutTheirSessionsWhenTopicsComeAndGo() {
    create("a", 2);
    try (CapturedLog log = new CapturedLog()) {
      job.start(numbered(read, "--instanceId=pod-0"));
      job.startBeside(numbered(read, "--instanceId=pod-1"));
      pass("a", 0);
      pass("a", 1);

      create("wide", 5);
      assertTimeout(HALF_A_STATIC_SESSION, () -> pass("wide", 4));

      Job.delete(prefix + "wide");
      assertTimeout(
          HALF_A_STATIC_SESSION,
          () -> {
            awaitLettingGo(log, "wide");
            pass("a", 0);
            pass("a", 1);
          });
    }
  }

  @Test
  @Tag("long")
  void aStaticMemberThatComesBackToANewTopicDoesNotWaitForItsFormerSelf() {
    create("a", 2);
    MillraceResult first = job.start(numbered(read, "--instanceId=pod-0"));
    pass("a", 1);
    first.cancel();
    create("b", 3);

    assertTimeoutPreemptively(
        HALF_A_STATIC_SESSION, () -> job.start(numbered(read, "--instanceId=pod-0")));

    pass("b", 2);
  }

  @Test
  @Tag("long")
  void aReadOutlivesItsLastTopicAndReadsANewOneOfThatNameFromTheStart() {
    create("a", 2);
    try (CapturedLog log = new CapturedLog()) {
      job.start(numbered(read));
      pass("a", 1);
      pass("a", 1);

      Job.delete(prefix + "a");
      awaitLettingGo(log, "a");
    }
    create("a", 2);

    pass("a", 1);
  }

  /** Reads that share a topic share a stage, so their two stages merge and then part again. */
  @Test
  @Tag("long")
  void recordsFlowExactlyOnceWhileTwoPatternsComeToShareATopicAndLoseIt() {
    create("a", 2);
    create("b", 3);
    try (CapturedLog log = new CapturedLog()) {
      job.start(twoPatterns());
      job.startBeside(twoPatterns());
      create("ab", 4);
      topics.produce(List.of(Job.record(prefix + "ab", 3, 1, "shared")));
      expected.addAll(List.of("shared", "shared"));
      feedUntil(() -> Collections.frequency(written(0), "shared") == 2);

      Job.delete(prefix + "ab");
      feedUntil(() -> log.text().contains("lets go of the deleted [" + prefix + "ab]"));
    }

    assertThat(written(expected.size())).containsExactlyInAnyOrderElementsOf(expected);
    assertThat(topics.readAll(output))
        .extracting(record -> Integer.valueOf(record.value()))
        .containsExactlyInAnyOrderElementsOf(
            IntStream.rangeClosed(1, expected.size()).boxed().toList());
  }

  private Pipeline twoPatterns() {
    Pipeline pipeline = job.pipeline();
    PCollectionList.of(pipeline.apply("A", matching("a.?")))
        .and(pipeline.apply("B", matching(".?b")))
        .apply(Flatten.pCollections())
        .apply("Number", ParDo.of(new Numbering()))
        .apply("Out", Job.write(output));
    return pipeline;
  }

  private PTransform<PBegin, PCollection<KV<String, String>>> matching(String pattern) {
    return Job.read().withTopicPattern(prefix + pattern).withoutMetadata();
  }

  private void feedUntil(BooleanSupplier done) {
    Job.await(
        () -> {
          int n = expected.size();
          topics.produce(
              List.of(
                  Job.record(prefix + "a", n / 2 % 2, 1, "a" + n),
                  Job.record(prefix + "b", n % 3, 1, "b" + n)));
          expected.addAll(List.of("a" + n, "b" + n));
          return done.getAsBoolean();
        });
  }

  /** Waits for this many records of output, and returns the input values of all that there are. */
  private List<String> written(int least) {
    topics.consume(output, least);
    return topics.readAll(output).stream().map(ConsumerRecord::key).toList();
  }

  @Test
  @Tag("long")
  void aStoppedJobGoesOnAlthoughAllItsTopicsWereReplaced() {
    create("a", 3);
    MillraceResult first = job.start(numbered(read));
    pass("a", 2);
    first.cancel();
    Job.delete(prefix + "a");
    create("b", 1);
    topics.produce(List.of(Job.record(prefix + "b", 0, 1, "early")));

    job.finish(numbered(read, "--stopAtEnd"));

    assertThat(Job.text(topics.readAll(output))).containsExactlyInAnyOrder("a-2=1", "early=2");
  }
}
