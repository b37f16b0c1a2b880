package dev.millrace.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.internal.cluster.Cluster;
import dev.millrace.testing.EmbeddedBroker;
import dev.millrace.testing.support.Topics;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;
import org.apache.beam.sdk.Pipeline;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Uses a second broker, whose SASL_SSL listener lets a user do only what its ACLs allow. */
class SecondClusterTest {
  private static final String PASSWORD = "correct-horse";
  private static final String STORE_PASSWORD = "battery-staple";
  private static final String LOGIN =
      "org.apache.kafka.common.security.plain.PlainLoginModule required ";

  @TempDir static Path directory;
  private static EmbeddedBroker broker;

  private final Topics there = new Topics(broker.bootstrapServers());
  private final String input = there.create("in", 2);
  private final String output = there.create("out", 2);
  @RegisterExtension final Job job = new Job();

  @BeforeAll
  static void startBroker() throws Exception {
    String store = directory.resolve("store.p12").toString();
    List<String> keytool =
        new ArrayList<>(
            List.of(ChildJvm.tool("keytool"), "-keystore", store, "-storepass", STORE_PASSWORD));
    keytool.addAll(
        List.of(
            "-genkeypair -keyalg EC -dname CN=localhost -ext san=ip:127.0.0.1,dns:localhost"
                .split(" ")));
    ChildJvm.run(directory, keytool);
    broker =
        EmbeddedBroker.start(
            Map.of(
                "listeners", "SASL_SSL://127.0.0.1:0",
                "sasl.enabled.mechanisms", "PLAIN",
                "listener.name.sasl_ssl.plain.sasl.jaas.config",
                    LOGIN + "user_app=\"" + PASSWORD + "\";",
                "ssl.keystore.location", store,
                "ssl.keystore.password", STORE_PASSWORD,
                "authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
                "super.users", "User:ANONYMOUS"));
  }

  @AfterAll
  static void stopBroker() {
    broker.close();
  }

  private static Map<String, Object> security(String password) {
    return Map.of(
        "security.protocol",
        "SASL_SSL",
        "sasl.mechanism",
        "PLAIN",
        "sasl.jaas.config",
        LOGIN + "username=\"app\" password=\"" + password + "\";",
        "ssl.truststore.location",
        directory.resolve("store.p12").toString(),
        "ssl.truststore.password",
        STORE_PASSWORD);
  }

  private static String file(String password) throws IOException {
    Properties properties = new Properties();
    properties.putAll(security(password));
    Path file = Files.createTempFile(directory, "client", ".properties");
    try (OutputStream out = Files.newOutputStream(file)) {
      properties.store(out, null);
    }
    return file.toString();
  }

  /** Grants what the manual's table lists, and nothing else. */
  private void grant() {
    List<AclBinding> acls = new ArrayList<>();
    acls.addAll(allow(ResourceType.TOPIC, PatternType.LITERAL, input, "Read Describe"));
    acls.addAll(allow(ResourceType.TOPIC, PatternType.LITERAL, output, "Write Describe"));
    acls.addAll(
        allow(
            ResourceType.TOPIC,
            PatternType.PREFIXED,
            job.id + "-",
            "Create Read Write Delete Alter Describe Describe_Configs"));
    acls.addAll(allow(ResourceType.GROUP, PatternType.LITERAL, job.id, "Read Describe"));
    acls.addAll(allow(ResourceType.GROUP, PatternType.LITERAL, "old", "Describe"));
    acls.addAll(
        allow(ResourceType.TRANSACTIONAL_ID, PatternType.PREFIXED, job.id + "-", "Write Describe"));
    try (Admin admin = there.admin()) {
      Cluster.await(admin.createAcls(acls).all());
    }
    there.produce(
        List.of(
            Job.record(input, 0, 1, "a"),
            Job.record(input, 1, 1, "a"),
            Job.record(input, 1, 1, "b")));
  }

  private static List<AclBinding> allow(
      ResourceType type, PatternType pattern, String name, String operations) {
    return Stream.of(operations.split(" "))
        .map(AclOperation::fromString)
        .map(op -> new AccessControlEntry("User:app", "*", op, AclPermissionType.ALLOW))
        .map(entry -> new AclBinding(new ResourcePattern(type, name, pattern), entry))
        .toList();
  }

  @Test
  void aWriteWithAFactoryKeepsItsOwnLoginAtAnotherListener() {
    grant();
    Pipeline pipeline = job.pipeline();
    pipeline
        .apply(Job.readAt(broker.bootstrapServers()).withTopic(input).withoutMetadata())
        .apply(
            "Out",
            Job.writeAt(broker.bootstrapServers("SASL_SSL"), output)
                .withProducerConfigUpdates(security(PASSWORD))
                .withProducerFactoryFn(KafkaProducer::new));

    try (CapturedLog log = new CapturedLog()) {
      job.start(pipeline);

      assertThat(log.text())
          .contains("'Out' runs KafkaIO's own writer, because of its own security settings");
    }
    assertThat(there.consume(output, 3)).hasSize(3);
  }

