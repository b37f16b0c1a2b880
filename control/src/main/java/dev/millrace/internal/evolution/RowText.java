package dev.millrace.internal.evolution;

import static java.util.Objects.requireNonNull;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.beam.sdk.schemas.Schema;

/**
 * Describes a Beam schema as text, by its fields' names and types in the order in which they are
 * encoded.
 */
public final class RowText {
  private RowText() {}

  public static String of(Schema schema) {
    return inEncodedOrder(schema).stream()
        .map(field -> field.getName() + " " + of(field.getType()))
        .collect(Collectors.joining(", "));
  }

  static List<Schema.Field> inEncodedOrder(Schema schema) {
    Map<String, Integer> positions = schema.getEncodingPositions();
    return schema.getFields().stream()
        .sorted(Comparator.comparing(field -> requireNonNull(positions.get(field.getName()))))
        .toList();
  }

  static String of(Schema.FieldType type) {
    String inner =
        switch (type.getTypeName()) {
          case ROW -> of(requireNonNull(type.getRowSchema()));
          case ARRAY, ITERABLE -> of(requireNonNull(type.getCollectionElementType()));
          case MAP ->
              of(requireNonNull(type.getMapKeyType()))
                  + ", "
                  + of(requireNonNull(type.getMapValueType()));
          case LOGICAL_TYPE -> of(requireNonNull(type.getLogicalType()));
          default -> "";
        };
    return type.getTypeName()
        + (inner.isEmpty() ? "" : "<" + inner + ">")
        + (type.getNullable() ? "?" : "");
  }

  /** The argument of an enumeration says which number each name has. */
  private static String of(Schema.LogicalType<?, ?> type) {
    Object argument = type.getArgument();
    String shown = "";
    if (argument instanceof Map<?, ?> map) {
      shown = " " + map.entrySet().stream().map(String::valueOf).sorted().toList();
    } else if (argument instanceof Number) {
      shown = " " + argument;
    }
    return type.getIdentifier() + shown + " as " + of(type.getBaseType());
  }
}
