package org.apache.beam.sdk.extensions.sql.meta.provider.kafka;

import dev.millrace.internal.sql.KafkaTable;
import java.util.List;
import java.util.Map;
import org.apache.beam.sdk.io.kafka.TimestampPolicyFactory;
import org.apache.beam.sdk.schemas.Schema;
import org.apache.kafka.common.TopicPartition;

/**
 * Stands ahead of Beam's class of this name on the class path, so that Beam's Kafka tables are
 * built on {@link KafkaTable}. Beam SQL allows no second provider of {@code TYPE kafka}, and its
 * own class calls a method that Kafka 4 has dropped. The constructors are those that Beam's tables
 * call.
 */
public abstract class BeamKafkaTable extends KafkaTable {
  public BeamKafkaTable(Schema schema, String servers, List<String> topics) {
    this(schema, servers, topics, TimestampPolicyFactory.withLogAppendTime());
  }

  public BeamKafkaTable(
      Schema schema, String servers, List<String> topics, TimestampPolicyFactory<?, ?> timestamps) {
    super(schema, servers, topics, List.of(), timestamps);
  }

  public BeamKafkaTable(Schema schema, List<TopicPartition> partitions, String servers) {
    this(schema, partitions, servers, TimestampPolicyFactory.withLogAppendTime());
  }

  public BeamKafkaTable(
      Schema schema,
      List<TopicPartition> partitions,
      String servers,
      TimestampPolicyFactory<?, ?> timestamps) {
    super(schema, servers, List.of(), partitions, timestamps);
  }

  public BeamKafkaTable updateConsumerProperties(Map<String, Object> settings) {
    setSettings(settings);
    return this;
  }

  @Override
  protected final boolean hasRowForTombstone() {
    return Schemas.isNestedSchema(getSchema())
        && getSchema().getField(Schemas.PAYLOAD_FIELD).getType().getNullable();
  }

  @Override
  protected final boolean isCsv() {
    return this instanceof BeamKafkaCSVTable;
  }
}
