package dev.millrace.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.coders.VarLongCoder;
import org.apache.beam.sdk.io.GenerateSequence;
import org.apache.beam.sdk.io.OffsetBasedSource;
import org.apache.beam.sdk.io.Read;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.transforms.Filter;
import org.apache.beam.sdk.transforms.GroupByKey;
import org.apache.beam.sdk.transforms.WithKeys;
import org.apache.beam.sdk.transforms.windowing.AfterPane;
import org.apache.beam.sdk.transforms.windowing.Repeatedly;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.joda.time.Duration;
import org.junit.jupiter.api.Test;

/** The readers of Beam's older kinds of source, which stay open between slices. */
class SourceReadersTest {
  private static final AtomicInteger OPEN = new AtomicInteger();

  private final Pipeline pipeline = Runs.pipeline();

  @Test
  void overdueTicksOfALimitedSequenceFireAPaneEach() {
    Seen<?> panes =
        Seen.of(
            pipeline
                .apply(GenerateSequence.from(0).to(20).withRate(1000, Duration.millis(1)))
                .apply(
                    Window.<Long>configure()
                        .triggering(Repeatedly.forever(AfterPane.elementCountAtLeast(1)))
                        .withOnTimeBehavior(Window.OnTimeBehavior.FIRE_IF_NON_EMPTY)
                        .discardingFiredPanes())
                .apply(WithKeys.of("key"))
                .apply(GroupByKey.create()));

    pipeline.run();

    assertThat(panes.values()).hasSize(20);
  }

  @Test
  void aReaderIsClosedWithItsTask() {
    pipeline.apply(Read.from(new Unsplittable())).apply(Filter.by(number -> 1 / (number - 5) < 9));

    assertThatThrownBy(pipeline::run).hasRootCauseInstanceOf(ArithmeticException.class);

    assertThat(OPEN).hasValue(0);
  }

  private static final class Unsplittable extends OffsetBasedSource<Long> {
    Unsplittable() {
      super(0, 10, 10);
    }

    @Override
    public List<Unsplittable> split(long bytes, PipelineOptions options) {
      return List.of(this);
    }

    @Override
    public long getMaxEndOffset(PipelineOptions options) {
      return getEndOffset();
    }

    @Override
    public OffsetBasedSource<Long> createSourceForSubrange(long start, long end) {
      throw new UnsupportedOperationException();
    }

    @Override
    public Coder<Long> getOutputCoder() {
      return VarLongCoder.of();
    }

    @Override
    public BoundedReader<Long> createReader(PipelineOptions options) {
      OPEN.incrementAndGet();
      return new OffsetBasedReader<>(this) {
        private long offset;

        @Override
        protected boolean startImpl() {
          return true;
        }

        @Override
        protected boolean advanceImpl() {
          return ++offset < getEndOffset();
        }

        @Override
        protected long getCurrentOffset() {
          return offset;
        }

        @Override
        public Long getCurrent() {
          return offset;
        }

        @Override
        public boolean allowsDynamicSplitting() {
          return false;
        }

        @Override
        public void close() {
          OPEN.decrementAndGet();
        }
      };
    }
  }
}
