package dev.millrace.upgrade;

import java.util.Objects;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.beam.sdk.coders.KvCoder;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.extensions.avro.coders.AvroCoder;
import org.apache.beam.sdk.state.StateSpec;
import org.apache.beam.sdk.state.StateSpecs;
import org.apache.beam.sdk.state.ValueState;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.MapValues;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.TypeDescriptor;

/** An Avro record in three versions, and steps that work with any of them. */
final class Amounts {
  static final Schema FIRST = amount().endRecord();
  static final Schema GROWN =
      amount().name("unit").type().stringType().stringDefault("old").endRecord();
  static final Schema INCOMPATIBLE = amount().requiredString("unit").endRecord();

  private Amounts() {}

  private static SchemaBuilder.FieldAssembler<Schema> amount() {
    return SchemaBuilder.record("Amount").fields().requiredLong("value");
  }

  /** What is made under a schema with a unit has the unit "new". */
  static GenericRecord of(Schema schema, long value) {
    GenericRecordBuilder record = new GenericRecordBuilder(schema).set("value", value);
    return (schema.getField("unit") == null ? record : record.set("unit", "new")).build();
  }

  static String text(GenericRecord amount) {
    return amount.get("value") + (amount.hasField("unit") ? " " + amount.get("unit") : "");
  }

  static PCollection<KV<String, GenericRecord>> parse(
      PCollection<KV<String, String>> lines, String name, Schema schema) {
    return lines
        .apply(
            name,
            MapValues.into(TypeDescriptor.of(GenericRecord.class))
                .via((String value) -> of(schema, Long.parseLong(value))))
        .setCoder(KvCoder.of(StringUtf8Coder.of(), AvroCoder.of(schema)));
  }

  /** Gives out {@code KEY: TOTAL + AMOUNT} for each amount, with the total before it. */
  static final class RunningSum extends DoFn<KV<String, GenericRecord>, String> {
    private final Schema schema;
    private final long failsOn;

    @StateId("total")
    private final StateSpec<ValueState<GenericRecord>> total;

    RunningSum(Schema schema, long failsOn) {
      this.schema = schema;
      this.failsOn = failsOn;
      this.total = StateSpecs.value(AvroCoder.of(schema));
    }

    @ProcessElement
    public void add(
        @Element KV<String, GenericRecord> element,
        @StateId("total") ValueState<GenericRecord> total,
        OutputReceiver<String> out) {
      long amount = (Long) element.getValue().get("value");
      if (amount == failsOn) {
        throw new ArithmeticException("a bug that the next version mends");
      }
      GenericRecord before = Objects.requireNonNullElse(total.read(), of(schema, 0));
      total.write(of(schema, (Long) before.get("value") + amount));
      out.output(element.getKey() + ": " + text(before) + " + " + text(element.getValue()));
    }
  }
}
