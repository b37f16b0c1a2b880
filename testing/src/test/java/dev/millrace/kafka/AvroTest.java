package dev.millrace.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.avro.AvroDeserializer;
import dev.millrace.avro.AvroSerializer;
import dev.millrace.kafka.generated.Payment;
import dev.millrace.testing.support.SharedBroker;
import dev.millrace.testing.support.Topics;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.avro.Conversions;
import org.apache.avro.Schema;
import org.apache.avro.data.TimeConversions;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.avro.io.DatumReader;
import org.apache.avro.io.DatumWriter;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.extensions.avro.coders.AvroCoder;
import org.apache.beam.sdk.extensions.avro.io.AvroDatumFactory;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.state.BagState;
import org.apache.beam.sdk.state.StateSpec;
import org.apache.beam.sdk.state.StateSpecs;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.View;
import org.apache.beam.sdk.transforms.windowing.FixedWindows;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PBegin;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionView;
import org.apache.beam.sdk.values.PDone;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.joda.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class AvroTest {
  private static final Payment PAYMENT =
      new Payment(
          new UUID(1, 2),
          Instant.ofEpochSecond(1_700_000_000, 123_456_000),
          new BigDecimal("12.30"),
          LocalDate.of(2024, 2, 29));
  private static final Schema SCHEMA = Payment.getClassSchema();

  private final Topics topics = Topics.shared();
  private final String input = topics.create("in", 2);
  @RegisterExtension final Job job = new Job();

  @Test
  void logicalTypesKeepTheirJavaTypesThroughShufflesStateAndViews() throws IOException {
    Schema older =
        Schema.createRecord(
            "Payment",
            null,
            SCHEMA.getNamespace(),
            false,
            SCHEMA.getFields().stream()
                .limit(3)
                .map(f -> new Schema.Field(f, f.schema()))
                .toList());
    GenericRecord old =
        new GenericRecordBuilder(older)
            .set("id", PAYMENT.getId())
            .set("at", PAYMENT.getAt())
            .set("amount", PAYMENT.getAmount())
            .build();
    topics.produce(
        new StringSerializer(),
        new AvroSerializer<>(),
        List.of(
            new ProducerRecord<>(input, 0, 1L, "k", PAYMENT),
            new ProducerRecord<>(input, 1, 1L, "k", old)));
    Map<AvroCoder<?>, String> outputs = new IdentityHashMap<>();
    Pipeline pipeline = job.pipeline("--stopAtEnd");
    for (AvroCoder<? extends GenericRecord> coder :
        List.of(
            AvroCoder.specific(Payment.class),
            AvroCoder.reflect(Payment.class),
            AvroCoder.of(new Converting(), SCHEMA))) {
      String output = topics.create("out", 2);
      outputs.put(coder, output);
      pipeline.apply("Trip " + outputs.size(), new Trip<>(input, output, coder, older.toString()));
    }

    job.finish(pipeline);

    Payment withoutDue = Payment.newBuilder(PAYMENT).clearDue().build();
    for (String output : outputs.values()) {
      List<ConsumerRecord<String, byte[]>> written =
          topics.readAll(output, new StringDeserializer(), new ByteArrayDeserializer());
      List<Payment> payments = new ArrayList<>();
      for (ConsumerRecord<String, byte[]> record : written) {
        payments.add(Payment.getDecoder().decode(record.value()));
      }
      assertThat(payments).hasSize(6).containsOnly(PAYMENT, withoutDue);
      assertThat(written)
          .extracting(ConsumerRecord::key)
          .containsExactlyInAnyOrderElementsOf(
              Stream.of("shuffle", "state", "view")
                  .flatMap(
                      way ->
                          Stream.of(" LocalDate", "")
                              .map(due -> way + " UUID Instant BigDecimal" + due))
                  .toList());
    }
  }

  @Test
  void onAvro1122TheAllowListFailsWithItsRemedyWhichWorks(@TempDir Path directory)
      throws Exception {
    topics.produce(List.of(Job.record(input, 1, 1, "a")));
    String output = topics.create("out", 1);
    String classPath =
        Path.of("target/avro-1.12.2.jar").toAbsolutePath()
            + java.io.File.pathSeparator
            + System.getProperty("java.class.path");
    String[] args = {
      topics.bootstrapServers(), input, output, job.id, directory.resolve("state").toString()
    };
    String remedy = "-Dorg.apache.avro.SERIALIZABLE_CLASSES=" + Note.class.getName();

    assertThat(ChildJvm.run(directory, classPath, List.of(), ShuffleNotes.class, args).lines())
        .anyMatch(line -> line.startsWith("outcome") && line.contains(remedy));
    assertThat(ChildJvm.run(directory, classPath, List.of(remedy), ShuffleNotes.class, args))
        .contains("outcome DONE");
    assertThat(
            topics.readAll(
                output,
                new StringDeserializer(),
                AvroDeserializer.of(AvroCoder.reflect(Note.class))))
        .extracting(record -> record.value().text)
        .containsExactly("a");
  }

  /** Sends each record through a shuffle, through state and through a view, and back to a topic. */
  private static final class Trip<T extends GenericRecord> extends PTransform<PBegin, PDone> {
    private final String input;
    private final String output;
    private final AvroCoder<T> coder;
    private final String older;

    Trip(String input, String output, AvroCoder<T> coder, String older) {
      this.input = input;
      this.output = output;
      this.coder = coder;
      this.older = older;
    }

    @Override
    public PDone expand(PBegin begin) {
      PCollection<KV<String, T>> records =
          begin
              .apply(
                  KafkaIO.<String, T>read()
                      .withBootstrapServers(SharedBroker.bootstrapServers())
                      .withTopic(input)
                      .withConsumerConfigUpdates(Map.of("auto.offset.reset", "earliest"))
                      .withKeyDeserializer(StringDeserializer.class)
                      .withValueDeserializer(
                          AvroDeserializer.of(coder)
                              .withWriterSchemas(new Schema.Parser().parse(older)))
                      .withCreateTime(Duration.ZERO)
                      .withoutMetadata())
              .apply(Window.into(FixedWindows.of(Duration.standardMinutes(1))));
      PCollectionView<Map<String, Iterable<T>>> view = records.apply(View.asMultimap());
      return records
          .apply("Keep", ParDo.of(new Keep<>(coder, view)).withSideInputs(view))
          .setCoder(records.getCoder())
          .apply(
              KafkaIO.<String, T>write()
                  .withBootstrapServers(SharedBroker.bootstrapServers())
                  .withTopic(output)
                  .withKeySerializer(StringSerializer.class)
                  .withValueSerializer(AvroSerializer.type()));
    }
  }

  /** Emits each record three times, under the way it came and the Java types of its fields. */
  private static final class Keep<T extends GenericRecord>
      extends DoFn<KV<String, T>, KV<String, T>> {
    private final PCollectionView<Map<String, Iterable<T>>> view;

    @StateId("kept")
    private final StateSpec<BagState<T>> kept;

    Keep(Coder<T> coder, PCollectionView<Map<String, Iterable<T>>> view) {
      this.kept = StateSpecs.bag(coder);
      this.view = view;
    }

    @ProcessElement
    public void keep(ProcessContext context, @StateId("kept") BagState<T> kept) {
      if (kept.isEmpty().read()) {
        context.sideInput(view).get("k").forEach(record -> context.output(typed("view", record)));
      }
      kept.add(context.element().getValue());
      context.output(typed("shuffle", context.element().getValue()));
    }

    @OnWindowExpiration
    public void release(@StateId("kept") BagState<T> kept, OutputReceiver<KV<String, T>> out) {
      kept.read().forEach(record -> out.output(typed("state", record)));
    }

    private KV<String, T> typed(String way, T record) {
      return KV.of(
          IntStream.range(0, 4)
              .mapToObj(record::get)
              .filter(Objects::nonNull)
              .map(field -> " " + field.getClass().getSimpleName())
              .collect(Collectors.joining("", way, "")),
          record);
    }
  }

  /** Generic records with conversions of the user's choice. */
  private static final class Converting extends AvroDatumFactory<GenericRecord> {
    Converting() {
      super(GenericRecord.class);
    }

    private static GenericData model() {
      GenericData model = new GenericData();
      model.addLogicalTypeConversion(new Conversions.UUIDConversion());
      model.addLogicalTypeConversion(new Conversions.DecimalConversion());
      model.addLogicalTypeConversion(new TimeConversions.TimestampMicrosConversion());
      model.addLogicalTypeConversion(new TimeConversions.DateConversion());
      return model;
    }

    @Override
    public DatumReader<GenericRecord> apply(Schema writer, Schema reader) {
      return new GenericDatumReader<>(writer, reader, model());
    }

    @Override
    public DatumWriter<GenericRecord> apply(Schema writer) {
      return new GenericDatumWriter<>(writer, model());
    }
  }
}
