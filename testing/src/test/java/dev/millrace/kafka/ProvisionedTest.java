package dev.millrace.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.Describe;
import dev.millrace.MillraceOptions;
import dev.millrace.MillraceResult;
import dev.millrace.internal.cluster.Cluster;
import dev.millrace.testing.EmbeddedBroker;
import dev.millrace.testing.support.Topics;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.state.StateSpec;
import org.apache.beam.sdk.state.StateSpecs;
import org.apache.beam.sdk.state.ValueState;
import org.apache.beam.sdk.transforms.Create;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.View;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollectionView;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AccessControlEntryFilter;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourcePatternFilter;
import org.apache.kafka.common.resource.ResourceType;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** The application's login has only the ACLs that its plan prints, on topics made from that. */
class ProvisionedTest {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final String LOGIN =
      "org.apache.kafka.common.security.plain.PlainLoginModule required ";

  private static EmbeddedBroker broker;
  private static Cluster platform;
  private static Path login;

  @RegisterExtension final Job job = new Job();
  private final Topics topics = new Topics(broker.bootstrapServers());
  private final String input = topics.create("in", 2);
  private final String output = topics.create("out", 1);

  @BeforeAll
  static void startBroker(@TempDir Path dir) throws IOException {
    broker =
        EmbeddedBroker.start(
            Map.of(
                "listeners", "SASL_PLAINTEXT://127.0.0.1:0",
                "sasl.enabled.mechanisms", "PLAIN",
                "listener.name.sasl_plaintext.plain.sasl.jaas.config", LOGIN + "user_app=\"pw\";",
                "authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
                "transaction.max.timeout.ms", "30000",
                "super.users", "User:ANONYMOUS"));
    platform = new Cluster(Map.of("bootstrap.servers", broker.bootstrapServers()));
    login =
        Files.write(
            dir.resolve("app.properties"),
            List.of(
                "security.protocol=SASL_PLAINTEXT",
                "sasl.mechanism=PLAIN",
                "sasl.jaas.config=" + LOGIN + "username=\"app\" password=\"pw\";"));
  }

  @AfterAll
  static void stopBroker() {
    platform.close();
    broker.close();
  }

  @Test
  void runsAndDrainsWithNoRightToCreateAlterOrDelete() throws Exception {
    JsonNode setup = printed("Count");
    assertThat(setup).isEqualTo(offline("Count"));
    assertThat(grant(setup, false)).containsExactly("DESCRIBE", "READ", "WRITE");
    make(setup);

    try (CapturedLog log = new CapturedLog()) {
      MillraceResult running = job.start(counting("Count"));
      send(0, 1, 1);
      assertThat(Job.text(topics.consume(output, 3))).containsExactly("k=#1", "k=#2", "k=#3");
      running.drain();
      assertThat(running.waitUntilFinish().name()).isEqualTo("DRAINED");
      assertThat(log.text()).contains("they grow without limit", "Without DescribeConfigs");
    }
  }

  @Test
  @Tag("long")
  void theDefaultTransactionTimeoutYieldsToALimitThatTheLoginMayNotSee() throws Exception {
    JsonNode setup = offline("Count");
    grant(setup, false);
    make(setup);

    job.start(counting("Count"));
    send(0);

    assertThat(Job.text(topics.consume(output, 1))).containsExactly("k=#1");
  }

  @Test
  @Tag("long")
  void eachLaterChangeSaysWhatOthersMustDo() throws Exception {
    JsonNode first = offline("Count");
    assertThatThrownBy(counting("Count")::run).hasMessageContaining("--printSetup");
    grant(first, true);
    assertThatThrownBy(counting("Count")::run)
        .hasMessageContaining("kafka-topics.sh --create --if-not-exists --topic " + job.id);

    JsonNode sloppy = first.deepCopy();
    ((ObjectNode) sloppy.at("/topics/1")).put("partitions", 9);
    ((ObjectNode) sloppy.at("/topics/0/configs")).put("cleanup.policy", "delete");
    make(sloppy);
    assertThatThrownBy(counting("Count")::run)
        .hasMessageContainingAll("has 9 partition(s)", "cleanup.policy=delete, and needs compact");
    platform.delete(names(sloppy));
    make(first);
    MillraceResult old = job.start(counting("Count"));
    send(0);
    topics.consume(output, 1);

    String[] upgrade = {"--transformNameMapping={\"Count\":\"\"}"};
    JsonNode second = printed("Recount", upgrade);
    old.cancel();
    assertThatThrownBy(counting("Recount", upgrade)::run).hasMessageContaining("may not see");
    grant(second, false);
    make(second);
    Set<String> retired = names(first);
    retired.removeAll(names(second));
    MillraceResult upgraded;
    try (CapturedLog log = new CapturedLog()) {
      upgraded = job.start(counting("Recount", upgrade));
      assertThat(log.text()).contains("It no longer uses them");
    }
    send(1);
    topics.consume(output, 2);

    platform.delete(retired);
    retired.forEach(ProvisionedTest::revoke);
    Cluster.await(
        platform.admin().createPartitions(Map.of(input, NewPartitions.increaseTo(3))).all());
    assertThatThrownBy(upgraded::waitUntilFinish)
        .hasMessageContainingAll("kafka-topics.sh --alter", "-changelog --partitions 3");
    make(printed("Recount", upgrade));
    job.start(counting("Recount", upgrade));
    send(2);
    assertThat(Job.text(topics.consume(output, 3))).containsExactly("k=#1", "k=#1", "k=#2");
  }

