package dev.millrace.internal.evolution;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.coders.RowCoder;
import org.apache.beam.sdk.schemas.Schema;
import org.apache.beam.sdk.schemas.SchemaCoder;
import org.jspecify.annotations.Nullable;

/** Makes the coders of Beam schemas write their fields in the order that the application stores. */
public final class RowCoders {
  /** With this option a row has no count of its fields, so none can be added. */
  private static final String STATIC_ENCODING = "beam:option:row:static_encoding";

  /** Equal schemas can differ in their encoding positions, which the text shows. */
  private record Reader(Schema schema, String text) {}

  private final Map<String, String> layouts;

  /** Beam generates a class for each arranged schema, and never lets go of it. */
  private final Map<Reader, Schema> arranged = new ConcurrentHashMap<>();

  /** The map gives the stored text for the text of each schema that is stored in another order. */
  RowCoders(Map<String, String> layouts) {
    this.layouts = layouts;
  }

  /** Returns whether the coder's schema may change. A user's subclass may write anything. */
  public static boolean evolves(Coder<?> coder) {
    return (coder.getClass() == RowCoder.class || coder.getClass() == SchemaCoder.class)
        && !isStatic(Schema.FieldType.row(((SchemaCoder<?>) coder).getSchema()));
  }

  private static boolean isStatic(Schema.@Nullable FieldType type) {
    if (type == null) {
      return false;
    }
    Schema row = type.getRowSchema();
    return row == null
        ? Stream.of(type.getCollectionElementType(), type.getMapKeyType(), type.getMapValueType())
            .anyMatch(RowCoders::isStatic)
        : row.getOptions().hasOption(STATIC_ENCODING)
            || row.getFields().stream().anyMatch(field -> isStatic(field.getType()));
  }

  /** Returns the coder itself, or a copy in which the coders of such schemas are replaced. */
  Coder<?> swap(Coder<?> outer) {
    return layouts.isEmpty()
        ? outer
        : CoderGraph.replace(outer, this::isArranged, coder -> arrange((SchemaCoder<?>) coder))
            .orElse(outer);
  }

  private boolean isArranged(Coder<?> coder) {
    return evolves(coder) && layouts.containsKey(RowText.of(((SchemaCoder<?>) coder).getSchema()));
  }

  private <T> Coder<?> arrange(SchemaCoder<T> coder) {
    Schema schema =
        arranged.computeIfAbsent(
            new Reader(coder.getSchema(), RowText.of(coder.getSchema())),
            reader ->
                RowArranger.arrange(layouts.getOrDefault(reader.text, reader.text), reader.schema)
                    .schema());
    return coder instanceof RowCoder
        ? RowCoder.of(schema)
        : SchemaCoder.of(
            schema,
            coder.getEncodedTypeDescriptor(),
            coder.getToRowFunction(),
            coder.getFromRowFunction());
  }
}
