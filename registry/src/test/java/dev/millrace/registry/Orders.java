package dev.millrace.registry;

import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;

/** Versions of one schema, and records of them. */
final class Orders {
  static final Schema V1 = fields("Order").requiredInt("cents").endRecord();
  static final Schema V2 =
      fields("Order")
          .name("note")
          .type()
          .stringType()
          .stringDefault("none")
          .requiredLong("cents")
          .endRecord();
  static final Schema INCOMPATIBLE = fields("Order").requiredString("cents").endRecord();
  static final Schema REFUND = fields("Refund").requiredInt("cents").endRecord();

  private Orders() {}

  private static SchemaBuilder.FieldAssembler<Schema> fields(String name) {
    return SchemaBuilder.record(name).namespace("shop").fields().requiredString("customer");
  }

  static GenericRecord of(Schema schema, String customer, Object cents) {
    return new GenericRecordBuilder(schema).set("customer", customer).set("cents", cents).build();
  }
}
