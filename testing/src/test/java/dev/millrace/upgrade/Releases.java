package dev.millrace.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceOptions;
import dev.millrace.MillraceResult;
import dev.millrace.MillraceRunner;
import dev.millrace.internal.cluster.Cluster;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.progress.TaskProgress;
import dev.millrace.testing.support.Topics;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.PipelineResult;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Assertions;

/** One application on the shared broker, of which a test starts one version after another. */
final class Releases implements AutoCloseable {
  private static final java.time.Duration PATIENCE = java.time.Duration.ofMinutes(2);

  final Topics topics;
  final String id;
  final String input;
  final String output;

  private final Path stateDir;
  private final Cluster cluster;
  private final List<MillraceResult> started = new ArrayList<>();
  private int seen;

  Releases(Path stateDir) {
    this(stateDir, Topics.uniqueName("upgraded"));
  }

  Releases(Path stateDir, String id) {
    this(Topics.shared(), stateDir, id);
  }

  Releases(Topics topics, Path stateDir, String id) {
    this.topics = topics;
    cluster = new Cluster(Map.of("bootstrap.servers", topics.bootstrapServers()));
    this.stateDir = stateDir;
    this.id = id;
    input = "in-" + id;
    output = "out-" + id;
    Map<String, String> forEver = Map.of("retention.ms", "-1");
    cluster.ensure(
        List.of(
            new NewTopic(input, 2, (short) 1).configs(forEver),
            new NewTopic(output, 1, (short) 1)));
  }

  MillraceResult start(Consumer<Pipeline> version, String... args) {
    MillraceOptions options = PipelineOptionsFactory.fromArgs(args).as(MillraceOptions.class);
    options.setRunner(MillraceRunner.class);
    options.setBootstrapServers(topics.bootstrapServers());
    options.setApplicationId(id);
    options.setStateDir(stateDir.toString());
    options.setStreamThreads(1);
    if (options.getShufflePartitions() == null) {
      options.setShufflePartitions(2);
    }
    Pipeline pipeline = Pipeline.create(options);
    version.accept(pipeline);
    MillraceResult result = (MillraceResult) pipeline.run();
    started.add(result);
    return result;
  }

  /** The message with which a version is refused. It must have left the cluster as it was. */
  String refusal(Consumer<Pipeline> version, String... args) {
    Map<String, Long> before = footprint();
    String message =
        Assertions.assertThrows(IllegalStateException.class, () -> start(version, args))
            .getMessage();
    assertThat(footprint()).isEqualTo(before);
    return message;
  }

  /** The application's topics, and how many manifests have been proposed. */
  Map<String, Long> footprint() {
    Map<String, Long> found = new TreeMap<>();
    ownTopics().forEach(topic -> found.put(topic, 0L));
    found.put(
        "manifests",
        topics.readAll(Layout.controlTopic(id)).stream()
            .filter(record -> record.key().startsWith("manifest/"))
            .count());
    return found;
  }

  List<String> ownTopics() {
    return Cluster.await(cluster.admin().listTopics().names()).stream()
        .filter(topic -> topic.startsWith(id))
        .sorted()
        .toList();
  }

  PCollection<KV<String, String>> read(Pipeline pipeline) {
    return read(pipeline, "Read", input);
  }

  PCollection<KV<String, String>> read(Pipeline pipeline, String name, String topic) {
    return pipeline.apply(name, reading(topic).withoutMetadata());
  }

  KafkaIO.Read<String, String> reading(String topic) {
    return KafkaIO.<String, String>read()
        .withBootstrapServers(topics.bootstrapServers())
        .withTopic(topic)
        .withConsumerConfigUpdates(Map.of("auto.offset.reset", "earliest"))
        .withKeyDeserializerAndCoder(StringDeserializer.class, StringUtf8Coder.of())
        .withValueDeserializerAndCoder(StringDeserializer.class, StringUtf8Coder.of());
  }

  void write(PCollection<String> lines) {
    lines.apply(
        "Write",
        KafkaIO.<Void, String>write()
            .withBootstrapServers(topics.bootstrapServers())
            .withTopic(output)
            .withValueSerializer(StringSerializer.class)
            .values());
  }

  /** Sends each {@code KEY=VALUE}. */
  void send(String topic, String... pairs) {
    topics.produce(
        Arrays.stream(pairs)
            .map(pair -> pair.split("="))
            .map(pair -> new ProducerRecord<>(topic, pair[0], pair[1]))
            .toList());
  }

  /** Waits for this many lines, and expects them to be all the output since the last call. */
  void expect(String... lines) {
    List<ConsumerRecord<String, String>> all =
        topics.consumeUntil(
            output,
            new StringDeserializer(),
            new StringDeserializer(),
            records -> records.size() >= seen + lines.length || hasFailed(),
            PATIENCE);
    assertThat(all.subList(seen, all.size()))
        .map(ConsumerRecord::value)
        .containsExactlyInAnyOrder(lines);
    seen = all.size();
  }

  private boolean hasFailed() {
    return started.get(started.size() - 1).getState() == PipelineResult.State.FAILED;
  }

  /** Waits until the tasks' committed progress is as wanted. */
  void awaitProgress(Predicate<Collection<TaskProgress>> wanted) {
    topics.consumeUntil(
        Layout.controlTopic(id),
        new StringDeserializer(),
        new ByteArrayDeserializer(),
        records -> {
          Map<String, TaskProgress> tasks = new HashMap<>();
          for (ConsumerRecord<String, byte[]> record : records) {
            if (record.key().startsWith(TaskProgress.KEY_PREFIX)) {
              tasks.compute(
                  record.key(),
                  (key, old) ->
                      record.value() == null ? null : TaskProgress.decode(record.value()));
            }
          }
          return wanted.test(tasks.values());
        },
        PATIENCE);
  }

  @Override
  public void close() {
    started.forEach(MillraceResult::cancel);
    cluster.close();
    assertThat(topics.readAll(output)).as("no output but what was expected").hasSize(seen);
  }
}
