package dev.millrace.internal.kafka;

import com.fasterxml.jackson.annotation.JsonIgnore;
import java.util.Map;
import org.apache.beam.sdk.options.Hidden;
import org.apache.beam.sdk.options.PipelineOptions;
import org.jspecify.annotations.Nullable;

/** Lets a framework hand over Kafka settings in memory, where they may hold secrets. */
@Hidden
public interface FrameworkOptions extends PipelineOptions {
  @JsonIgnore
  @Nullable Settings getFrameworkKafkaSettings();

  void setFrameworkKafkaSettings(@Nullable Settings value);

  /**
   * Holds the settings, and keeps them out of the options' printed form.
   *
   * @param source where the user gave them, for messages
   */
  record Settings(String source, Map<String, String> values) {
    @Override
    public String toString() {
      return "those of " + source;
    }
  }
}