  @Test
  void settingsFromAFileReachEveryClientAndNoPasswordReachesALog() throws Exception {
    grant();
    List<String> args =
        List.of(
            broker.bootstrapServers("SASL_SSL"),
            input,
            output,
            job.id,
            directory.resolve(job.id).toString(),
            file("wrong-donkey"),
            file("wrong\" donkey-tail \""),
            file(PASSWORD));

    String log =
        ChildJvm.run(
            directory,
            System.getProperty("java.class.path"),
            List.of("-Dorg.slf4j.simpleLogger.defaultLogLevel=debug"),
            WithEachFile.class,
            args.toArray(String[]::new));

    assertThat(log.lines().filter(line -> line.startsWith("outcome")))
        .satisfiesExactly(
            wrong ->
                assertThat(wrong).contains("Invalid username or password", "Check the credentials"),
            malformed -> assertThat(malformed).contains("sasl.jaas.config does not parse"),
            right -> assertThat(right).endsWith("DONE"));
    assertThat(
            log.lines()
                .filter(
                    line -> Stream.of(PASSWORD, STORE_PASSWORD, "donkey").anyMatch(line::contains)))
        .isEmpty();
    assertThat(log.lines().filter(line -> line.contains("sasl.jaas.config = [hidden]")))
        .isNotEmpty();
    assertThat(Job.text(there.readAll(output))).containsExactlyInAnyOrder("a=2 of 3", "b=1 of 3");
  }

  @Test
  void settingsFromOneReadReachEveryClientAndAnotherListenerIsTheSameCluster() {
    grant();
    Pipeline pipeline = job.pipeline("--stopAtEnd");
    pipeline
        .apply(
            Job.read(input)
                .withBootstrapServers(broker.bootstrapServers("SASL_SSL"))
                .withConsumerConfigUpdates(security(PASSWORD))
                .withConsumerConfigUpdates(Map.of("group.id", "old"))
                .commitOffsetsInFinalize()
                .withoutMetadata())
        .apply(Job.write(output).withBootstrapServers(broker.bootstrapServers()));

    try (CapturedLog log = new CapturedLog()) {
      job.finish(pipeline);
      assertThat(log.text())
          .doesNotContain("because of")
          .as("The application may describe the read's group, but not write to it")
          .containsOnlyOnce("Group 'old' does not follow");
    }

    assertThat(Job.text(there.readAll(output))).containsExactlyInAnyOrder("k=a", "k=a", "k=b");
  }

  @Test
  void factoriesThatEachFetchTheTrustStoreAreNative() {
    grant();
    String secured = broker.bootstrapServers("SASL_SSL");
    Pipeline pipeline = job.pipeline("--stopAtEnd");
    pipeline
        .apply(
            Job.readAt(secured)
                .withTopic(input)
                .withConsumerFactoryFn(config -> new KafkaConsumer<>(withFetchedStore(config)))
                .withoutMetadata())
        .apply(
            Job.writeAt(secured, output)
                .withProducerFactoryFn(config -> new KafkaProducer<>(withFetchedStore(config))));

    try (CapturedLog log = new CapturedLog()) {
      job.finish(pipeline);
      assertThat(log.text()).doesNotContain("because of");
    }

    assertThat(Job.text(there.readAll(output))).containsExactlyInAnyOrder("k=a", "k=a", "k=b");
  }

  private static Map<String, Object> withFetchedStore(Map<String, Object> config) {
    Path copy = directory.resolve(Topics.uniqueName("store"));
    try {
      Files.copy(directory.resolve("store.p12"), copy);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    config.putAll(security(PASSWORD));
    config.put("ssl.truststore.location", copy.toString());
    return config;
  }

  @Test
  void anotherClusterIsSourceAndSinkThroughTheFallback() {
    grant();
    Topics here = Topics.shared();
    String near = here.create("near", 2);
    String secured = broker.bootstrapServers("SASL_SSL");
    Pipeline pipeline = job.pipeline("--bootstrapServers=" + here.bootstrapServers());
    Job.copy(
        pipeline,
        "Far",
        Job.read(input).withBootstrapServers(secured).withConsumerConfigUpdates(security(PASSWORD)),
        near);
    pipeline
        .apply("Near", Job.read(near).withoutMetadata())
        .apply(
            "Back",
            Job.write(output)
                .withBootstrapServers(secured)
                .withProducerConfigUpdates(security(PASSWORD)));

    try (CapturedLog log = new CapturedLog()) {
      job.start(pipeline);
      assertThat(log.text())
          .containsPattern("'Far' reads with consumers of its own, because of .* another cluster")
          .containsPattern("'Back' runs KafkaIO's own writer, .* at-least-once");
    }

    assertThat(Job.text(there.consume(output, 3)))
        .containsExactlyInAnyOrder("Far=a", "Far=a", "Far=b");
  }

  @Test
  @Tag("long")
  void aFallbackReadsWithTheApplicationsCredentials() throws IOException {
    grant();
    String secured = broker.bootstrapServers("SASL_SSL");
    Pipeline pipeline = job.pipeline("--kafkaPropertiesFile=" + file(PASSWORD));
    pipeline
        .apply(
            Job.read()
                .withBootstrapServers(secured)
                .withTopicPartitions(List.of(new TopicPartition(input, 1)))
                .withMaxNumRecords(2)
                .withoutMetadata())
        .apply(Job.write(output).withBootstrapServers(secured));

    job.start(pipeline);

    assertThat(Job.text(there.consume(output, 2))).containsExactly("k=a", "k=b");
  }

  @Test
  void twoClustersNeedAChoice() {
    Pipeline pipeline = job.pipeline();
    Job.copy(
        pipeline, "Far", Job.read(input).withBootstrapServers(broker.bootstrapServers()), "near");

    assertThatThrownBy(() -> job.start(pipeline))
        .hasMessageContainingAll("different clusters", "--bootstrapServers");
  }
}
