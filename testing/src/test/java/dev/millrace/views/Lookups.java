package dev.millrace.views;

import dev.millrace.LiveTable;
import dev.millrace.lifecycle.App;
import java.util.Map;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.SerializableBiFunction;
import org.apache.beam.sdk.transforms.windowing.AfterPane;
import org.apache.beam.sdk.transforms.windowing.FixedWindows;
import org.apache.beam.sdk.transforms.windowing.GlobalWindows;
import org.apache.beam.sdk.transforms.windowing.IntervalWindow;
import org.apache.beam.sdk.transforms.windowing.Repeatedly;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PBegin;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionView;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.joda.time.Duration;
import org.joda.time.Instant;

/** The pieces of a pipeline that answers each record of its input from a side input. */
final class Lookups {
  /** Stands in for a cluster on the test driver, which connects to none. */
  static final App OFFLINE = new App("127.0.0.1:1", "offline", "questions", "answers");

  private Lookups() {}

  static Pipeline pipeline() {
    return Pipeline.create(PipelineOptionsFactory.fromArgs("--runner=TestMillraceRunner").create());
  }

  static KafkaIO.Read<String, String> topic(App app, String topic) {
    return KafkaIO.<String, String>read()
        .withBootstrapServers(app.servers())
        .withTopic(topic)
        .withKeyDeserializer(StringDeserializer.class)
        .withValueDeserializer(StringDeserializer.class);
  }

  /** Reads another topic as the application reads its input. */
  static PCollection<KV<String, String>> read(Pipeline pipeline, App app, String topic) {
    App other = new App(app.servers(), app.id(), topic, app.output());
    return pipeline.apply(
        "Side",
        new PTransform<PBegin, PCollection<KV<String, String>>>() {
          @Override
          public PCollection<KV<String, String>> expand(PBegin begin) {
            return other.read(begin.getPipeline());
          }
        });
  }

  /** Answers each key of the input from a live table of the topic. */
  static PCollectionView<Map<String, String>> fromTable(Pipeline pipeline, App app, String topic) {
    PCollectionView<Map<String, String>> table =
        pipeline.apply("Names", LiveTable.of(topic(app, topic)));
    app.write(answer(app.read(pipeline), table, Map::get));
    return table;
  }

  /** Pairs each element's key with what the function makes of the side input and that key. */
  static <T> PCollection<KV<String, String>> answer(
      PCollection<KV<String, String>> questions,
      PCollectionView<T> view,
      SerializableBiFunction<T, String, Object> function) {
    return questions.apply("Answer", ParDo.of(new Answer<>(view, function)).withSideInputs(view));
  }

  static <T> Window<T> minutes() {
    return Window.into(FixedWindows.of(Duration.standardMinutes(1)));
  }

  static IntervalWindow minute(long minute) {
    return new IntervalWindow(Instant.ofEpochSecond(60 * minute), Duration.standardMinutes(1));
  }

  /** In the global window, with a pane for each element. */
  static <T> Window<T> eachElement() {
    return Window.<T>into(new GlobalWindows())
        .triggering(Repeatedly.forever(AfterPane.elementCountAtLeast(1)))
        .withOnTimeBehavior(Window.OnTimeBehavior.FIRE_IF_NON_EMPTY)
        .discardingFiredPanes();
  }

  private static final class Answer<T> extends DoFn<KV<String, String>, KV<String, String>> {
    private final PCollectionView<T> view;
    private final SerializableBiFunction<T, String, Object> function;

    Answer(PCollectionView<T> view, SerializableBiFunction<T, String, Object> function) {
      this.view = view;
      this.function = function;
    }

    @ProcessElement
    public void answer(ProcessContext context) {
      String key = context.element().getKey();
      context.output(KV.of(key, String.valueOf(function.apply(context.sideInput(view), key))));
    }
  }
}
