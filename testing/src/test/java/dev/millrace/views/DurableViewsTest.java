package dev.millrace.views;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceResult;
import dev.millrace.lifecycle.App;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.io.TextIO;
import org.apache.beam.sdk.transforms.Create;
import org.apache.beam.sdk.transforms.Flatten;
import org.apache.beam.sdk.transforms.View;
import org.apache.beam.sdk.values.PCollectionList;
import org.apache.beam.sdk.values.PCollectionView;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DurableViewsTest {
  @TempDir Path dir;

  @Test
  void aViewIsWholeAfterEachRestartAndItsFileAndCreateAreNotReadAgain() throws IOException {
    Path file = Files.write(dir.resolve("lines.txt"), List.of("b", "c"));
    Path kept = dir.resolve("kept");
    try (Instances instances = new Instances()) {
      App app = instances.app;
      Consumer<Path> startAndAsk =
          stateDir -> {
            instances.send(0, "w", "x", "y", "z");
            MillraceResult result =
                instances.start(stateDir, pipeline -> lines(pipeline, app, file)).result();
            assertThat(instances.answers(4)).allMatch(answer -> answer.endsWith("=[a, b, c]"));
            result.cancel();
          };
      startAndAsk.accept(kept);
      Files.write(file, List.of("changed"));
      startAndAsk.accept(dir.resolve("wiped"));

      Path trace = Files.createFile(instances.viewDirectory(kept).resolve("trace"));
      startAndAsk.accept(kept);
      assertThat(trace).as("a recent copy is kept").exists();

      Files.setLastModifiedTime(
          instances.viewDirectory(kept),
          FileTime.fromMillis(System.currentTimeMillis() - TimeUnit.DAYS.toMillis(1)));
      startAndAsk.accept(kept);
      assertThat(trace).as("a copy that may have missed tombstones is made again").doesNotExist();
    }
  }

  private static PCollectionView<List<String>> lines(Pipeline pipeline, App app, Path file) {
    PCollectionView<List<String>> view =
        PCollectionList.of(pipeline.apply(Create.of("a")))
            .and(pipeline.apply(TextIO.read().from(file.toString())))
            .apply(Flatten.pCollections())
            .apply(View.asList());
    app.write(
        Lookups.answer(app.read(pipeline), view, (lines, key) -> lines.stream().sorted().toList()));
    return view;
  }
}
