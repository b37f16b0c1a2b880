package dev.millrace.internal.registry;

import org.apache.avro.Schema;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.SerializationException;

/** These are the ways to name the subject of a written record. */
enum SubjectStrategy {
  TOPIC("TopicNameStrategy"),
  RECORD("RecordNameStrategy"),
  TOPIC_RECORD("TopicRecordNameStrategy");

  private static final String CONFLUENT_PACKAGE = "io.confluent.kafka.serializers.subject.";

  private final String className;

  SubjectStrategy(String className) {
    this.className = className;
  }

  /** Takes the name of one of Confluent's classes, with or without its package. */
  static SubjectStrategy named(String setting, String value) {
    for (SubjectStrategy strategy : values()) {
      if (value.equals(strategy.className)
          || value.equals(CONFLUENT_PACKAGE + strategy.className)) {
        return strategy;
      }
    }
    throw new ConfigException(
        setting, value, "Use TopicNameStrategy, RecordNameStrategy or TopicRecordNameStrategy.");
  }

  String subject(String topic, boolean isKey, Schema schema) {
    if (this != TOPIC && schema.getType() != Schema.Type.RECORD) {
      throw new SerializationException(
          "%s needs an Avro record, but this is of type %s".formatted(className, schema.getName()));
    }
    return switch (this) {
      case TOPIC -> topic + (isKey ? "-key" : "-value");
      case RECORD -> schema.getFullName();
      case TOPIC_RECORD -> topic + "-" + schema.getFullName();
    };
  }
}
