package dev.millrace.joins;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.Flatten;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionList;
import org.apache.beam.sdk.values.PDone;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.joda.time.Duration;

/** Every kind of join, with results as lines that start with the kind. */
public final class AllJoins {
  public static final long BEFORE = 20;
  public static final long AFTER = 90;
  public static final Duration HISTORY = Duration.millis(200);

  private AllJoins() {}

  public static KafkaIO.Read<String, String> read(String servers, String topic) {
    return KafkaIO.<String, String>read()
        .withBootstrapServers(servers)
        .withTopic(topic)
        .withKeyDeserializer(StringDeserializer.class)
        .withValueDeserializer(StringDeserializer.class);
  }

  static PTransform<PCollection<String>, PDone> write(String servers, String topic) {
    return KafkaIO.<Void, String>write()
        .withBootstrapServers(servers)
        .withTopic(topic)
        .withValueSerializer(StringSerializer.class)
        .values();
  }

  public static PCollection<String> ofStreams(
      PCollection<KV<String, String>> left, PCollection<KV<String, String>> right) {
    JoinWindow window = JoinWindow.of(Duration.millis(AFTER)).before(Duration.millis(BEFORE));
    return PCollectionList.of(lines("inner", left.apply("Inner", Joins.join(right, window))))
        .and(lines("left", left.apply("Left", Joins.leftJoin(right, window))))
        .and(lines("outer", left.apply("Outer", Joins.outerJoin(right, window))))
        .apply("Streams", Flatten.pCollections());
  }

  public static PCollection<String> ofTable(
      String kind, PCollection<KV<String, String>> left, Table<String, String> table) {
    return PCollectionList.of(
            lines(kind + "-inner", left.apply(kind + " inner", Joins.join(table))))
        .and(lines(kind + "-left", left.apply(kind + " left", Joins.leftJoin(table))))
        .apply(kind, Flatten.pCollections());
  }

  static PCollection<String> lines(
      String kind, PCollection<KV<String, KV<String, String>>> results) {
    return results.apply("Lines of " + kind, ParDo.of(new Lines(kind)));
  }

  static String line(String kind, String key, String left, String right, long time) {
    return "%s %s %s %s %d".formatted(kind, key, left, right, time);
  }

  /** Works out the lines of {@link #ofStreams} with nested loops. */
  public static List<String> expectedOfStreams(List<Event> events) {
    List<String> lines = new ArrayList<>();
    List<Event> rights = valuesOf("right", events);
    Set<Event> matched = new HashSet<>();
    for (Event left : valuesOf("left", events)) {
      for (Event right : rights) {
        long distance = right.time() - left.time();
        if (sameKey(left, right) && -BEFORE <= distance && distance <= AFTER) {
          matched.addAll(List.of(left, right));
          long time = Math.max(left.time(), right.time());
          Stream.of("inner", "left", "outer")
              .forEach(
                  kind -> lines.add(line(kind, left.key(), left.value(), right.value(), time)));
        }
      }
      if (!matched.contains(left)) {
        Stream.of("left", "outer")
            .forEach(kind -> lines.add(line(kind, left.key(), left.value(), null, left.time())));
      }
    }
    rights.stream()
        .filter(right -> !matched.contains(right))
        .forEach(right -> lines.add(line("outer", right.key(), null, right.value(), right.time())));
    return lines;
  }

  /** Works out the lines of {@link #ofTable}, as of each element's time or with the last rows. */
  public static List<String> expectedOfTable(String kind, List<Event> events, boolean asOf) {
    List<String> lines = new ArrayList<>();
    for (Event left : valuesOf("left", events)) {
      String row = null;
      for (Event change : events) {
        if (change.topic().equals("table")
            && sameKey(left, change)
            && (!asOf || change.time() <= left.time())) {
          row = change.value();
        }
      }
      lines.add(line(kind + "-left", left.key(), left.value(), row, left.time()));
      if (row != null) {
        lines.add(line(kind + "-inner", left.key(), left.value(), row, left.time()));
      }
    }
    return lines;
  }

  private static List<Event> valuesOf(String topic, List<Event> events) {
    return events.stream().filter(e -> e.topic().equals(topic) && e.value() != null).toList();
  }

  private static boolean sameKey(Event one, Event other) {
    return one.key() != null && one.key().equals(other.key());
  }

  private static final class Lines extends DoFn<KV<String, KV<String, String>>, String> {
    private final String kind;

    Lines(String kind) {
      this.kind = kind;
    }

    @ProcessElement
    public void process(ProcessContext context) {
      KV<String, String> pair = context.element().getValue();
      long time = context.timestamp().getMillis();
      context.output(line(kind, context.element().getKey(), pair.getKey(), pair.getValue(), time));
    }
  }
}
