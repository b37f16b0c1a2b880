package dev.millrace.internal.sql;

import dev.millrace.MillraceOptions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.coders.ByteArrayCoder;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.coders.NullableCoder;
import org.apache.beam.sdk.extensions.sql.impl.BeamTableStatistics;
import org.apache.beam.sdk.extensions.sql.meta.SchemaBaseBeamTable;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.io.kafka.KafkaRecord;
import org.apache.beam.sdk.io.kafka.ProducerRecordCoder;
import org.apache.beam.sdk.io.kafka.TimestampPolicyFactory;
import org.apache.beam.sdk.metrics.Counter;
import org.apache.beam.sdk.metrics.Metrics;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.schemas.Schema;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.values.PBegin;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.POutput;
import org.apache.beam.sdk.values.Row;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads and writes a table of {@code TYPE kafka} with stock KafkaIO, so both are native. Beam's
 * subclasses turn records into rows and back, and the names of the methods are the ones they use.
 */
public abstract class KafkaTable extends SchemaBaseBeamTable {
  private final Schema columns;
  private final String servers;
  private final List<String> topics;
  private final List<TopicPartition> partitions;
  private final TimestampPolicyFactory<byte[], byte[]> timestamps;
  private Map<String, Object> settings = Map.of();

  @SuppressWarnings("unchecked") // Beam passes the factory as a raw type.
  protected KafkaTable(
      Schema schema,
      String servers,
      List<String> topics,
      List<TopicPartition> partitions,
      TimestampPolicyFactory<?, ?> timestamps) {
    super(schema);
    this.columns = schema;
    this.servers = servers;
    this.topics = List.copyOf(topics);
    this.partitions = List.copyOf(partitions);
    this.timestamps = (TimestampPolicyFactory<byte[], byte[]>) timestamps;
  }

  protected abstract PTransform<PCollection<KafkaRecord<byte[], byte[]>>, PCollection<Row>>
      getPTransformForInput();

  protected abstract PTransform<PCollection<Row>, PCollection<ProducerRecord<byte[], byte[]>>>
      getPTransformForOutput();

  protected abstract boolean hasRowForTombstone();

  protected abstract boolean isCsv();

  protected final void setSettings(Map<String, Object> given) {
    given.forEach(
        (name, value) -> {
          if (value == null) {
            throw new IllegalArgumentException(
                "The table of %s needs the value of \"properties.%s\" as a string, in quotes."
                    .formatted(topics, name));
          }
        });
    settings = Map.copyOf(given);
  }

  @Override
  public Schema getSchema() {
    return columns;
  }

  public String getBootstrapServers() {
    return servers;
  }

  public List<String> getTopics() {
    return topics;
  }

  public Map<String, Object> getConfigUpdates() {
    return settings;
  }

  public TimestampPolicyFactory<byte[], byte[]> getTimestampPolicyFactory() {
    return timestamps;
  }

  @Override
  public PCollection.IsBounded isBounded() {
    return PCollection.IsBounded.UNBOUNDED;
  }

  /** Every instance and every start must get the same plan, so the topic's traffic has no say. */
  @Override
  public BeamTableStatistics getTableStatistics(PipelineOptions options) {
    return BeamTableStatistics.UNBOUNDED_UNKNOWN;
  }

  protected KafkaIO.Read<byte[], byte[]> createKafkaRead() {
    if (topics.isEmpty() && partitions.isEmpty()) {
      throw new IllegalArgumentException(
          "A table of TYPE kafka names no topic. Give it LOCATION 'SERVERS/TOPIC'.");
    }
    KafkaIO.Read<byte[], byte[]> read =
        KafkaIO.readBytes()
            .withBootstrapServers(servers)
            .withConsumerConfigUpdates(settings)
            .withTimestampPolicyFactory(timestamps);
    return topics.isEmpty() ? read.withTopicPartitions(partitions) : read.withTopics(topics);
  }

