package dev.millrace.faults;

import dev.millrace.MillraceOptions;
import dev.millrace.internal.cluster.Cluster;
import dev.millrace.testing.support.Topics;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.beam.sdk.values.PCollection;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Where one application under test lives: its cluster, its topics and a directory for files. */
record Site(String servers, String id, String input, String output, String directory)
    implements Serializable {
  private static final int FIELDS = 5;

  static Site create(Topics topics, Path parent, String name) throws IOException {
    String id = Topics.uniqueName(name);
    return new Site(
        topics.bootstrapServers(),
        id,
        topics.create("in", 2),
        topics.create("out", 1),
        Files.createDirectories(parent.resolve(id)).toString());
  }

  /** Takes its fields off the front of the words. */
  static Site take(List<String> words) {
    Site site = new Site(words.get(0), words.get(1), words.get(2), words.get(3), words.get(4));
    words.subList(0, FIELDS).clear();
    return site;
  }

  List<String> words() {
    return List.of(servers, id, input, output, directory);
  }

  Topics topics() {
    return new Topics(servers);
  }

  /** Topics that pile up make each restart of the broker slower. */
  void deleteTopics() {
    try (Admin admin = topics().admin()) {
      List<String> own =
          Cluster.await(admin.listTopics().names()).stream()
              .filter(name -> name.startsWith(id))
              .toList();
      Cluster.await(admin.deleteTopics(own).all());
    }
  }

  /** Returns the ids of the group's members that have partitions. */
  Set<String> busyMembers() {
    try (Cluster cluster = new Cluster(Map.of("bootstrap.servers", servers))) {
      return cluster.members(id).stream()
          .filter(member -> !member.assignment().topicPartitions().isEmpty())
          .map(MemberDescription::consumerId)
          .collect(Collectors.toSet());
    }
  }

  Path file(String name) {
    return Path.of(directory, name);
  }

  Pipeline pipeline(String instance, List<String> options) {
    List<String> arguments = new ArrayList<>(options);
    arguments.add("--runner=MillraceRunner");
    arguments.add("--bootstrapServers=" + servers);
    arguments.add("--applicationId=" + id);
    arguments.add("--stateDir=" + file(instance));
    return Pipeline.create(
        PipelineOptionsFactory.fromArgs(arguments.toArray(String[]::new))
            .as(MillraceOptions.class));
  }

  KafkaIO.Read<String, String> read() {
    return KafkaIO.<String, String>read()
        .withBootstrapServers(servers)
        .withTopic(input)
        .withConsumerConfigUpdates(Map.of("auto.offset.reset", "earliest"))
        .withKeyDeserializer(StringDeserializer.class)
        .withValueDeserializer(StringDeserializer.class);
  }

  void write(PCollection<String> lines) {
    lines.apply(
        "Write " + lines.getName(),
        KafkaIO.<Void, String>write()
            .withBootstrapServers(servers)
            .withTopic(output)
            .withValueSerializer(StringSerializer.class)
            .values());
  }
}
