package dev.millrace.internal.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceOptions;
import dev.millrace.internal.kafka.steps.KafkaStep;
import dev.millrace.internal.runner.ControlOptions;
import dev.millrace.internal.shape.ApplicationShape;
import dev.millrace.internal.upgrade.PipelineVersion;
import dev.millrace.internal.upgrade.UpgradePlan;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.beam.sdk.testing.CrashingRunner;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.MockConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.MockProducer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The one call of each client factory at a start must harm no job that works without it. */
class ClientFactoriesTest {
  /** A producer connects as soon as it is made, so the test holds two ports that refuse it. */
  private static final List<Socket> SOCKETS = List.of(reserve(), reserve());

  private static final String HERE = "127.0.0.1:" + SOCKETS.get(0).getLocalPort();
  private static final String THERE = "127.0.0.1:" + SOCKETS.get(1).getLocalPort();
  private static final AtomicInteger CLOSES = new AtomicInteger();

  private static final KafkaIO.Read<byte[], byte[]> READ =
      KafkaIO.readBytes().withBootstrapServers(HERE).withTopic("in");
  private static final KafkaIO.Write<byte[], byte[]> WRITE =
      KafkaIO.<byte[], byte[]>write()
          .withBootstrapServers(HERE)
          .withTopic("out")
          .withKeySerializer(ByteArraySerializer.class)
          .withValueSerializer(OwnSerializer.class);
  private static final KafkaIO.Read<byte[], byte[]> FAILING_READ =
      READ.withConsumerFactoryFn(config -> fail());
  private static final KafkaIO.Write<byte[], byte[]> FAILING_WRITE =
      WRITE.withProducerFactoryFn(config -> fail());

  /** No admin client can be made with this setting, so asking the cluster fails at once. */
  private static final KafkaIO.Write<byte[], byte[]> UNREACHABLE_WRITE =
      WRITE
          .withBootstrapServers(THERE)
          .withProducerConfigUpdates(Map.of("admin.security.protocol", "NONE"));

  private final MillraceOptions options = PipelineOptionsFactory.as(MillraceOptions.class);

  /** An object of this class could hold what no setting says. */
  public static final class OwnSerializer extends ByteArraySerializer {}

