package dev.millrace.examples.support;

import java.util.Map;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.joda.time.Duration;

/** Stock KafkaIO, for topics whose keys and values are text. */
public final class TextTopics {
  private TextTopics() {}

  /** Reads from the first record. Event time is the record's timestamp, up to 2 s out of order. */
  public static KafkaIO.Read<String, String> read(String servers, String topic) {
    return KafkaIO.<String, String>read()
        .withBootstrapServers(servers)
        .withTopic(topic)
        .withConsumerConfigUpdates(Map.of("auto.offset.reset", "earliest"))
        .withKeyDeserializer(StringDeserializer.class)
        .withValueDeserializer(StringDeserializer.class)
        .withCreateTime(Duration.standardSeconds(2));
  }

  public static KafkaIO.Write<String, String> write(String servers, String topic) {
    return KafkaIO.<String, String>write()
        .withBootstrapServers(servers)
        .withTopic(topic)
        .withKeySerializer(StringSerializer.class)
        .withValueSerializer(StringSerializer.class);
  }
}
