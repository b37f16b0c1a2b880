package dev.millrace.upgrade;

import java.io.Serializable;
import java.util.List;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.coders.SerializableCoder;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.coders.VarLongCoder;
import org.apache.beam.sdk.io.OffsetBasedSource;
import org.apache.beam.sdk.io.UnboundedSource;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.joda.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Sources that the fixtures hold in Java's serialized form, so their names and fields are fixed.
 */
final class FixtureSources {
  private FixtureSources() {}

  /** The numbers below {@link Brake#STEPS}. Like a compressed file, it cannot be split. */
  static final class Unsplittable extends OffsetBasedSource<Long> {
    private static final long serialVersionUID = 1L;

    Unsplittable() {
      super(0, Brake.STEPS, Brake.STEPS);
    }

    @Override
    public long getMaxEndOffset(PipelineOptions options) {
      return getEndOffset();
    }

    @Override
    public OffsetBasedSource<Long> createSourceForSubrange(long start, long end) {
      return this;
    }

    @Override
    public Coder<Long> getOutputCoder() {
      return VarLongCoder.of();
    }

    @Override
    public BoundedReader<Long> createReader(PipelineOptions options) {
      return new OffsetBasedReader<>(this) {
        private long current;

        @Override
        protected boolean startImpl() {
          return true;
        }

        @Override
        protected boolean advanceImpl() {
          Brake.step();
          return ++current < Brake.STEPS;
        }

        @Override
        protected long getCurrentOffset() {
          return current;
        }

        @Override
        public Long getCurrent() {
          return current;
        }

        @Override
        public boolean allowsDynamicSplitting() {
          return false;
        }

        @Override
        public void close() {}
      };
    }
  }

  record Reached(long number) implements UnboundedSource.CheckpointMark, Serializable {
    @Override
    public void finalizeCheckpoint() {}
  }

  /** Its name with each number from 1 to the last. The brake stops it after the first. */
  static final class Endless extends UnboundedSource<String, Reached> {
    private static final long serialVersionUID = 1L;

    private final String name;
    private final long last;

    Endless(String name, long last) {
      this.name = name;
      this.last = last;
    }

    @Override
    public List<Endless> split(int wanted, PipelineOptions options) {
      return List.of(this);
    }

    @Override
    public Coder<String> getOutputCoder() {
      return StringUtf8Coder.of();
    }

    @Override
    public Coder<Reached> getCheckpointMarkCoder() {
      return SerializableCoder.of(Reached.class);
    }

    @Override
    public UnboundedReader<String> createReader(PipelineOptions options, @Nullable Reached from) {
      return new UnboundedReader<>() {
        private long current = from == null ? 0 : from.number();

        @Override
        public boolean start() {
          return advance();
        }

        @Override
        public boolean advance() {
          if (current >= (Brake.on ? 1 : last)) {
            return false;
          }
          current++;
          return true;
        }

        @Override
        public String getCurrent() {
          return name + " " + current;
        }

        @Override
        public Instant getCurrentTimestamp() {
          return Instant.EPOCH;
        }

        @Override
        public Instant getWatermark() {
          return BoundedWindow.TIMESTAMP_MIN_VALUE;
        }

        @Override
        public Reached getCheckpointMark() {
          return new Reached(current);
        }

        @Override
        public Endless getCurrentSource() {
          return Endless.this;
        }

        @Override
        public void close() {}
      };
    }
  }
}