  @Test
  @Tag("long")
  void rescalesOneStepIntoTopicsMadeFromThePlan() throws Exception {
    JsonNode first = offline("Count");
    grant(first, false);
    make(first);
    MillraceResult old = job.start(counting("Count"));
    send(0);
    topics.consume(output, 1);
    String wider = "--stepPartitions={\"Count\":5}";
    JsonNode second = printed("Count", wider);
    old.cancel();

    grant(second, true);
    Set<String> added = names(second);
    added.removeAll(names(first));
    JsonNode sloppy = second.deepCopy();
    sloppy.findValues("configs").forEach(all -> ((ObjectNode) all).remove("cleanup.policy"));
    make(sloppy);
    assertThatThrownBy(counting("Count", wider)::run)
        .hasMessageContaining("-changelog has cleanup.policy=delete, and needs compact");
    platform.delete(added);
    make(second);

    job.start(counting("Count", wider));
    send(1);
    assertThat(Job.text(topics.consume(output, 2))).containsExactly("k=#1", "k=#2");
    assertThat(platform.partitions(added).values()).containsExactly(5, 5);
  }

  private void send(int... partitions) {
    for (int partition : partitions) {
      topics.produce(List.of(Job.record(input, partition, 1, "x")));
    }
  }

  private Pipeline counting(String step, String... args) {
    Pipeline pipeline = job.pipeline(args);
    pipeline.getOptions().as(MillraceOptions.class).setKafkaPropertiesFile(login.toString());
    return count(pipeline, step, broker.bootstrapServers("SASL_PLAINTEXT"));
  }

  private Pipeline count(Pipeline pipeline, String step, String servers) {
    PCollectionView<String> sign = pipeline.apply(Create.of("#")).apply(View.asSingleton());
    pipeline
        .apply(
            Job.readAt(servers)
                .withTopic(input)
                .withConsumerConfigUpdates(Map.of("group.id", "before-" + job.id))
                .withoutMetadata())
        .apply(step, ParDo.of(new Counter()).withSideInput("sign", sign))
        .apply(Job.writeAt(servers, output));
    return pipeline;
  }

  private JsonNode offline(String step) throws IOException {
    return JSON.readTree(Describe.setupJson(counting(step), Map.of(input, 2)));
  }

  /** Runs the application with {@code --printSetup}, under the platform's login. */
  private JsonNode printed(String step, String... args) throws IOException {
    Pipeline pipeline = count(job.pipeline(args), step, broker.bootstrapServers());
    pipeline.getOptions().as(MillraceOptions.class).setPrintSetup("json");
    PrintStream original = System.out;
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    System.setOut(new PrintStream(out, true, UTF_8));
    try {
      job.finish(pipeline);
    } finally {
      System.setOut(original);
    }
    return JSON.readTree(out.toByteArray());
  }

  private static Set<String> names(JsonNode setup) {
    return new TreeSet<>(setup.get("topics").findValuesAsText("name"));
  }

  private static void make(JsonNode setup) {
    List<NewTopic> wanted = new ArrayList<>();
    for (JsonNode topic : setup.get("topics")) {
      wanted.add(
          new NewTopic(
                  topic.get("name").asText(),
                  Optional.of(topic.get("partitions").asInt()),
                  Optional.empty())
              .configs(JSON.convertValue(topic.get("configs"), new TypeReference<>() {})));
    }
    platform.ensure(wanted);
  }

  /** Grants the required ACLs, and returns their operations. */
  private static Set<String> grant(JsonNode setup, boolean alsoToSeeSettings) {
    List<AclBinding> acls = new ArrayList<>();
    Set<String> operations = new TreeSet<>();
    for (JsonNode acl : setup.get("acls")) {
      String operation = acl.get("operation").asText();
      if (acl.get("required").asBoolean()
          || (alsoToSeeSettings && operation.equals("DESCRIBE_CONFIGS"))) {
        operations.add(operation);
        acls.add(
            new AclBinding(
                new ResourcePattern(
                    ResourceType.valueOf(acl.get("resourceType").asText()),
                    acl.get("name").asText(),
                    PatternType.valueOf(acl.get("patternType").asText())),
                new AccessControlEntry(
                    "User:app", "*", AclOperation.valueOf(operation), AclPermissionType.ALLOW)));
      }
    }
    Cluster.await(platform.admin().createAcls(acls).all());
    Job.await(
        () ->
            Cluster.await(platform.admin().describeAcls(AclBindingFilter.ANY).values())
                .containsAll(acls));
    return operations;
  }

  private static void revoke(String topic) {
    AclBindingFilter all =
        new AclBindingFilter(
            new ResourcePatternFilter(ResourceType.TOPIC, topic, PatternType.LITERAL),
            AccessControlEntryFilter.ANY);
    Cluster.await(platform.admin().deleteAcls(List.of(all)).all());
  }

  private static final class Counter extends DoFn<KV<String, String>, KV<String, String>> {
    @StateId("count")
    private final StateSpec<ValueState<Integer>> spec = StateSpecs.value();

    @ProcessElement
    public void process(
        @Element KV<String, String> element,
        @SideInput("sign") String sign,
        @StateId("count") ValueState<Integer> count,
        OutputReceiver<KV<String, String>> out) {
      count.write(Optional.ofNullable(count.read()).orElse(0) + 1);
      out.output(KV.of(element.getKey(), sign + count.read()));
    }
  }
}
