package dev.millrace.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceResult;
import dev.millrace.internal.bytes.ByteReader;
import dev.millrace.internal.plan.Names;
import dev.millrace.internal.store.Table;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.Values;
import org.apache.beam.sdk.transforms.View;
import org.apache.beam.sdk.transforms.windowing.FixedWindows;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionView;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.joda.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RenamedReaderTest {
  private static final int SENDER_MARK = 1;

  @Test
  void aViewsWriterKnowsARenamedReaderAsTheSameSender(@TempDir Path directory) {
    try (Releases app = new Releases(directory)) {
      app.send(app.input, "a=1");
      MillraceResult first = app.start(version(app, "Look"));
      app.expect("1 in [1]");
      first.cancel();
      Set<Long> before = senders(app);

      app.send(app.input, "a=2");
      MillraceResult second =
          app.start(version(app, "Peek"), "--transformNameMapping={\"Look\":\"Peek\"}");
      app.expect("2 in [2]");
      second.cancel();

      assertThat(before).as("the stage that fills the view, and the reader").hasSize(2);
      assertThat(senders(app)).isEqualTo(before);
    }
  }

  private static Consumer<Pipeline> version(Releases app, String reader) {
    return pipeline -> {
      PCollection<String> values =
          app.read(pipeline)
              .apply("Values", Values.create())
              .apply("Instants", Window.into(FixedWindows.of(Duration.millis(10))));
      PCollectionView<List<String>> all = values.apply("All", View.asList());
      app.write(values.apply(reader, ParDo.of(new Look(all)).withSideInputs(all)));
    };
  }

  /** Those whose watermarks the view's writer has stored. */
  private static Set<Long> senders(Releases app) {
    String changelog =
        app.ownTopics().stream()
            .filter(topic -> topic.endsWith(Names.id("All") + "-changelog"))
            .findFirst()
            .orElseThrow();
    Set<Long> found = new HashSet<>();
    for (ConsumerRecord<byte[], byte[]> row :
        app.topics.readAll(changelog, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      ByteReader key = Table.read(row.key());
      if (Table.of(row.key()) == Table.MARK && key.u8() == SENDER_MARK) {
        found.add(key.sortable());
      }
    }
    return found;
  }

  private static final class Look extends DoFn<String, String> {
    private final PCollectionView<List<String>> all;

    Look(PCollectionView<List<String>> all) {
      this.all = all;
    }

    @ProcessElement
    public void look(ProcessContext context) {
      context.output(context.element() + " in " + List.copyOf(context.sideInput(all)));
    }
  }
}
