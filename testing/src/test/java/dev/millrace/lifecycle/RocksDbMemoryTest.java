package dev.millrace.lifecycle;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.PipelineResult.State;
import org.apache.beam.sdk.transforms.Create;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.View;
import org.apache.beam.sdk.values.PCollection;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RocksDbMemoryTest {
  /** RocksDB records a store's settings in a file, and a memtable gets a quarter of the budget. */
  @Test
  void theOptionReachesTheStores(@TempDir Path dir) throws IOException {
    Pipeline pipeline = Pipeline.create(App.create(1).options(dir, "--rocksDbMemoryMb=20"));
    PCollection<String> one = pipeline.apply(Create.of("x"));
    one.apply(ParDo.of(new Ignore()).withSideInputs(one.apply(View.asList())));

    assertThat(App.finish(App.run(pipeline))).isEqualTo(State.DONE);

    try (Stream<Path> paths = Files.walk(dir)) {
      List<Path> settings =
          paths.filter(path -> path.getFileName().toString().startsWith("OPTIONS-")).toList();
      assertThat(settings)
          .isNotEmpty()
          .allSatisfy(
              file -> assertThat(file).content().contains(" write_buffer_size=" + (5 << 20)));
    }
  }

  private static final class Ignore extends DoFn<String, Void> {
    @ProcessElement
    public void ignore() {}
  }
}