  private static Socket reserve() {
    try {
      Socket socket = new Socket();
      socket.bind(new InetSocketAddress("127.0.0.1", 0));
      return socket;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @AfterAll
  static void closeSockets() throws IOException {
    for (Socket socket : SOCKETS) {
      socket.close();
    }
  }

  private static <T> T fail() {
    throw new IllegalStateException("no trust store");
  }

  private static Map<String, Object> moved(Map<String, Object> config) {
    Map<String, Object> moved = new HashMap<>(config);
    moved.put("bootstrap.servers", THERE);
    return moved;
  }

  private Pipeline copy(KafkaIO.Read<byte[], byte[]> read, KafkaIO.Write<byte[], byte[]> write) {
    options.setRunner(CrashingRunner.class);
    Pipeline pipeline = Pipeline.create(options);
    pipeline.apply("In", read.withoutMetadata()).apply("Out", write);
    return pipeline;
  }

  private ClientSettings settings(
      KafkaIO.Read<byte[], byte[]> read, KafkaIO.Write<byte[], byte[]> write) {
    return ClientSettings.of(copy(read, write), options, false);
  }

  private KafkaStep step(KafkaIO.Write<byte[], byte[]> write) {
    return KafkaStep.allOf(copy(READ, write)).get(1);
  }

  @Test
  void aWriteWithAFactoryFallsBackIfItCannotShareTheProducer() {
    ClientSettings settings =
        settings(
            READ,
            WRITE
                .withProducerConfigUpdates(Map.of("acks", "1", "linger.ms", 7))
                .withProducerFactoryFn(KafkaProducer::new));

    assertThat(settings.misfit(settings.steps().get(1)).orElseThrow()).contains("acks=1");
    assertThat(settings.streams(Map.of(), Map.of())).containsOnlyKeys("bootstrap.servers");
  }

  @ParameterizedTest
  @CsvSource({",10000,false", ",60000,false", ",900000,true", "30,30000,false", "30,10000,true"})
  void aWriteWithAFactoryFallsBackIfItsTransactionTimeoutIsNotTheApplications(
      Integer option, int millis, boolean fallsBack) {
    options.setTransactionTimeoutSeconds(option);
    ClientSettings settings =
        settings(
            READ,
            WRITE
                .withProducerConfigUpdates(Map.of("transaction.timeout.ms", millis))
                .withProducerFactoryFn(KafkaProducer::new));

    assertThat(settings.misfit(settings.steps().get(1)).isPresent()).isEqualTo(fallsBack);
    assertThat(settings.streams(Map.of(), Map.of()).containsKey("producer.transaction.timeout.ms"))
        .isEqualTo(!fallsBack);
  }

  @Test
  void theFirstOfStepsThatAllHaveFactoriesNamesTheCluster() {
    ClientSettings settings =
        settings(
            READ.withConsumerFactoryFn(config -> new MockConsumer<>("none")),
            UNREACHABLE_WRITE.withProducerFactoryFn(KafkaProducer::new));

    assertThat(settings.bootstrapServers()).isEqualTo(HERE);
  }

  @Test
  void anAddressThatAFactoryHasChangedDoesNotChooseTheCluster() {
    KafkaIO.Read<byte[], byte[]> read =
        READ.withConsumerFactoryFn(config -> new KafkaConsumer<>(moved(config)));
    KafkaIO.Write<byte[], byte[]> write =
        WRITE.withProducerFactoryFn(config -> new KafkaProducer<>(moved(config)));

    assertThatThrownBy(() -> settings(read, write))
        .hasMessageContainingAll("--bootstrapServers is required", "'In'", HERE, THERE);

    options.setBootstrapServers(THERE);
    assertThat(settings(read, write).bootstrapServers()).isEqualTo(THERE);
  }

  @Test
  void aProducerFactoryGetsItsSerializersAsClasses() {
    KafkaStep step =
        step(
            WRITE.withProducerFactoryFn(
                config -> {
                  assertThat(config).containsEntry("value.serializer", OwnSerializer.class);
                  return new KafkaProducer<>(config);
                }));

    assertThat(step.hasOwnClient()).isFalse();
  }

  @Test
  void aSerializerObjectOfTheWritesOwnClassMakesAFallback() {
    KafkaStep step =
        step(
            WRITE.withProducerFactoryFn(
                config -> new KafkaProducer<>(config, null, new OwnSerializer())));

    assertThat(step.hasOwnClient()).isTrue();
  }

  @Test
  void aClientThatAFactoryMayHandOutAgainIsLeftOpen() {
    KafkaStep.allOf(
        copy(
            READ.withConsumerFactoryFn(config -> new CountingConsumer()),
            WRITE.withProducerFactoryFn(config -> new CountingProducer())));

    assertThat(CLOSES).hasValue(0);
  }

  private static final class CountingConsumer extends MockConsumer<byte[], byte[]> {
    CountingConsumer() {
      super("none");
    }

    @Override
    public void close(CloseOptions options) {
      CLOSES.incrementAndGet();
    }
  }

  private static final class CountingProducer extends MockProducer<byte[], byte[]> {
    @Override
    public void close(Duration timeout) {
      CLOSES.incrementAndGet();
    }
  }

  @Test
  void aFactoryThatThrowsMakesAFallback() {
    assertThat(settings(FAILING_READ, FAILING_WRITE).steps()).allMatch(KafkaStep::hasOwnClient);
  }

  @Test
  void onlyAStepWithAFactoryMayHaveAClusterThatCannotBeAsked() {
    ClientSettings settings =
        settings(READ, UNREACHABLE_WRITE.withProducerFactoryFn(KafkaProducer::new));

    assertThat(settings.misfit(settings.steps().get(1)).orElseThrow()).contains("another cluster");
    assertThatThrownBy(() -> settings(READ, UNREACHABLE_WRITE)).hasMessageContaining(THERE);
  }

  @Test
  void aLoginThatDoesNotParseIsRefusedUnseen() {
    KafkaIO.Write<byte[], byte[]> write =
        WRITE
            .withProducerConfigUpdates(
                Map.of(
                    "security.protocol", "SASL_PLAINTEXT",
                    "sasl.jaas.config", "a.Module required password=sword fish2;"))
            .withProducerFactoryFn(KafkaProducer::new);

    assertThatThrownBy(() -> settings(READ, write))
        .satisfies(thrown -> assertThat(Utils.stackTrace(thrown)).doesNotContain("fish2"))
        .hasMessageContainingAll("'Out'", "sasl.jaas.config does not parse");
  }

  private ApplicationShape stored(
      KafkaIO.Read<byte[], byte[]> read, KafkaIO.Write<byte[], byte[]> write) {
    Pipeline pipeline = copy(read, write);
    KafkaBindings bindings = KafkaBindings.offline(pipeline, options);
    return new UpgradePlan(
            PipelineVersion.of(pipeline, bindings, ControlOptions.upgrade(options)), null)
        .shape();
  }

  private void start(ClientSettings settings, ApplicationShape stored) {
    settings.failedProbes().requireNoneWasNative(() -> stored, ControlOptions.upgrade(options));
  }

  @Test
  void aFailureAtTheStartIsFatalOnlyToAReadThatWasNative() {
    ClientSettings failing = settings(FAILING_READ, FAILING_WRITE);

    start(failing, ApplicationShape.NONE);
    start(failing, stored(FAILING_READ, FAILING_WRITE));
    assertThatThrownBy(() -> start(failing, stored(READ, FAILING_WRITE)))
        .hasMessageContainingAll("'In'", "no trust store");
  }
}
