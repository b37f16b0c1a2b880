package dev.millrace.model;

import java.util.Map;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PDone;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.joda.time.Duration;

/** KafkaIO's steps for topics of strings, with the records' own timestamps. */
record KafkaSteps(String servers) {
  static final KafkaSteps OFFLINE = new KafkaSteps("unused.invalid:9092");

  PCollection<KV<String, String>> read(Pipeline pipeline, String name, String topic) {
    return pipeline.apply(
        name,
        KafkaIO.<String, String>read()
            .withBootstrapServers(servers)
            .withTopic(topic)
            .withKeyDeserializer(StringDeserializer.class)
            .withValueDeserializer(StringDeserializer.class)
            .withCreateTime(Duration.ZERO)
            .withConsumerConfigUpdates(Map.of("auto.offset.reset", "earliest"))
            .withoutMetadata());
  }

  PTransform<PCollection<String>, PDone> write(String topic) {
    return KafkaIO.<Void, String>write()
        .withBootstrapServers(servers)
        .withTopic(topic)
        .withValueSerializer(StringSerializer.class)
        .values();
  }
}