  @Override
  public PCollection<Row> buildIOReader(PBegin begin) {
    KafkaIO.Read<byte[], byte[]> read = createKafkaRead();
    PCollection<KafkaRecord<byte[], byte[]>> records =
        begin.apply(
            "read",
            servers.isEmpty() ? read.withBootstrapServers(runners(begin.getPipeline())) : read);
    PCollection<KafkaRecord<byte[], byte[]>> kept =
        records
            .apply("records", ParDo.of(new Records(hasRowForTombstone())))
            .setCoder(records.getCoder());
    if (!isCsv()) {
      return kept.apply("in_format", getPTransformForInput()).setRowSchema(columns);
    }
    CsvFields fields = new CsvFields(columns, topics);
    // Beam's CSV decoder takes its types from this field, while the planner calls getSchema().
    schema = fields.textSchema();
    return fields.fromText(kept.apply("in_format", getPTransformForInput()).setRowSchema(schema));
  }

  @Override
  public POutput buildIOWriter(PCollection<Row> rows) {
    if (topics.size() != 1) {
      throw new IllegalArgumentException(
          "A table that is written needs exactly one topic, but this one has " + topics + ".");
    }
    Map<String, Object> producer = new HashMap<>(settings);
    // A name that neither client defines belongs to a config provider or another plug-in.
    producer
        .keySet()
        .removeIf(
            name ->
                ConsumerConfig.configNames().contains(name)
                    && !ProducerConfig.configNames().contains(name));
    // Both clients have this setting, and in a table it names a consumer's classes.
    producer.remove(ProducerConfig.INTERCEPTOR_CLASSES_CONFIG);
    Coder<byte[]> bytes = NullableCoder.of(ByteArrayCoder.of());
    return (isCsv()
            ? new CsvFields(columns, topics).toText(rows)
            : WrittenRows.nested(rows, columns))
        .apply("out_reformat", getPTransformForOutput())
        .setCoder(ProducerRecordCoder.of(bytes, bytes))
        .apply(
            "persistent",
            KafkaIO.<byte[], byte[]>writeRecords()
                .withBootstrapServers(servers.isEmpty() ? runners(rows.getPipeline()) : servers)
                .withTopic(topics.get(0))
                .withProducerConfigUpdates(producer)
                .withKeySerializer(ByteArraySerializer.class)
                .withValueSerializer(ByteArraySerializer.class));
  }

  /** Returns the runner's servers, for a table that names none. */
  private String runners(Pipeline pipeline) {
    String given = pipeline.getOptions().as(MillraceOptions.class).getBootstrapServers();
    if (given == null) {
      throw new IllegalArgumentException(
          "The table of %s names no servers. Give --bootstrapServers, or LOCATION 'SERVERS/TOPIC'."
              .formatted(topics));
    }
    return given;
  }

  /** Leaves tombstones out, and says which record a step fails on, as Beam's decoders do not. */
  private static final class Records
      extends DoFn<KafkaRecord<byte[], byte[]>, KafkaRecord<byte[], byte[]>> {
    private static final Logger LOG = LoggerFactory.getLogger(KafkaTable.class);

    private final Counter dropped = Metrics.counter("millrace", "droppedDueToNullValue");
    private final boolean keepsTombstones;

    Records(boolean keepsTombstones) {
      this.keepsTombstones = keepsTombstones;
    }

    @ProcessElement
    public void process(ProcessContext context) {
      KafkaRecord<byte[], byte[]> record = context.element();
      if (record.getKV().getValue() == null && !keepsTombstones) {
        dropped.inc();
        return;
      }
      try {
        context.output(record);
      } catch (RuntimeException e) {
        LOG.error(
            "A step has failed on a table's record. If the record is at fault, start again with"
                + " --skipRecords={}:{}:{}",
            record.getTopic(),
            record.getPartition(),
            record.getOffset());
        throw e;
      }
    }
  }
}
