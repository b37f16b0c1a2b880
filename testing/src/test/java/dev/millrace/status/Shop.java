package dev.millrace.status;

import dev.millrace.MillraceResult;
import dev.millrace.testing.support.SharedBroker;
import dev.millrace.testing.support.Topics;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.coders.KvCoder;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.io.kafka.KafkaRecord;
import org.apache.beam.sdk.io.kafka.TimestampPolicy;
import org.apache.beam.sdk.metrics.Counter;
import org.apache.beam.sdk.metrics.Metrics;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.GroupByKey;
import org.apache.beam.sdk.transforms.MapValues;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.Sum;
import org.apache.beam.sdk.transforms.View;
import org.apache.beam.sdk.transforms.windowing.AfterPane;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.transforms.windowing.FixedWindows;
import org.apache.beam.sdk.transforms.windowing.Repeatedly;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollectionView;
import org.apache.beam.sdk.values.TypeDescriptors;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.joda.time.Duration;
import org.joda.time.Instant;

/** Orders, priced from a table and summed by the minute. One transform is named like markup. */
record Shop(String id, String orders, String prices, String revenue) {
  static final String MARKUP = "<script>";
  static final int PARTITIONS = 4;

  /** Pricing an order of this customer waits for a permit of {@link #SLOW_SERVICE}. */
  static final String SLOW_CUSTOMER = "slow";

  static final Semaphore SLOW_SERVICE = new Semaphore(0);

  static Shop create() {
    Topics topics = Topics.shared();
    return new Shop(
        Topics.uniqueName("shop"),
        topics.create("orders", PARTITIONS),
        topics.create("prices", 1),
        topics.create("revenue", 1));
  }

  static Pipeline pipeline(String id, Path stateDir, String... more) {
    List<String> args = new ArrayList<>(List.of(more));
    args.addAll(
        List.of(
            "--runner=MillraceRunner",
            "--streamThreads=1",
            "--applicationId=" + id,
            "--stateDir=" + stateDir,
            "--bootstrapServers=" + SharedBroker.bootstrapServers()));
    return Pipeline.create(PipelineOptionsFactory.fromArgs(args.toArray(String[]::new)).create());
  }

  MillraceResult start(Path stateDir, String... more) {
    Pipeline pipeline = pipeline(id, stateDir, more);
    PCollectionView<Map<String, String>> table =
        pipeline
            .apply("Prices", read(prices).withoutMetadata())
            .apply(
                "Every three",
                Window.<KV<String, String>>configure()
                    .triggering(Repeatedly.forever(AfterPane.elementCountAtLeast(3)))
                    .accumulatingFiredPanes())
            .apply("Table", View.asMap());
    pipeline
        .apply("Orders", read(orders).withoutMetadata())
        .apply("Price", ParDo.of(new Price(table)).withSideInputs(table))
        .apply("Minutes", Window.into(FixedWindows.of(Duration.standardMinutes(1))))
        .apply("Revenue per minute", Sum.longsPerKey())
        .apply(MARKUP, GroupByKey.create())
        .apply("Format", MapValues.into(TypeDescriptors.strings()).via(Object::toString))
        .setCoder(KvCoder.of(StringUtf8Coder.of(), StringUtf8Coder.of()))
        .apply(
            "Write",
            KafkaIO.<String, String>write()
                .withBootstrapServers(SharedBroker.bootstrapServers())
                .withTopic(revenue)
                .withKeySerializer(StringSerializer.class)
                .withValueSerializer(StringSerializer.class));
    return (MillraceResult) pipeline.run();
  }

  static KafkaIO.Read<String, String> read(String topic) {
    return KafkaIO.<String, String>read()
        .withBootstrapServers(SharedBroker.bootstrapServers())
        .withTopic(topic)
        .withConsumerConfigUpdates(Map.of("auto.offset.reset", "earliest"))
        .withKeyDeserializer(StringDeserializer.class)
        .withValueDeserializer(StringDeserializer.class)
        .withTimestampPolicyFactory((partition, watermark) -> new LatestRecord(watermark));
  }

  void sendPrices() {
    Topics.shared()
        .produce(
            Stream.of("tea", "rye", "oats")
                .map(item -> new ProducerRecord<>(prices, item, "2"))
                .toList());
  }

  void order(int count, long time, int... partitions) {
    List<ProducerRecord<String, String>> records = new ArrayList<>();
    for (int partition : partitions) {
      for (int i = 0; i < count; i++) {
        records.add(new ProducerRecord<>(orders, partition, time, "customer " + i, "tea"));
      }
    }
    Topics.shared().produce(records);
  }

  private static final class Price extends DoFn<KV<String, String>, KV<String, Long>> {
    private final Counter priced = Metrics.counter("shop", "priced");
    private final PCollectionView<Map<String, String>> table;

    Price(PCollectionView<Map<String, String>> table) {
      this.table = table;
    }

    @ProcessElement
    public void price(ProcessContext context) {
      priced.inc();
      KV<String, String> order = context.element();
      if (order.getKey().equals(SLOW_CUSTOMER)) {
        SLOW_SERVICE.acquireUninterruptibly();
      }
      context.output(
          KV.of(order.getKey(), Long.valueOf(context.sideInput(table).get(order.getValue()))));
    }
  }

  /** No clock moves this watermark, so a quiet partition holds it. */
  private static final class LatestRecord extends TimestampPolicy<String, String> {
    private Instant watermark;

    LatestRecord(Optional<Instant> stored) {
      watermark = stored.orElse(BoundedWindow.TIMESTAMP_MIN_VALUE);
    }

    @Override
    public Instant getTimestampForRecord(
        PartitionContext context, KafkaRecord<String, String> record) {
      watermark = new Instant(record.getTimestamp());
      return watermark;
    }

    @Override
    public Instant getWatermark(PartitionContext context) {
      return watermark;
    }
  }
}
