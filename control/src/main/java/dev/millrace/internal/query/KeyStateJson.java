package dev.millrace.internal.query;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.fasterxml.jackson.databind.ser.std.ToStringSerializer;
import dev.millrace.query.KeyState;
import java.io.IOException;
import java.time.temporal.Temporal;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;
import org.apache.avro.generic.IndexedRecord;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.transforms.windowing.GlobalWindow;
import org.apache.beam.sdk.transforms.windowing.IntervalWindow;
import org.apache.beam.sdk.values.Row;
import org.joda.time.ReadableInstant;
import org.jspecify.annotations.Nullable;

/** Writes a key's state as JSON, whatever the types of the user's values. */
public final class KeyStateJson {
  private static final ObjectMapper JSON =
      JsonMapper.builder()
          .visibility(PropertyAccessor.FIELD, JsonAutoDetect.Visibility.ANY)
          .addModule(
              new SimpleModule()
                  .addSerializer(ReadableInstant.class, ToStringSerializer.instance)
                  .addSerializer(Temporal.class, ToStringSerializer.instance)
                  .addSerializer(CharSequence.class, ToStringSerializer.instance)
                  .addSerializer(Row.class, as(KeyStateJson::fields))
                  .addSerializer(IndexedRecord.class, as(KeyStateJson::fields)))
          .build();

  private KeyStateJson() {}

  /** Returns the body of an answer over HTTP. */
  public static byte[] of(String step, KeyState state) throws IOException {
    ObjectNode body = JSON.createObjectNode().put("version", 1).put("step", step);
    addValues(body.putArray("windows"), state.windows());
    ObjectNode cells = body.putObject("cells");
    state.cellIds().forEach(id -> addValues(cells.putArray(id), state.cell(id)));
    ArrayNode timers = body.putArray("timers");
    for (KeyState.Timer timer : state.timers()) {
      add(timers, timer.window())
          .put("id", timer.id())
          .put("family", timer.family())
          .put("domain", timer.domain().name())
          .put("time", timer.time().toString())
          .put("outputTime", timer.outputTime().toString());
    }
    return JSON.writeValueAsBytes(body.put("truncated", state.isTruncated()));
  }

  private static void addValues(ArrayNode array, Map<BoundedWindow, Object> values) {
    values.forEach((window, value) -> add(array, window).set("value", tree(value)));
  }

  private static ObjectNode add(ArrayNode array, BoundedWindow window) {
    ObjectNode entry = array.addObject();
    if (window instanceof IntervalWindow interval) {
      entry
          .putObject("window")
          .put("start", interval.start().toString())
          .put("end", interval.end().toString());
      return entry;
    }
    return entry.put("window", window instanceof GlobalWindow ? "global" : window.toString());
  }

  private static JsonNode tree(@Nullable Object value) {
    try {
      return JSON.valueToTree(value);
    } catch (IllegalArgumentException e) {
      // Beam can store any class, and JSON has a form only for some.
      return TextNode.valueOf(String.valueOf(value));
    }
  }

  private static Map<String, Object> fields(Row row) {
    Map<String, Object> fields = new LinkedHashMap<>();
    row.getSchema().getFieldNames().forEach(name -> fields.put(name, row.getValue(name)));
    return fields;
  }

  private static Map<String, Object> fields(IndexedRecord record) {
    Map<String, Object> fields = new LinkedHashMap<>();
    record
        .getSchema()
        .getFields()
        .forEach(field -> fields.put(field.name(), record.get(field.pos())));
    return fields;
  }

  private static <T> JsonSerializer<T> as(Function<T, Object> form) {
    return new JsonSerializer<>() {
      @Override
      public void serialize(T value, JsonGenerator out, SerializerProvider provider)
          throws IOException {
        provider.defaultSerializeValue(form.apply(value), out);
      }
    };
  }
}
