package dev.millrace.internal.sql;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.apache.beam.sdk.schemas.Schema;
import org.apache.beam.sdk.transforms.MapElements;
import org.apache.beam.sdk.transforms.SerializableFunction;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.Row;
import org.apache.beam.sdk.values.TypeDescriptors;
import org.jspecify.annotations.Nullable;

/** Brings the rows of an {@code INSERT} into the form that Beam's encoders can take. */
final class WrittenRows {
  private WrittenRows() {}

  /** The planner puts the fields of each {@code ROW} column in its place, which this undoes. */
  static PCollection<Row> nested(PCollection<Row> rows, Schema table) {
    return hasRowField(table) && !hasRowField(rows.getSchema())
        ? map("nest", rows, table, row -> nest(row.getValues().iterator(), table))
        : rows;
  }

  private static boolean hasRowField(Schema schema) {
    return schema.getFields().stream().anyMatch(field -> field.getType().getRowSchema() != null);
  }

  private static Row nest(Iterator<@Nullable Object> flat, Schema schema) {
    List<@Nullable Object> values = new ArrayList<>();
    for (Schema.Field field : schema.getFields()) {
      Schema inner = field.getType().getRowSchema();
      values.add(inner == null ? flat.next() : nest(flat, inner));
    }
    return Row.withSchema(schema).attachValues(values);
  }

  static PCollection<Row> map(
      String name, PCollection<Row> rows, Schema schema, SerializableFunction<Row, Row> function) {
    return rows.apply(name, MapElements.into(TypeDescriptors.rows()).via(function))
        .setRowSchema(schema);
  }
}
