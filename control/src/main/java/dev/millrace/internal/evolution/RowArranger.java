package dev.millrace.internal.evolution;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.beam.sdk.schemas.Schema;
import org.apache.beam.sdk.schemas.Schema.Field;
import org.apache.beam.sdk.schemas.Schema.FieldType;
import org.jspecify.annotations.Nullable;

/**
 * Gives a Beam schema the encoding positions with which it reads the rows of an earlier one, which
 * is known only by its {@link RowText}. The earlier fields keep their positions, and new ones
 * follow them. A stored row starts with its count of fields, and Beam reads the missing ones as
 * null.
 */
public final class RowArranger {
  private static final String TYPE_NAME =
      Arrays.stream(Schema.TypeName.values())
          .map(Enum::name)
          .collect(Collectors.joining("|", "(?:", ")(?=[<?,>\\]]|$)"));
  private static final Pattern TYPE = Pattern.compile(TYPE_NAME);
  private static final Pattern FIELD =
      Pattern.compile("(.*?) (?=" + TYPE_NAME + ")", Pattern.DOTALL);

  /** Says why a schema cannot read the earlier rows, in words that name the field. */
  public static final class Misfit extends RuntimeException {
    Misfit(String message) {
      super(message);
    }
  }

  /**
   * Holds a schema that has the reader's fields, in the reader's order.
   *
   * @param earlier the text of the rows that it was arranged for
   */
  public record Arranged(Schema schema, String earlier) {}

  private final String text;
  private int at;

  private RowArranger(String text) {
    this.text = text;
  }

  /**
   * Arranges the reader for the rows that the text starts with. Their fields end at a closing
   * bracket, or with the text.
   *
   * @throws Misfit if the reader cannot read them
   */
  public static Arranged arrange(String text, Schema reader) {
    String own = RowText.of(reader);
    if ((text + "]").startsWith(own + "]")) {
      return new Arranged(reader, own);
    }
    RowArranger arranger = new RowArranger(text);
    Schema schema = arranger.row(reader, "", text.isEmpty() || text.startsWith("]"));
    return new Arranged(schema, text.substring(0, arranger.at));
  }

  private Schema row(Schema reader, String path, boolean wasEmpty) {
    Map<String, Integer> positions = new HashMap<>();
    Map<String, FieldType> types = new HashMap<>();
    for (boolean more = !wasEmpty; more; more = skip(", ")) {
      Matcher field = FIELD.matcher(text).region(at, text.length());
      if (!field.lookingAt()) {
        throw new Misfit("its stored description cannot be read");
      }
      String name = field.group(1);
      if (!reader.hasField(name)) {
        throw new Misfit("the field '" + path + name + "' is gone");
      }
      at = field.end();
      positions.put(name, positions.size());
      types.put(name, type(reader.getField(name).getType(), path + name, true));
    }
    for (Field field : RowText.inEncodedOrder(reader)) {
      if (positions.putIfAbsent(field.getName(), positions.size()) == null
          && !field.getType().getNullable()) {
        throw new Misfit("the new field '" + path + field.getName() + "' is not nullable");
      }
    }
    Schema.Builder builder = Schema.builder().setOptions(reader.getOptions());
    for (Field field : reader.getFields()) {
      builder.addField(field.withType(types.getOrDefault(field.getName(), field.getType())));
    }
    Schema arranged = builder.build();
    arranged.setEncodingPositions(positions);
    // Beam keeps one generated coder for each id.
    arranged.setUUID(UUID.randomUUID());
    return arranged;
  }

  /** Only a row's own fields have a bit for null. Elsewhere a nullable type has other bytes. */
  @SuppressWarnings("deprecation") // Beam still compares the metadata of types.
  private FieldType type(FieldType reader, String path, boolean isField) {
    Matcher name = TYPE.matcher(text).region(at, text.length());
    if (!name.lookingAt() || !name.group().equals(reader.getTypeName().name())) {
      String was = name.lookingAt() ? name.group() : "something else";
      throw new Misfit(
          "the field '%s' had %s and now has %s".formatted(path, was, reader.getTypeName()));
    }
    FieldType arranged = inner(reader, path);
    boolean wasNullable = skip("?");
    if (wasNullable && !reader.getNullable()) {
      throw new Misfit("the field '" + path + "' no longer takes null");
    } else if (!wasNullable && reader.getNullable() && !isField) {
      throw new Misfit("the entries of the field '" + path + "' have become nullable");
    }
    return arranged.withNullable(reader.getNullable()).withMetadata(reader.getAllMetadata());
  }

  private FieldType inner(FieldType reader, String path) {
    if (!reader.getTypeName().isCompositeType()
        && !reader.getTypeName().isCollectionType()
        && !reader.getTypeName().isMapType()) {
      expect(RowText.of(reader.withNullable(false)), path);
      return reader;
    }
    expect(reader.getTypeName().name(), path);
    boolean empty = !skip("<");
    FieldType arranged =
        switch (reader.getTypeName()) {
          case ARRAY -> FieldType.array(entry(reader.getCollectionElementType(), path));
          case ITERABLE -> FieldType.iterable(entry(reader.getCollectionElementType(), path));
          case MAP -> {
            FieldType keys = entry(reader.getMapKeyType(), path);
            expect(", ", path);
            yield FieldType.map(keys, entry(reader.getMapValueType(), path));
          }
          default -> FieldType.row(row(requireNonNull(reader.getRowSchema()), path + ".", empty));
        };
    expect(empty ? "" : ">", path);
    return arranged;
  }

  private FieldType entry(@Nullable FieldType reader, String path) {
    return type(requireNonNull(reader), path, false);
  }

  private void expect(String word, String path) {
    if (!skip(word)) {
      throw new Misfit("the field '" + path + "' has another type");
    }
  }

  private boolean skip(String word) {
    boolean found = text.startsWith(word, at);
    at += found ? word.length() : 0;
    return found;
  }
}
