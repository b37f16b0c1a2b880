package dev.millrace.joins;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceResult;
import dev.millrace.testing.support.Topics;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.beam.sdk.transforms.Flatten;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionList;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.joda.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JoinsOnBrokerTest {
  private static final int ROWS = 20_000;
  private static final int ELEMENTS = 50;

  private final Topics topics = Topics.shared();

  /** The last partition of every topic stays empty, and the elements want the table's last rows. */
  @Test
  void theTableIsLoadedFirstAndIdlePartitionsHoldNothingBack(@TempDir Path state) {
    String table = topics.create("table", 3);
    String left = topics.create("left", 2);
    String right = topics.create("right", 2);
    String out = topics.create("out", 2);
    List<ProducerRecord<String, String>> input = new ArrayList<>();
    List<String> expected = new ArrayList<>();
    for (int i = 0; i < ROWS; i++) {
      input.add(new ProducerRecord<>(table, i % 2, 1L, "k" + i, "row" + i));
    }
    for (int i = ROWS - ELEMENTS; i < ROWS; i++) {
      String key = "k" + i;
      input.add(new ProducerRecord<>(left, 0, (long) i, key, "l"));
      if (i % 5 == 0) {
        input.add(new ProducerRecord<>(table, i % 2, 0L, key, (String) null));
        input.add(new ProducerRecord<>(right, 0, (long) i, key, "r"));
      }
      expected.add(AllJoins.line("table", key, "l", i % 5 == 0 ? null : "row" + i, i));
      expected.add(AllJoins.line("stream", key, "l", i % 5 == 0 ? "r" : null, i));
    }
    topics.produce(input);

    Pipeline pipeline =
        Pipeline.create(
            PipelineOptionsFactory.fromArgs(
                    "--runner=MillraceRunner",
                    "--applicationId=" + Topics.uniqueName("joins"),
                    "--shufflePartitions=2",
                    "--stateDir=" + state)
                .create());
    PCollection<KV<String, String>> elements = stream(pipeline, left);
    Table<String, String> rows =
        pipeline.apply(Table.read(AllJoins.read(topics.bootstrapServers(), table)));
    JoinWindow window = JoinWindow.of(Duration.standardSeconds(1));
    PCollectionList.of(AllJoins.lines("table", elements.apply("Table", Joins.leftJoin(rows))))
        .and(
            AllJoins.lines(
                "stream",
                elements.apply("Stream", Joins.leftJoin(stream(pipeline, right), window))))
        .apply(Flatten.pCollections())
        .apply(AllJoins.write(topics.bootstrapServers(), out));
    MillraceResult result = (MillraceResult) pipeline.run();
    try {
      topics.consume(out, expected.size());
    } finally {
      result.cancel();
    }

    assertThat(topics.readAll(out))
        .map(ConsumerRecord::value)
        .containsExactlyInAnyOrderElementsOf(expected);
  }

  private PCollection<KV<String, String>> stream(Pipeline pipeline, String topic) {
    return pipeline.apply(
        topic,
        AllJoins.read(topics.bootstrapServers(), topic)
            .withConsumerConfigUpdates(Map.of("auto.offset.reset", "earliest"))
            .withCreateTime(Duration.ZERO)
            .withoutMetadata());
  }
}
