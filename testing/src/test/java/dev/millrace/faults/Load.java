package dev.millrace.faults;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import java.util.zip.CRC32;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.state.StateSpec;
import org.apache.beam.sdk.state.StateSpecs;
import org.apache.beam.sdk.state.TimeDomain;
import org.apache.beam.sdk.state.Timer;
import org.apache.beam.sdk.state.TimerSpec;
import org.apache.beam.sdk.state.TimerSpecs;
import org.apache.beam.sdk.state.ValueState;
import org.apache.beam.sdk.transforms.Combine;
import org.apache.beam.sdk.transforms.Count;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.GroupByKey;
import org.apache.beam.sdk.transforms.Keys;
import org.apache.beam.sdk.transforms.MapElements;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.Redistribute;
import org.apache.beam.sdk.transforms.Sum;
import org.apache.beam.sdk.transforms.Values;
import org.apache.beam.sdk.transforms.WithKeys;
import org.apache.beam.sdk.transforms.windowing.FixedWindows;
import org.apache.beam.sdk.transforms.windowing.GlobalWindow;
import org.apache.beam.sdk.transforms.windowing.GlobalWindows;
import org.apache.beam.sdk.transforms.windowing.IntervalWindow;
import org.apache.beam.sdk.transforms.windowing.Never;
import org.apache.beam.sdk.transforms.windowing.Sessions;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.transforms.windowing.WindowFn;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.TypeDescriptor;
import org.apache.beam.sdk.values.TypeDescriptors;
import org.joda.time.Duration;

/** A pipeline that strains one instance. Its input is the numbers from 0, one to a record. */
enum Load {
  /** A second for each element, which all reach the step in a few frames. */
  SLOW_STEP(40) {
    @Override
    PCollection<String> expand(PCollection<Long> numbers) {
      return total(numbers.apply(Redistribute.arbitrarily()).apply(STEP, ParDo.of(new Slow())));
    }
  },

  /** One element becomes ten million, which all cross a shuffle. */
  FAN_OUT(1) {
    @Override
    PCollection<String> expand(PCollection<Long> numbers) {
      return total(
          numbers.apply(STEP, ParDo.of(new Expand(10_000_000))).apply(Redistribute.arbitrarily()));
    }
  },

  /** One element becomes more records than any transaction has the time for. */
  FLOOD(1) {
    @Override
    PCollection<String> expand(PCollection<Long> numbers) {
      return numbers
          .apply(STEP, ParDo.of(new Expand(200_000_000)))
          .apply("Text", MapElements.into(TypeDescriptors.strings()).via(number -> ""));
    }
  },

  /** A million keys have a window each, and the end of the input closes them all. */
  WINDOWS(1000) {
    @Override
    PCollection<String> expand(PCollection<Long> numbers) {
      return totalOfWindows(numbers, FixedWindows.of(Duration.standardHours(1)));
    }
  },

  /** The same on the general path, where each window has a timer, a hold and trigger state. */
  SESSIONS(1000) {
    @Override
    PCollection<String> expand(PCollection<Long> numbers) {
      return totalOfWindows(numbers, Sessions.withGapDuration(Duration.standardHours(1)));
    }
  },

  TIMERS(1000) {
    @Override
    PCollection<String> expand(PCollection<Long> numbers) {
      return total(thousandKeysEach(numbers).apply(STEP, ParDo.of(new Alarm())));
    }
  },

  /** One key with 70,000 values of 10,000 bytes. */
  LARGE_GROUP(700) {
    @Override
    PCollection<String> expand(PCollection<Long> numbers) {
      return numbers
          .apply(ParDo.of(new Expand(100)))
          .apply(MapElements.into(BYTES).via(number -> noise(number, 10_000)))
          .apply(WithKeys.of("key"))
          .apply(Window.into(FixedWindows.of(Duration.standardHours(1))))
          .apply(GroupByKey.create())
          .apply(STEP, ParDo.of(new ReadGroup()));
    }
  },

