package dev.millrace.upgrade;

import dev.millrace.MillraceResult;
import java.nio.file.Path;
import java.util.function.Consumer;
import java.util.stream.StreamSupport;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.state.StateSpec;
import org.apache.beam.sdk.state.StateSpecs;
import org.apache.beam.sdk.state.ValueState;
import org.apache.beam.sdk.transforms.Combine;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.MapElements;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.SerializableFunction;
import org.apache.beam.sdk.transforms.windowing.AfterPane;
import org.apache.beam.sdk.transforms.windowing.Repeatedly;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.TypeDescriptors;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.joda.time.Duration;
import org.joda.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A pipeline that leaves every name and every coder to Beam. */
class PlainCodeTest {
  @Test
  void stateSurvivesAnAnonymousFilterThatShiftsNamesAndCoders(@TempDir Path stateDir) {
    try (Releases app = new Releases(stateDir)) {
      app.send(app.input, "a=x", "b=y");
      MillraceResult first = app.start(version(app, false, all -> longest(all)));
      app.expect("a: x", "b: y");
      first.cancel();

      // Another lambda has another class, as the same one has in another JVM.
      app.send(app.input, "a=drop", "a=z");
      MillraceResult second = app.start(version(app, true, all -> longest(all)));
      app.expect("a: xz");
      second.cancel();

      app.send(app.input, "b=drop");
      app.start(version(app, false, all -> longest(all)));
      app.expect("b: ydrop");
    }
  }

  private static String longest(Iterable<String> all) {
    return StreamSupport.stream(all.spliterator(), false)
        .reduce("", (one, two) -> one.length() > two.length() ? one : two);
  }

  private static Consumer<Pipeline> version(
      Releases app, boolean filtered, SerializableFunction<Iterable<String>, String> combiner) {
    return pipeline -> {
      PCollection<KV<String, String>> words =
          pipeline.apply(
              KafkaIO.<String, String>read()
                  .withBootstrapServers(app.topics.bootstrapServers())
                  .withTopic(app.input)
                  .withStartReadTime(Instant.now().minus(Duration.standardHours(1)))
                  .withKeyDeserializer(StringDeserializer.class)
                  .withValueDeserializer(StringDeserializer.class)
                  .withoutMetadata());
      app.write(
          (filtered ? words.apply(ParDo.of(filter())) : words)
              .apply(ParDo.of(append()))
              .apply(
                  Window.<KV<String, String>>configure()
                      .triggering(Repeatedly.forever(AfterPane.elementCountAtLeast(1)))
                      .accumulatingFiredPanes())
              .apply(Combine.perKey(combiner))
              .apply(
                  MapElements.into(TypeDescriptors.strings())
                      .via(pair -> pair.getKey() + ": " + pair.getValue())));
    };
  }

  private static DoFn<KV<String, String>, KV<String, String>> filter() {
    return new DoFn<KV<String, String>, KV<String, String>>() {
      @ProcessElement
      public void process(ProcessContext context) {
        if (!context.element().getValue().equals("drop")) {
          context.output(context.element());
        }
      }
    };
  }

  private static DoFn<KV<String, String>, KV<String, String>> append() {
    return new DoFn<KV<String, String>, KV<String, String>>() {
      @StateId("text")
      private final StateSpec<ValueState<String>> text = StateSpecs.value();

      @ProcessElement
      public void process(ProcessContext context, @StateId("text") ValueState<String> text) {
        text.write((text.read() == null ? "" : text.read()) + context.element().getValue());
        context.output(KV.of(context.element().getKey(), text.read()));
      }
    };
  }
}
