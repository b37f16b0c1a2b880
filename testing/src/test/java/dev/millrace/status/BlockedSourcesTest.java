package dev.millrace.status;

import static dev.millrace.status.Local.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceResult;
import dev.millrace.kafka.CapturedLog;
import dev.millrace.lifecycle.App;
import java.io.InterruptedIOException;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.coders.SerializableCoder;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.io.Read;
import org.apache.beam.sdk.io.UnboundedSource;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.transforms.WithKeys;
import org.joda.time.Instant;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Two readers that block in {@code advance()}, on the broker. The checkpoint of each then blocks a
 * thread of the instance's scheduler, and only a checkpoint ends the call of a third reader.
 */
class BlockedSourcesTest {
  private static final List<String> BLOCKED = List.of("Left", "Right");
  private static volatile CountDownLatch release;

  @TempDir Path directory;

  @Test
  void aThirdSourceFlowsWhileBothAreShownWithTheirStacks() throws Exception {
    whileTwoSourcesBlock(() -> {});
  }

  @Test
  @Tag("long")
  void bothAreLoggedWithTheirStacks() throws Exception {
    try (CapturedLog log = new CapturedLog()) {
      whileTwoSourcesBlock(
          () -> {
            for (String step : BLOCKED) {
              assertThat(log.text().split("A call of step "))
                  .anyMatch(entry -> entry.startsWith("'" + step) && entry.contains(".advance("));
            }
          });
    }
  }

  private void whileTwoSourcesBlock(Local.Check check) throws Exception {
    release = new CountDownLatch(1);
    App app = App.create(1);
    Local server = Local.onFreePort();
    Pipeline pipeline = Pipeline.create(app.options(directory, "--statusPort=" + server.port()));
    BLOCKED.forEach(step -> pipeline.apply(step, Read.from(new Ticks(true))));
    app.write(pipeline.apply("Third", Read.from(new Ticks(false))).apply(WithKeys.of("key")));

    MillraceResult result = App.run(pipeline);
    try {
      for (String step : BLOCKED) {
        eventually(
            () ->
                assertThat(Local.JSON.readTree(server.get("/status.json").body()).get("findings"))
                    .anyMatch(
                        finding ->
                            finding.path("what").asText().startsWith("A call of '" + step + "/")
                                && finding.path("stack").toString().contains(".advance(")));
      }
      app.awaitOutput(app.allOutput().size() + 50);
      eventually(check);
    } finally {
      release.countDown();
      result.cancel();
    }
  }

  private record Mark() implements UnboundedSource.CheckpointMark, Serializable {
    @Override
    public void finalizeCheckpoint() {}
  }

  /** Never runs dry, so its reader never ends a call by itself. */
  private static final class Ticks extends UnboundedSource<String, Mark> {
    private static final long serialVersionUID = 1L;

    private final boolean blocks;

    Ticks(boolean blocks) {
      this.blocks = blocks;
    }

    @Override
    public List<Ticks> split(int wanted, PipelineOptions options) {
      return List.of(this);
    }

    @Override
    public Coder<String> getOutputCoder() {
      return StringUtf8Coder.of();
    }

    @Override
    public Coder<Mark> getCheckpointMarkCoder() {
      return SerializableCoder.of(Mark.class);
    }

    @Override
    public UnboundedReader<String> createReader(PipelineOptions options, @Nullable Mark from) {
      return new UnboundedReader<>() {
        @Override
        public boolean start() {
          return true;
        }

        @Override
        public boolean advance() throws InterruptedIOException {
          try {
            if (blocks) {
              release.await();
            }
            TimeUnit.MILLISECONDS.sleep(20);
            return true;
          } catch (InterruptedException e) {
            throw new InterruptedIOException();
          }
        }

        @Override
        public String getCurrent() {
          return "tick";
        }

        @Override
        public Instant getCurrentTimestamp() {
          return Instant.EPOCH;
        }

        @Override
        public Instant getWatermark() {
          return Instant.EPOCH;
        }

        @Override
        public CheckpointMark getCheckpointMark() {
          return new Mark();
        }

        @Override
        public Ticks getCurrentSource() {
          return Ticks.this;
        }

        @Override
        public void close() {}
      };
    }
  }
}
