package dev.millrace.examples.service;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.examples.support.Cluster;
import dev.millrace.examples.support.Terminal;
import dev.millrace.registry.SchemaRegistry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.beam.sdk.extensions.avro.coders.AvroCoder;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Plays the service's neighbours: it writes customers and orders, and reads what comes of them. */
final class Shop implements AutoCloseable {
  private static final Map<String, String> REGIONS =
      Map.of("ann", "north", "bob", "north", "cem", "south");

  /** The last of these is in no region. */
  private static final List<String> BUYERS = List.of("ann", "bob", "cem", "eve");

  private static final int ORDERS_FOR_EACH_BAD_ONE = 150;

  private final Random random = new Random(1);
  private final Schema order;
  private final Serializer<GenericRecord> writer;
  private final Deserializer<GenericRecord> reader;
  private final String orders;
  private final String sales;
  private final KafkaProducer<String, byte[]> producer;
  private final KafkaConsumer<String, byte[]> consumer;
  private long sent;
  private long sumsSeen;

  Shop(Cluster cluster, SchemaRegistry registry, Path schemas) {
    order = schema(schemas, "Order");
    writer = registry.serializer();
    reader = registry.deserializer(AvroCoder.generic(schema(schemas, "Sales")));
    orders = cluster.createTopic("orders", 2);
    sales = cluster.createTopic("sales", 1);
    String deadLetters = cluster.createTopic("dead-letters", 1);
    String customers = cluster.createTopic("customers", 2, Map.of("cleanup.policy", "compact"));
    Schema customer = schema(schemas, "Customer");
    cluster.write(
        customers,
        List.copyOf(REGIONS.keySet()),
        name -> name,
        (topic, name) ->
            writer.serialize(
                topic,
                new GenericRecordBuilder(customer).set("region", REGIONS.get(name)).build()));

    String servers = cluster.bootstrapServers();
    producer =
        new KafkaProducer<>(
            Map.of("bootstrap.servers", servers),
            new StringSerializer(),
            new ByteArraySerializer());
    consumer =
        new KafkaConsumer<>(
            Map.of(
                "bootstrap.servers",
                servers,
                "isolation.level",
                "read_committed",
                "auto.offset.reset",
                "earliest"),
            new StringDeserializer(),
            new ByteArrayDeserializer());
    consumer.assign(List.of(new TopicPartition(sales, 0), new TopicPartition(deadLetters, 0)));
  }

  private static Schema schema(Path directory, String name) {
    try {
      return new Schema.Parser().parse(directory.resolve(name + ".avsc").toFile());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Sends the next order in the background. Now and then it is in the wrong format. */
  @SuppressWarnings("FutureReturnValueIgnored") // A made-up order may be lost.
  void sendOrder() {
    Schema currencies = order.getField("currency").schema();
    GenericRecord next =
        new GenericRecordBuilder(order)
            .set("cents", 100L + random.nextInt(5_000))
            .set(
                "currency",
                new GenericData.EnumSymbol(currencies, random.nextBoolean() ? "EUR" : "USD"))
            .build();
    byte[] bytes =
        sent++ % ORDERS_FOR_EACH_BAD_ONE == 0
            ? next.toString().getBytes(UTF_8)
            : writer.serialize(orders, next);
    producer.send(new ProducerRecord<>(orders, BUYERS.get(random.nextInt(BUYERS.size())), bytes));
  }

  /** Returns a line for each new sum and dead letter, waiting a moment for some. */
  synchronized List<String> poll() {
    List<String> lines = new ArrayList<>();
    for (ConsumerRecord<String, byte[]> record : consumer.poll(Duration.ofMillis(100))) {
      if (record.topic().equals(sales)) {
        GenericRecord sum = reader.deserialize(sales, record.value());
        sumsSeen++;
        lines.add(
            "sales             %s from %s: %s euro cents"
                .formatted(
                    record.key(),
                    Instant.ofEpochMilli((Long) sum.get("start")),
                    sum.get("euroCents")));
      } else {
        lines.add("dead letter       " + record.key());
      }
    }
    return lines.stream().map(Terminal::printable).toList();
  }

  long sumsSeen() {
    return sumsSeen;
  }

  @Override
  public synchronized void close() {
    consumer.close(CloseOptions.timeout(Duration.ZERO));
    producer.close(Duration.ZERO);
  }
}
