package dev.millrace.internal.query;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.millrace.internal.bytes.ByteWriter;
import dev.millrace.internal.task.Untyped;
import java.io.IOException;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.coders.KvCoder;
import org.apache.beam.sdk.coders.NullableCoder;
import org.apache.beam.sdk.extensions.avro.coders.AvroCoder;
import org.apache.beam.sdk.schemas.SchemaCoder;
import org.apache.beam.sdk.util.RowJson;
import org.apache.beam.sdk.util.RowJsonUtils;
import org.joda.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Encodes a key that a person has typed. A string or a number is written as it is, and a key with
 * parts is written as JSON.
 */
public final class KeyText {
  private static final ObjectMapper JSON =
      JsonMapper.builder()
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .disable(DeserializationFeature.ACCEPT_FLOAT_AS_INT)
          .build();

  private KeyText() {}

  /**
   * Returns the bytes under which the pipeline keeps the key.
   *
   * @param text null for the null key
   * @throws IllegalArgumentException if the text is no key of that coder
   */
  public static byte[] encode(Coder<?> coder, @Nullable String text) {
    try {
      return bytes(coder, text);
    } catch (IOException | RuntimeException e) {
      throw new IllegalArgumentException(
          "%s. The keys have the coder %s. Give key=%s, or encodedKey= with its bytes in Base64."
              .formatted(
                  text == null ? "There is no key" : "That is no key of this step",
                  coder,
                  form(coder)),
          e);
    }
  }

  /** Describes how a key of this coder is written. */
  public static String form(Coder<?> coder) {
    if (coder instanceof NullableCoder<?> nullable) {
      return form(nullable.getValueCoder());
    } else if (coder instanceof KvCoder<?, ?> pair) {
      return "[%s, %s]".formatted(form(pair.getKeyCoder()), form(pair.getValueCoder()));
    } else if (coder instanceof AvroCoder<?> avro) {
      return "<%s as Avro's JSON>".formatted(avro.getSchema().getName());
    } else if (coder instanceof SchemaCoder<?> rows) {
      return "<JSON with %s>".formatted(String.join(", ", rows.getSchema().getFieldNames()));
    }
    return "<" + coder.getEncodedTypeDescriptor().getRawType().getSimpleName() + ">";
  }

  private static byte[] bytes(Coder<?> coder, @Nullable String text) throws IOException {
    if (text == null) {
      return ByteWriter.encode(coder, null);
    } else if (coder instanceof NullableCoder<?> nullable) {
      return new ByteWriter().u8(1).raw(bytes(nullable.getValueCoder(), text)).toArray();
    } else if (coder instanceof KvCoder<?, ?> pair) {
      JsonNode parts = JSON.readTree(text);
      if (!parts.isArray() || parts.size() != 2) {
        throw new IOException("A KV is an array of two.");
      }
      return new ByteWriter()
          .raw(bytes(pair.getKeyCoder(), textOf(parts.get(0))))
          .raw(bytes(pair.getValueCoder(), textOf(parts.get(1))))
          .toArray();
    } else if (coder instanceof AvroCoder<?> avro) {
      Schema schema = avro.getSchema();
      Object datum =
          new GenericDatumReader<>(schema)
              .read(null, DecoderFactory.get().jsonDecoder(schema, text));
      ByteWriter out = new ByteWriter();
      new GenericDatumWriter<>(schema)
          .write(datum, EncoderFactory.get().directBinaryEncoder(out, null));
      return out.toArray();
    }
    return ByteWriter.encode(Untyped.<Coder<Object>>cast(coder), value(coder, text));
  }

  private static @Nullable String textOf(JsonNode part) {
    if (part.isNull()) {
      return null;
    }
    return part.isValueNode() ? part.asText() : part.toString();
  }

  private static Object value(Coder<?> coder, String text) throws IOException {
    Class<?> type = coder.getEncodedTypeDescriptor().getRawType();
    if (coder instanceof SchemaCoder<?> rows) {
      ObjectMapper mapper =
          RowJsonUtils.newObjectMapperWith(RowJson.RowJsonDeserializer.forSchema(rows.getSchema()));
      return rows.getFromRowFunction().apply(RowJsonUtils.jsonToRow(mapper, text));
    } else if (type == byte[].class) {
      return text.getBytes(UTF_8);
    } else if (type == Instant.class) {
      return Instant.parse(text);
    } else if (type == Void.class) {
      throw new IOException("This step has only the null key.");
    }
    boolean hasParts = type != String.class && (text.startsWith("{") || text.startsWith("["));
    Object value =
        JSON.treeToValue(
            hasParts ? JSON.readTree(text) : TextNode.valueOf(text),
            JSON.constructType(coder.getEncodedTypeDescriptor().getType()));
    return requireNonNull(value);
  }
}
