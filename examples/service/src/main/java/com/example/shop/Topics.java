package com.example.shop;

import static java.util.Objects.requireNonNull;

import dev.millrace.MillraceOptions;
import dev.millrace.registry.SchemaRegistry;
import java.util.Map;
import org.apache.avro.specific.SpecificRecord;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.transforms.MapElements;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.transforms.errorhandling.BadRecord;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PDone;
import org.apache.beam.sdk.values.TypeDescriptors;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Component;

/** Makes the KafkaIO steps. Keys are text, and values are Avro in the registry's format. */
@Component
class Topics {
  private final String servers;
  private final String prefix;
  private final SchemaRegistry registry;

  Topics(MillraceOptions options, @Value("${shop.topic-prefix}") String prefix) {
    this.servers = requireNonNull(options.getBootstrapServers(), "Set the bootstrap servers.");
    this.prefix = prefix;
    this.registry = SchemaRegistry.of(options);
  }

  <V extends SpecificRecord> KafkaIO.Read<String, V> read(String topic, Class<V> type) {
    return KafkaIO.<String, V>read()
        .withBootstrapServers(servers)
        .withTopic(prefix + topic)
        .withConsumerConfigUpdates(Map.of("auto.offset.reset", "earliest"))
        .withKeyDeserializer(StringDeserializer.class)
        .withValueDeserializer(registry.specific(type));
  }

  <V> KafkaIO.Write<String, V> write(String topic) {
    return registry.writeValues(to(topic));
  }

  /** Writes each record that cannot be read as JSON, with the reason as its key. */
  PTransform<PCollection<BadRecord>, PDone> deadLetters() {
    return new DeadLetters(
        this.<String>to("dead-letters").withValueSerializer(StringSerializer.class));
  }

  private <V> KafkaIO.Write<String, V> to(String topic) {
    return KafkaIO.<String, V>write()
        .withBootstrapServers(servers)
        .withTopic(prefix + topic)
        .withKeySerializer(StringSerializer.class);
  }

  private static final class DeadLetters extends PTransform<PCollection<BadRecord>, PDone> {
    private final transient KafkaIO.Write<String, String> write;

    DeadLetters(KafkaIO.Write<String, String> write) {
      this.write = write;
    }

    @Override
    public PDone expand(PCollection<BadRecord> records) {
      return records
          .apply(
              "Describe",
              MapElements.into(
                      TypeDescriptors.kvs(TypeDescriptors.strings(), TypeDescriptors.strings()))
                  .via(
                      bad ->
                          KV.of(
                              bad.getFailure().getException(),
                              bad.getRecord().getHumanReadableJsonRecord())))
          .apply("Write", write);
    }
  }
}