  LARGE_ELEMENT(2) {
    @Override
    PCollection<String> expand(PCollection<Long> numbers) {
      return totalOfNoise(
          large(numbers)
              .apply(WithKeys.of("key"))
              .apply(STEP, Redistribute.byKey())
              .apply(Values.create()));
    }
  },

  LARGE_KEY(2) {
    @Override
    PCollection<String> expand(PCollection<Long> numbers) {
      return totalOfNoise(
          large(numbers)
              .apply(Window.into(FixedWindows.of(Duration.standardHours(1))))
              .apply(STEP, Count.perElement())
              .apply(Keys.create()));
    }
  },

  /** Each input writes a value, and a timer reads it back. */
  LARGE_STATE(2) {
    @Override
    PCollection<String> expand(PCollection<Long> numbers) {
      return totalOfNoise(keyed(numbers).apply(STEP, ParDo.of(new Keep())));
    }
  },

  /** A record of 2 MB for the user's own topic. */
  LARGE_RECORD(1) {
    @Override
    PCollection<String> expand(PCollection<Long> numbers) {
      return numbers.apply(
          STEP, MapElements.into(TypeDescriptors.strings()).via(n -> "x".repeat(2 << 20)));
    }
  },

  /** Each input adds one to a thousand counts, of which it reports the first. */
  COUNTS(100) {
    @Override
    PCollection<String> expand(PCollection<Long> numbers) {
      return thousandKeysEach(numbers).apply(STEP, ParDo.of(new Tally()));
    }
  };

  /** The name of the step that takes the strain. */
  static final String STEP = "Strained";

  /** With its length in front, it is exactly the default limit. */
  private static final int LARGE_BYTES = (64 << 20) - 4;

  private static final TypeDescriptor<byte[]> BYTES = TypeDescriptor.of(byte[].class);

  final int records;

  Load(int records) {
    this.records = records;
  }

  abstract PCollection<String> expand(PCollection<Long> numbers);

  void build(Pipeline pipeline, Site site) {
    site.write(
        expand(
            pipeline
                .apply("Read", site.read().withCreateTime(Duration.ZERO).withoutMetadata())
                .apply(
                    MapElements.into(TypeDescriptors.longs())
                        .via(record -> Long.valueOf(record.getValue())))));
  }

  /** What a load writes that has come by each number below this one once. */
  static String totalBelow(long count) {
    return count + " numbers, with the sum " + count * (count - 1) / 2;
  }

  private static PCollection<String> total(PCollection<Long> numbers) {
    return numbers
        .apply(
            "One window",
            Window.<Long>into(new GlobalWindows()).triggering(Never.ever()).discardingFiredPanes())
        .apply("Total", Combine.globally(new Total()).withoutDefaults());
  }

  private static PCollection<String> totalOfWindows(
      PCollection<Long> numbers, WindowFn<Object, IntervalWindow> windows) {
    return total(
        thousandKeysEach(numbers)
            .apply(Window.into(windows))
            .apply(STEP, Sum.longsPerKey())
            .apply(Values.create()));
  }

  private static PCollection<String> totalOfNoise(PCollection<byte[]> values) {
    return total(values.apply(MapElements.into(TypeDescriptors.longs()).via(Load::numberOf)));
  }

  private static PCollection<KV<Long, Long>> thousandKeysEach(PCollection<Long> numbers) {
    return keyed(numbers.apply(ParDo.of(new Expand(1000))));
  }

  private static PCollection<KV<Long, Long>> keyed(PCollection<Long> numbers) {
    return numbers.apply(WithKeys.of((Long number) -> number).withKeyType(TypeDescriptors.longs()));
  }

  private static PCollection<byte[]> large(PCollection<Long> numbers) {
    return numbers.apply("Large", MapElements.into(BYTES).via(n -> noise(n, LARGE_BYTES)));
  }

