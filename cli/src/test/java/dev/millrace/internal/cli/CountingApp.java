package dev.millrace.internal.cli;

import dev.millrace.MillraceOptions;
import dev.millrace.MillraceRunner;
import dev.millrace.internal.cluster.Cluster;
import dev.millrace.internal.control.Claim;
import dev.millrace.internal.control.ControlReader;
import dev.millrace.internal.control.ControlTopic;
import dev.millrace.internal.control.Manifest;
import dev.millrace.internal.control.Proposal;
import dev.millrace.testing.Broker;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Callable;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.PipelineResult;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.beam.sdk.transforms.Count;
import org.apache.beam.sdk.transforms.windowing.FixedWindows;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.LongDeserializer;
import org.apache.kafka.common.serialization.LongSerializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** An application that counts each key in a window that only a drain closes. */
record CountingApp(String servers, String id) {
  static CountingApp create(Broker broker) {
    CountingApp app = new CountingApp(broker.bootstrapServers(), "count-" + UUID.randomUUID());
    broker.createTopic(app.input(), 2);
    broker.createTopic(app.output(), 1);
    return app;
  }

  String input() {
    return "in-" + id;
  }

  String output() {
    return "out-" + id;
  }

  /** Returns a command line for this application. */
  List<String> args(String command, String... more) {
    List<String> args =
        new ArrayList<>(List.of(command, "--applicationId=" + id, "--bootstrapServers=" + servers));
    args.addAll(List.of(more));
    return args;
  }

  PipelineResult start(Path stateDir, String... args) {
    MillraceOptions options = PipelineOptionsFactory.fromArgs(args).as(MillraceOptions.class);
    options.setRunner(MillraceRunner.class);
    options.setApplicationId(id);
    options.setStateDir(stateDir.toString());
    options.setStreamThreads(1);
    options.setShufflePartitions(3);
    options.setKafkaSettings(Map.of("repartition.purge.interval.ms", "86400000"));
    Pipeline pipeline = Pipeline.create(options);
    pipeline
        .apply(
            "Read",
            KafkaIO.<String, String>read()
                .withBootstrapServers(servers)
                .withTopic(input())
                .withConsumerConfigUpdates(Map.of("auto.offset.reset", "earliest"))
                .withKeyDeserializer(StringDeserializer.class)
                .withValueDeserializer(StringDeserializer.class)
                .withoutMetadata())
        .apply(Window.into(FixedWindows.of(org.joda.time.Duration.standardDays(100_000))))
        .apply("Count", Count.perKey())
        .apply(
            KafkaIO.<String, Long>write()
                .withBootstrapServers(servers)
                .withTopic(output())
                .withKeySerializer(StringSerializer.class)
                .withValueSerializer(LongSerializer.class));
    return pipeline.run();
  }

  void send(String... keys) {
    Map<String, Object> settings = Map.of("bootstrap.servers", servers);
    try (var producer =
        new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      List.of(keys).forEach(key -> producer.send(new ProducerRecord<>(input(), key, "")));
    }
  }

  /** Waits until the application has committed that it has read this many records. */
  void awaitRead(long records) throws Exception {
    try (Admin admin = Admin.create(Map.of("bootstrap.servers", servers))) {
      await(
          () ->
              admin
                      .listConsumerGroupOffsets(id)
                      .partitionsToOffsetAndMetadata()
                      .get()
                      .entrySet()
                      .stream()
                      .filter(offset -> offset.getKey().topic().equals(input()))
                      .mapToLong(offset -> offset.getValue().offset())
                      .sum()
                  == records);
    }
  }

  /** Waits for this many results, and returns them as {@code KEY=COUNT}. */
  List<String> awaitOutput(int count) throws Exception {
    Map<String, Object> settings =
        Map.of("bootstrap.servers", servers, "isolation.level", "read_committed");
    List<String> results = new ArrayList<>();
    try (var consumer =
        new KafkaConsumer<>(settings, new StringDeserializer(), new LongDeserializer())) {
      consumer.assign(List.of(new TopicPartition(output(), 0)));
      consumer.seekToBeginning(consumer.assignment());
      await(
          () -> {
            consumer
                .poll(Duration.ofMillis(50))
                .forEach(r -> results.add(r.key() + "=" + r.value()));
            return results.size() >= count;
          });
    }
    return results;
  }

  /** Leaves the claim that a rescale or restore makes as it begins. */
  void claim(String purpose) {
    Map<String, Object> settings = Map.of("bootstrap.servers", servers);
    ControlTopic control = new ControlTopic(id, settings, settings);
    try (Cluster cluster = new Cluster(settings);
        ControlReader reader = control.open(IsolationLevel.READ_UNCOMMITTED);
        var producer =
            new KafkaProducer<>(settings, new StringSerializer(), new ByteArraySerializer())) {
      Manifest last =
          reader.readTo(cluster.end(control.partition()), Cluster.TIMEOUT).manifest().orElseThrow();
      Claim claim = new Claim(UUID.randomUUID(), purpose, List.of(), false, null);
      Proposal next = new Proposal(last.withRevision(last.revision() + 1), claim, null);
      Cluster.await(
          producer.send(
              new ProducerRecord<>(control.partition().topic(), next.newKey(), next.encode())));
    }
  }

  List<String> ownTopics() throws Exception {
    try (Admin admin = Admin.create(Map.of("bootstrap.servers", servers))) {
      return admin.listTopics().names().get().stream().filter(t -> t.startsWith(id)).toList();
    }
  }

  private static void await(Callable<Boolean> condition) throws Exception {
    long deadline = System.nanoTime() + Duration.ofMinutes(2).toNanos();
    while (!condition.call()) {
      if (System.nanoTime() - deadline > 0) {
        throw new AssertionError("The application did not get that far.");
      }
      Thread.sleep(50);
    }
  }
}
