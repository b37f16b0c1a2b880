package dev.millrace.views;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.lifecycle.App;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import org.apache.beam.sdk.transforms.Values;
import org.apache.beam.sdk.transforms.View;
import org.apache.beam.sdk.values.PCollectionView;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HeadStartTest {
  private static final int BACKLOG = 100_000;

  @TempDir Path dir;

  @Test
  void aBacklogStaysInItsTopicForAWhileAndThenWaitsOnDisk() {
    try (Instances instances = new Instances()) {
      App app = instances.app;
      String late = app.topics().create("late", 1);
      instances.produce(BACKLOG, i -> new ProducerRecord<>(app.input(), i % 2, "key", ""));
      instances.start(
          dir,
          pipeline -> {
            PCollectionView<String> view =
                Lookups.read(pipeline, app, late)
                    .apply(Values.create())
                    .apply(Lookups.eachElement())
                    .apply(View.asSingleton());
            app.write(Lookups.answer(app.read(pipeline), view, (value, key) -> value));
            return view;
          });

      Set<Long> seen = new HashSet<>();
      instances.await(
          "the backlog to be taken",
          () -> {
            seen.add(app.committedInput());
            return seen.contains((long) BACKLOG);
          });
      instances.produce(1, i -> new ProducerRecord<>(late, "", "here"));

      assertThat(seen).anyMatch(taken -> taken >= 10_000 && taken < BACKLOG / 2);
      assertThat(instances.answers(BACKLOG)).hasSize(BACKLOG).containsOnly("key=here");
    }
  }
}