  /** Bytes that do not compress: a checksum of the rest, the number, and noise. */
  private static byte[] noise(long number, int size) {
    byte[] bytes = new byte[size];
    new SplittableRandom(number).nextBytes(bytes);
    ByteBuffer.wrap(bytes).putLong(Long.BYTES, number).putLong(0, checksum(bytes));
    return bytes;
  }

  private static long numberOf(byte[] noise) {
    if (ByteBuffer.wrap(noise).getLong(0) != checksum(noise)) {
      throw new IllegalStateException("A value has changed on its way.");
    }
    return ByteBuffer.wrap(noise).getLong(Long.BYTES);
  }

  private static long checksum(byte[] noise) {
    CRC32 checksum = new CRC32();
    checksum.update(noise, Long.BYTES, noise.length - Long.BYTES);
    return checksum.getValue();
  }

  private static final class Total extends Combine.CombineFn<Long, long[], String> {
    @Override
    public long[] createAccumulator() {
      return new long[2];
    }

    @Override
    public long[] addInput(long[] total, Long number) {
      total[0]++;
      total[1] += number;
      return total;
    }

    @Override
    public long[] mergeAccumulators(Iterable<long[]> totals) {
      long[] merged = createAccumulator();
      totals.forEach(total -> Arrays.setAll(merged, i -> merged[i] + total[i]));
      return merged;
    }

    @Override
    public String extractOutput(long[] total) {
      return total[0] + " numbers, with the sum " + total[1];
    }
  }

  private static final class Slow extends DoFn<Long, Long> {
    @ProcessElement
    public void pass(@Element Long number, OutputReceiver<Long> out) throws InterruptedException {
      Thread.sleep(1000);
      out.output(number);
    }
  }

  private static final class Expand extends DoFn<Long, Long> {
    private final int factor;

    Expand(int factor) {
      this.factor = factor;
    }

    @ProcessElement
    public void expand(@Element Long number, OutputReceiver<Long> out) {
      LongStream.range(number * factor, (number + 1) * factor).forEach(out::output);
    }
  }

  private static final class ReadGroup extends DoFn<KV<String, Iterable<byte[]>>, String> {
    @ProcessElement
    public void read(@Element KV<String, Iterable<byte[]>> group, OutputReceiver<String> out) {
      Total fn = new Total();
      long[] total = fn.createAccumulator();
      group.getValue().forEach(value -> fn.addInput(total, numberOf(value)));
      out.output(fn.extractOutput(total));
    }
  }

  private static final class Alarm extends DoFn<KV<Long, Long>, Long> {
    @TimerId("alarm")
    private final TimerSpec alarm = TimerSpecs.timer(TimeDomain.EVENT_TIME);

    @ProcessElement
    public void set(@TimerId("alarm") Timer alarm) {
      alarm.set(GlobalWindow.INSTANCE.maxTimestamp());
    }

    @OnTimer("alarm")
    public void ring(@Key Long key, OutputReceiver<Long> out) {
      out.output(key);
    }
  }

  private static final class Keep extends DoFn<KV<Long, Long>, byte[]> {
    @StateId("value")
    private final StateSpec<ValueState<byte[]>> value = StateSpecs.value();

    @ProcessElement
    public void write(@Element KV<Long, Long> number, @StateId("value") ValueState<byte[]> value) {
      value.write(noise(number.getKey(), LARGE_BYTES));
    }

    @OnWindowExpiration
    public void read(@StateId("value") ValueState<byte[]> value, OutputReceiver<byte[]> out) {
      out.output(value.read());
    }
  }

  private static final class Tally extends DoFn<KV<Long, Long>, String> {
    @StateId("count")
    private final StateSpec<ValueState<Integer>> count = StateSpecs.value();

    @ProcessElement
    public void add(
        @Element KV<Long, Long> number,
        @StateId("count") ValueState<Integer> count,
        OutputReceiver<String> out) {
      count.write(Objects.requireNonNullElse(count.read(), 0) + 1);
      if (number.getKey() % 1000 == 0) {
        out.output(number.getKey() / 1000 + "=" + count.read());
      }
    }
  }
}
