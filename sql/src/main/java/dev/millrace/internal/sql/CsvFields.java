package dev.millrace.internal.sql;

import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.apache.beam.sdk.schemas.Schema;
import org.apache.beam.sdk.schemas.logicaltypes.PassThroughLogicalType;
import org.apache.beam.sdk.schemas.logicaltypes.SqlTypes;
import org.apache.beam.sdk.transforms.SerializableFunction;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.Row;
import org.joda.time.DateTime;
import org.jspecify.annotations.Nullable;

/**
 * Turns the columns of a CSV table into text and back. Beam's own conversions fail on nulls and on
 * several types, so Beam is left only to split, join and quote fields of text.
 */
final class CsvFields {
  private final Schema columns;
  private final List<SerializableFunction<String, Object>> parsers = new ArrayList<>();

  /** Refuses a column that has no form as text. */
  CsvFields(Schema columns, List<String> topics) {
    this.columns = columns;
    for (Schema.Field column : columns.getFields()) {
      SerializableFunction<String, Object> parser = parser(column.getType());
      if (parser == null) {
        Schema.TypeName type = column.getType().getTypeName();
        throw new IllegalArgumentException(
            ("The table of %s is in CSV, which has no form for its column %s of type %s."
                    + " Give the table the \"format\" %s.")
                .formatted(
                    topics,
                    column.getName(),
                    type == Schema.TypeName.BYTES ? "VARBINARY" : type,
                    type == Schema.TypeName.BYTES ? "avro" : "json or avro"));
      }
      parsers.add(parser);
    }
  }

  Schema textSchema() {
    return columns.getFieldNames().stream()
        .map(name -> Schema.Field.of(name, Schema.FieldType.STRING))
        .collect(Schema.toSchema());
  }

  PCollection<Row> toText(PCollection<Row> rows) {
    Schema text = textSchema();
    return WrittenRows.map(
        "text",
        rows,
        text,
        row -> row.getValues().stream().map(CsvFields::text).collect(Row.toRow(text)));
  }

  PCollection<Row> fromText(PCollection<Row> rows) {
    Schema schema = columns;
    List<SerializableFunction<String, Object>> all = parsers;
    return WrittenRows.map(
        "typed",
        rows,
        schema,
        row -> {
          List<@Nullable Object> values = new ArrayList<>(all.size());
          for (int i = 0; i < all.size(); i++) {
            values.add(value(schema.getField(i), all.get(i), row.getString(i)));
          }
          return Row.withSchema(schema).addValues(values).build();
        });
  }

  private static String text(@Nullable Object value) {
    // These two would leave out seconds that are zero.
    if (value instanceof LocalTime time) {
      return DateTimeFormatter.ISO_LOCAL_TIME.format(time);
    } else if (value instanceof LocalDateTime time) {
      return DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(time);
    }
    return Objects.toString(value, "");
  }

  private static @Nullable Object value(
      Schema.Field column, SerializableFunction<String, Object> parser, String field) {
    String text = plain(column.getType()) == Schema.TypeName.STRING ? field : field.strip();
    if (text.isEmpty() && column.getType().getNullable()) {
      return null;
    }
    try {
      return parser.apply(text);
    } catch (RuntimeException e) {
      throw new IllegalArgumentException(
          "Column %s of a CSV record %s."
              .formatted(
                  column.getName(),
                  text.isEmpty() ? "is empty, but NOT NULL" : "has no value of its type"),
          e);
    }
  }

  /** Looks through a logical type that only limits its base, as a string of fixed length does. */
  private static Schema.TypeName plain(Schema.FieldType type) {
    return type.getLogicalType() instanceof PassThroughLogicalType<?> limited
        ? limited.getBaseType().getTypeName()
        : type.getTypeName();
  }

  private static @Nullable SerializableFunction<String, Object> parser(Schema.FieldType type) {
    if (type.isLogicalType(SqlTypes.DATE.getIdentifier())) {
      return LocalDate::parse;
    } else if (type.isLogicalType(SqlTypes.TIME.getIdentifier())) {
      return LocalTime::parse;
    } else if (type.isLogicalType(SqlTypes.DATETIME.getIdentifier())) {
      return LocalDateTime::parse;
    }
    return switch (plain(type)) {
      case STRING -> text -> text;
      case BOOLEAN -> CsvFields::truth;
      case BYTE -> Byte::valueOf;
      case INT16 -> Short::valueOf;
      case INT32 -> Integer::valueOf;
      case INT64 -> Long::valueOf;
      case FLOAT -> Float::valueOf;
      case DOUBLE -> Double::valueOf;
      case DECIMAL -> BigDecimal::new;
      case DATETIME -> text -> new DateTime(text).toInstant();
      case BYTES, ARRAY, ITERABLE, MAP, ROW, LOGICAL_TYPE -> null;
    };
  }

  private static boolean truth(String text) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "true" -> true;
      case "false" -> false;
      default -> throw new IllegalArgumentException("A BOOLEAN is true or false.");
    };
  }
}
