package dev.millrace.views;

import dev.millrace.lifecycle.App;
import dev.millrace.lifecycle.InstanceProcess;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.io.GenerateSequence;
import org.apache.beam.sdk.transforms.Create;
import org.apache.beam.sdk.transforms.FlatMapElements;
import org.apache.beam.sdk.transforms.MapElements;
import org.apache.beam.sdk.transforms.SerializableBiFunction;
import org.apache.beam.sdk.transforms.Values;
import org.apache.beam.sdk.transforms.View;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionView;
import org.apache.beam.sdk.values.TypeDescriptors;

/** An instance with 256 MB of heap, whose one side input does not fit in that. */
final class SmallHeap {
  /** The key that asks the instance what it has used so far. */
  static final String USAGE = "usage";

  /** What the side input is. Entry {@code n} has {@link #value}{@code (n)}. */
  enum Kind {
    MAP,
    /** All values have one key. */
    MULTIMAP,
    ITERABLE,
    LIST,
    /** A map under a count trigger, all from one element. */
    SNAPSHOT,
    /** A map for each minute, from the same topic as {@link #LATE}. */
    WINDOWS,
    /** A singleton, from the output topic's namesake that ends in {@code -late}. */
    LATE
  }

  private SmallHeap() {}

  static InstanceProcess start(App app, Kind kind, int size, Path stateDir, String... more)
      throws IOException {
    List<String> jvm = new ArrayList<>(List.of(more));
    jvm.addAll(List.of("-Xmx256m", "-XX:+ExitOnOutOfMemoryError", "-Dsize=" + size));
    return new InstanceProcess(SmallHeap.class, jvm, app, kind, stateDir);
  }

  /** 200 bytes that do not compress. */
  static String value(long number) {
    SplittableRandom random = new SplittableRandom(number);
    byte[] bytes = new byte[150];
    random.nextBytes(bytes);
    return Base64.getEncoder().encodeToString(bytes);
  }

  /** The count of the values, and a sum that does not depend on their order. */
  static String digest(Iterable<String> values) {
    long count = 0;
    long sum = 0;
    for (String value : values) {
      count++;
      sum += value.hashCode();
    }
    return count + "/" + sum;
  }

  public static void main(String[] args) throws IOException {
    App app = new App(args[0], args[1], args[2], args[3]);
    Kind kind = Kind.valueOf(args[4]);
    Pipeline pipeline = Pipeline.create(app.options(Path.of(args[5]), "--streamThreads=2"));
    app.write(answers(pipeline, app, kind));
    pipeline.run();
    System.in.transferTo(OutputStream.nullOutputStream());
    Runtime.getRuntime().halt(1);
  }

  private static PCollection<KV<String, String>> answers(Pipeline pipeline, App app, Kind kind) {
    PCollection<KV<String, String>> questions = app.read(pipeline);
    if (kind == Kind.LATE) {
      PCollection<String> late =
          Lookups.read(pipeline, app, app.output() + "-late").apply(Values.create());
      return answer(
          questions,
          late.apply(Lookups.eachElement()).apply(View.asSingleton()),
          (value, key) -> value);
    }
    if (kind == Kind.WINDOWS) {
      PCollectionView<Map<String, String>> minutes =
          Lookups.read(pipeline, app, app.output() + "-late")
              .apply("SideMinutes", Lookups.minutes())
              .apply(View.asMap());
      return answer(questions.apply(Lookups.minutes()), minutes, Map::get);
    }
    if (kind == Kind.SNAPSHOT) {
      PCollection<KV<Long, String>> snapshot =
          pipeline
              .apply(Create.of(Integer.getInteger("size")))
              .apply(Lookups.eachElement())
              .apply(
                  FlatMapElements.into(
                          TypeDescriptors.kvs(TypeDescriptors.longs(), TypeDescriptors.strings()))
                      .via(SmallHeap::entries));
      return answer(
          questions, snapshot.apply(View.asMap()), (map, key) -> map.get(Long.valueOf(key)));
    }
    PCollection<KV<Long, String>> entries =
        pipeline
            .apply(GenerateSequence.from(0).to(Integer.getInteger("size")))
            .apply(
                MapElements.into(
                        TypeDescriptors.kvs(TypeDescriptors.longs(), TypeDescriptors.strings()))
                    .via(number -> KV.of(kind == Kind.MULTIMAP ? 0 : number, value(number))));
    return switch (kind) {
      case MAP ->
          answer(questions, entries.apply(View.asMap()), (map, key) -> map.get(Long.valueOf(key)));
      case MULTIMAP ->
          answer(questions, entries.apply(View.asMultimap()), (map, key) -> digest(map.get(0L)));
      case ITERABLE ->
          answer(
              questions,
              entries.apply(Values.create()).apply(View.asIterable()),
              (values, key) -> digest(values));
      default ->
          answer(
              questions,
              entries.apply(Values.create()).apply(View.asList()),
              (list, key) -> digest(backwards(list)));
    };
  }

  private static Iterable<KV<Long, String>> entries(int size) {
    return () -> LongStream.range(0, size).mapToObj(key -> KV.of(key, value(key))).iterator();
  }

  private static Iterable<String> backwards(List<String> list) {
    return () ->
        IntStream.rangeClosed(1, list.size()).mapToObj(i -> list.get(list.size() - i)).iterator();
  }

  private static <T> PCollection<KV<String, String>> answer(
      PCollection<KV<String, String>> questions,
      PCollectionView<T> view,
      SerializableBiFunction<T, String, Object> function) {
    return Lookups.answer(
        questions, view, (value, key) -> key.equals(USAGE) ? usage() : function.apply(value, key));
  }

  private static String usage() {
    long heap =
        ManagementFactory.getMemoryPoolMXBeans().stream()
            .filter(pool -> pool.getType() == MemoryType.HEAP)
            .mapToLong(pool -> pool.getPeakUsage().getUsed())
            .sum();
    long processor = ProcessHandle.current().info().totalCpuDuration().orElseThrow().toSeconds();
    return "%d s of processor time, peak heap %d MB, %s"
        .formatted(processor, heap >> 20, peakResident());
  }

  private static String peakResident() {
    try (Stream<String> lines = Files.lines(Path.of("/proc/self/status"))) {
      return lines.filter(line -> line.startsWith("VmHWM")).findAny().orElse("");
    } catch (IOException e) {
      return "no figure for the whole process on this system";
    }
  }
}
