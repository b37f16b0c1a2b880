package dev.millrace.views;

import dev.millrace.testing.MillraceTestDriver;
import java.util.List;
import java.util.function.Function;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.values.PCollectionView;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.TestOutputTopic;
import org.jspecify.annotations.Nullable;

/** A pipeline on the test driver, with its topics as text. */
final class Driven implements AutoCloseable {
  final MillraceTestDriver driver;
  private final TestOutputTopic<String, String> answers;

  Driven(Pipeline pipeline) {
    driver = MillraceTestDriver.start(pipeline);
    answers =
        driver.createOutputTopic(
            Lookups.OFFLINE.output(), new StringDeserializer(), new StringDeserializer());
  }

  void send(String topic, @Nullable String key, @Nullable String value, long second) {
    driver
        .createInputTopic(topic, new StringSerializer(), new StringSerializer())
        .pipeInput(key, value, second * 1000);
  }

  /** Sends a key to the main input, and returns the answers that have come since the last call. */
  List<String> ask(String key, long second) {
    send(Lookups.OFFLINE.input(), key, "", second);
    return answers();
  }

  /** What the function makes of a view's global window, as text. */
  <T> String text(PCollectionView<T> view, Function<T, Object> function) {
    return driver.query(view, value -> String.valueOf(function.apply(value)));
  }

  List<String> answers() {
    return answers.readKeyValuesToList().stream().map(pair -> pair.key + "=" + pair.value).toList();
  }

  @Override
  public void close() {
    driver.close();
  }
}
