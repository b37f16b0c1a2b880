package dev.millrace.views;

import dev.millrace.MillraceResult;
import dev.millrace.internal.bytes.ByteKey;
import dev.millrace.internal.cluster.Cluster;
import dev.millrace.lifecycle.App;
import dev.millrace.testing.internal.broker.TopicCreator;
import dev.millrace.testing.support.Topics;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.PipelineResult;
import org.apache.beam.sdk.transforms.windowing.GlobalWindow;
import org.apache.beam.sdk.values.PCollectionView;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;

/** An application on a broker, with an input of four partitions, and its instances in this JVM. */
final class Instances implements AutoCloseable {
  static final int PARTITIONS = 4;

  /** A new instance gets its tasks at once, not after a minute of warming up. */
  static final String NO_WARM_UP = "--kafkaSettings={\"acceptable.recovery.lag\":\"1000000000\"}";

  final App app = App.create(PARTITIONS);
  private final List<MillraceResult> started = new ArrayList<>();
  private final List<String> known = new ArrayList<>();

  /** An instance, and the view of its own copy of the pipeline. */
  record Running<T>(MillraceResult result, PCollectionView<T> view) {
    <R> R query(Function<T, R> reader) {
      return result.query(view, reader);
    }

    boolean isReady() {
      return result.isReady(view, GlobalWindow.INSTANCE);
    }
  }

  <T> Running<T> start(
      Path stateDir, Function<Pipeline, PCollectionView<T>> build, String... options) {
    Pipeline pipeline = Pipeline.create(app.options(stateDir, options));
    PCollectionView<T> view = build.apply(pipeline);
    MillraceResult result = App.run(pipeline);
    started.add(result);
    return new Running<>(result, view);
  }

  String compactedTopic() {
    String name = Topics.uniqueName("table");
    try (Admin admin = app.topics().admin()) {
      TopicCreator.create(admin, name, 3, Map.of("cleanup.policy", "compact"));
    }
    return name;
  }

  /** Sends a record for each number below the count, without holding them all. */
  void produce(int count, IntFunction<ProducerRecord<String, String>> record) {
    app.topics().produce(() -> IntStream.range(0, count).mapToObj(record).iterator());
  }

  /** Sends the keys to the main input's partitions in turn. */
  void send(long millis, String... keys) {
    produce(
        keys.length, i -> new ProducerRecord<>(app.input(), i % PARTITIONS, millis, keys[i], ""));
  }

  /** Waits for this many more answers, and returns all that are new. */
  List<String> answers(int count) {
    return answers(count, App.PATIENCE);
  }

  List<String> answers(int count, java.time.Duration patience) {
    List<String> fresh = new ArrayList<>();
    app.topics()
        .consume(
            app.output(),
            new StringDeserializer(),
            new StringDeserializer(),
            known.size() + count,
            patience)
        .forEach(record -> fresh.add(record.key() + "=" + record.value()));
    known.forEach(fresh::remove);
    known.addAll(fresh);
    return fresh;
  }

  List<String> ask(String... keys) {
    send(0, keys);
    return answers(keys.length);
  }

  String viewTopic() {
    return app.id() + "-millrace-views";
  }

  /** How many offsets the view topic has used. */
  long viewRecords() {
    try (Cluster cluster = new Cluster(Map.of("bootstrap.servers", app.servers()))) {
      return cluster.describe(List.of(viewTopic())).isEmpty()
          ? 0
          : cluster.end(new TopicPartition(viewTopic(), 0));
    }
  }

  /** How many records of the view topic compaction would keep. */
  int liveViewRecords() {
    Map<ByteKey, byte[]> latest = new HashMap<>();
    app.topics()
        .readAll(viewTopic(), new ByteArrayDeserializer(), new ByteArrayDeserializer())
        .forEach(record -> latest.compute(new ByteKey(record.key()), (key, old) -> record.value()));
    return latest.size();
  }

  Path viewDirectory(Path stateDir) {
    return stateDir.resolve(app.id()).resolve("global").resolve("millrace-views");
  }

  /**
   * How many rows a stopped instance has in its copy of the views, with the one for its position.
   */
  long storedViewRows(Path stateDir) {
    try (RocksDB store = RocksDB.openReadOnly(viewDirectory(stateDir).toString());
        RocksIterator rows = store.newIterator()) {
      long count = 0;
      for (rows.seekToFirst(); rows.isValid(); rows.next()) {
        count++;
      }
      return count;
    } catch (RocksDBException e) {
      throw new AssertionError(e);
    }
  }

  Producer<String, String> producer() {
    return new KafkaProducer<>(
        Map.of("bootstrap.servers", app.servers(), "linger.ms", 0),
        new StringSerializer(),
        new StringSerializer());
  }

  /** Waits for something that these instances bring about, and throws if one of them fails. */
  void await(String what, BooleanSupplier condition) {
    App.await(
        what,
        () -> {
          started.stream()
              .filter(each -> each.getState() == PipelineResult.State.FAILED)
              .forEach(MillraceResult::waitUntilFinish);
          return condition.getAsBoolean();
        });
  }

  @Override
  public void close() {
    started.forEach(MillraceResult::cancel);
  }
}
