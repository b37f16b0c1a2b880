package dev.millrace.internal.upgrade;

import static dev.millrace.internal.upgrade.Versions.keep;
import static dev.millrace.internal.upgrade.Versions.read;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.bytes.ByteReader;
import dev.millrace.internal.bytes.ByteWriter;
import dev.millrace.internal.evolution.EvolvingCoders;
import dev.millrace.internal.plan.Step;
import dev.millrace.internal.shape.RowLayouts;
import dev.millrace.internal.shuffle.RunCoding;
import dev.millrace.internal.shuffle.RunReader;
import dev.millrace.internal.shuffle.RunWriter;
import dev.millrace.internal.state.ValueCoders;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.coders.CoderException;
import org.apache.beam.sdk.coders.KvCoder;
import org.apache.beam.sdk.coders.ListCoder;
import org.apache.beam.sdk.coders.RowCoder;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.coders.VarLongCoder;
import org.apache.beam.sdk.schemas.Schema;
import org.apache.beam.sdk.schemas.Schema.Field;
import org.apache.beam.sdk.schemas.Schema.FieldType;
import org.apache.beam.sdk.schemas.SchemaRegistry;
import org.apache.beam.sdk.schemas.logicaltypes.EnumerationType;
import org.apache.beam.sdk.transforms.Count;
import org.apache.beam.sdk.transforms.MapElements;
import org.apache.beam.sdk.transforms.MapValues;
import org.apache.beam.sdk.transforms.Redistribute;
import org.apache.beam.sdk.transforms.errorhandling.BadRecord.Failure;
import org.apache.beam.sdk.transforms.windowing.FixedWindows;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.util.CoderUtils;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.Row;
import org.apache.beam.sdk.values.TypeDescriptors;
import org.apache.beam.sdk.values.WindowedValues;
import org.joda.time.Duration;
import org.junit.jupiter.api.Test;

class BeamSchemasTest {
  private static final Field A = Field.of("a", FieldType.STRING);
  private static final Field B = Field.of("b", FieldType.INT64);
  private static final Field C = Field.nullable("c", FieldType.STRING);
  private static final Field D = Field.nullable("d, or [else]", FieldType.INT64);

  private final Versions versions = new Versions();

  /** Returns a pipeline with a step for each schema, which keeps a list of such rows. */
  private static Consumer<Pipeline> keeping(Schema... schemas) {
    return pipeline -> {
      var input = read(pipeline);
      for (int i = 0; i < schemas.length; i++) {
        input.apply("Keep" + (char) ('A' + i), keep(ListCoder.of(RowCoder.of(schemas[i]))));
      }
    };
  }

  private static Coder<List<Row>> stored(UpgradePlan upgrade, Schema schema) {
    return coders(upgrade).stored(ListCoder.of(RowCoder.of(schema)));
  }

  private static ValueCoders coders(UpgradePlan upgrade) {
    return EvolvingCoders.of(List.of(), RowLayouts.of(upgrade.plan(), upgrade.shape()).changed());
  }

  private static Row rowOf(Schema schema, Object... values) {
    return Row.withSchema(schema).addValues(values).build();
  }

  @Property(tries = 8, seed = "1")
  void everyVersionReadsWhatAllEarlierOnesWrote(@ForAll long seed) throws CoderException {
    Random random = new Random(seed);
    Schema inner = Schema.of(A, B);
    Schema schema =
        Schema.of(
            D,
            Field.of("side", FieldType.logicalType(EnumerationType.create("BUY", "SELL"))),
            Field.of("empty", FieldType.row(Schema.of())),
            Field.nullable("home", FieldType.row(inner)),
            Field.of("all", FieldType.array(FieldType.row(inner))),
            Field.of("byName", FieldType.map(FieldType.STRING, FieldType.row(inner))));
    Versions history = new Versions();
    List<byte[]> written = new ArrayList<>();
    for (int version = 0; version < 4; version++) {
      Coder<List<Row>> coder = stored(history.deploy(keeping(schema)), schema);
      // The first bytes are Beam's own, as every release has stored them.
      Coder<List<Row>> writer = version == 0 ? ListCoder.of(RowCoder.of(schema)) : coder;
      Row row = row(schema, version);
      written.add(CoderUtils.encodeToByteArray(writer, List.of(row, row)));
      for (int old = 0; old <= version; old++) {
        assertThat(CoderUtils.decodeFromByteArray(coder, written.get(old)))
            .containsExactly(row(schema, old), row(schema, old));
      }
      schema = evolve(schema, version + 1, random);
    }
  }

  private static Schema evolve(Schema schema, int version, Random random) {
    List<Field> fields = new ArrayList<>();
    schema.getFields().forEach(f -> fields.add(f.withType(evolve(f.getType(), version, random))));
    if (random.nextBoolean()) {
      FieldType type = random.nextBoolean() ? FieldType.STRING : FieldType.row(Schema.of(A, B));
      fields.add(Field.nullable("since" + version, type));
    }
    Collections.shuffle(fields, random);
    return Schema.builder().addFields(fields).build();
  }

  private static FieldType evolve(FieldType type, int version, Random random) {
    return (switch (type.getTypeName()) {
          case ROW -> FieldType.row(evolve(type.getRowSchema(), version, random));
          case ARRAY -> FieldType.array(evolve(type.getCollectionElementType(), version, random));
          case MAP ->
              FieldType.map(FieldType.STRING, evolve(type.getMapValueType(), version, random));
          default -> type;
        })
        .withNullable(type.getNullable());
  }

  /** Returns the row that a version wrote, in which the fields of later ones are null. */
  private static Row row(Schema schema, int version) {
    Row.Builder row = Row.withSchema(schema);
    for (Field field : schema.getFields()) {
      String name = field.getName();
      boolean later = name.startsWith("since") && Integer.parseInt(name.substring(5)) > version;
      row.addValue(later ? null : value(field.getType(), name, version));
    }
    return row.build();
  }

  private static Object value(FieldType type, String name, int version) {
    return switch (type.getTypeName()) {
      case ROW -> row(type.getRowSchema(), version);
      case ARRAY -> List.of(value(type.getCollectionElementType(), name, version));
      case MAP -> Map.of(name, value(type.getMapValueType(), name, version));
      case LOGICAL_TYPE -> new EnumerationType.Value(1);
      case INT64 -> (long) name.hashCode() + version;
      default -> name + version;
    };
  }

  @Test
  void onlyANewFieldOrANewlyNullableOneNeedsEveryInstanceStopped() {
    versions.deploy(keeping(Schema.of(A, B)));
    assertThat(versions.deploy(keeping(Schema.of(B, A))).changesNothing()).isTrue();
    assertThat(versions.deploy(keeping(Schema.of(C, B, A))).changesNothing()).isFalse();

    UpgradePlan last = versions.deploy(keeping(Schema.of(C, B.withNullable(true), A)));
    assertThat(last.changesNothing()).isFalse();
    assertThat(last.shape().steps().get(0).parts().get("state 'kept'").form())
        .as("A release that knows no layouts must see the stored order, and so refuse another")
        .isEqualTo("a value of ListCoder(Row[a STRING, b INT64?, c STRING?])");
  }

  @Test
  void whatCannotBeReadIsRefusedByItsField() {
    Field tags = Field.of("tags", FieldType.array(FieldType.STRING));
    Field side = Field.of("side", FieldType.logicalType(EnumerationType.create("BUY", "SELL")));
    Field home = Field.of("home", FieldType.row(Schema.of(A, B)));
    versions.deploy(keeping(Schema.of(C, tags, side, home)));

    Map.of(
            "the field 'c' is gone",
            Schema.of(tags, side, home),
            "the new field 'a' is not nullable",
            Schema.of(A, C, tags, side, home),
            "the field 'c' no longer takes null",
            Schema.of(C.withNullable(false), tags, side, home),
            "the entries of the field 'tags' have become nullable",
            Schema.of(C, tags.withType(FieldType.array(C.getType())), side, home),
            "the field 'side' has another type",
            Schema.of(
                C,
                tags,
                side.withType(FieldType.logicalType(EnumerationType.create("SELL", "BUY"))),
                home),
            "the field 'home.b' had INT64 and now has INT32",
            Schema.of(
                C,
                tags,
                side,
                home.withType(FieldType.row(Schema.of(A, B.withType(FieldType.INT32))))))
        .forEach(
            (reason, schema) ->
                assertThat(versions.refusal(keeping(schema)))
                    .contains("'KeepA", "state 'kept'", reason));
  }

  /** Beam's own class stands in for a user's, as it comes with the code that AutoValue wrote. */
  @Test
  void anAutoValueClassReadsAnEarlierSchemaAndIsReadByALaterOne() throws Exception {
    Field description = Field.of("description", FieldType.STRING);
    Field exception = Field.nullable("exception", FieldType.STRING);
    Field trace = Field.nullable("exceptionStacktrace", FieldType.STRING);
    Schema first = Schema.of(exception, description);
    Coder<Failure> second = SchemaRegistry.createDefault().getSchemaCoder(Failure.class);
    Schema third = Schema.of(trace, C, description, exception);

    byte[] early =
        CoderUtils.encodeToByteArray(deploy(RowCoder.of(first)), rowOf(first, "boom", "early"));
    Coder<Failure> autoValues = deploy(second);
    Failure.Builder failure = Failure.builder().setException("boom");
    assertThat(CoderUtils.decodeFromByteArray(autoValues, early))
        .isEqualTo(failure.setDescription("early").build());
    byte[] late =
        CoderUtils.encodeToByteArray(
            autoValues, failure.setDescription("late").setExceptionStacktrace("at").build());
    assertThat(CoderUtils.decodeFromByteArray(deploy(RowCoder.of(third)), late))
        .isEqualTo(rowOf(third, "at", null, "late", "boom"));
  }

  private <T> Coder<T> deploy(Coder<T> coder) {
    return coders(versions.deploy(pipeline -> read(pipeline).apply("Keep", keep(coder))))
        .stored(coder);
  }

  @Test
  void elementsInAShuffleAreReadByTheNextVersion() {
    Schema before = Schema.of(A, B);
    Schema after = Schema.of(B, C, A);
    RunCoding sender = shuffleOf(before);
    RunWriter run = new RunWriter(sender);
    for (long unit = 1; unit <= 2; unit++) {
      run.add(
          WindowedValues.valueInGlobalWindow(unit),
          unit,
          new ByteWriter().value(sender.key(), "k"),
          new ByteWriter().value(sender.value(), rowOf(before, "tea", unit)));
    }

    RunReader entries = new RunReader(shuffleOf(after), new ByteReader(run.bytes().toArray()));
    for (long unit = 1; unit <= 2; unit++) {
      entries.next();
      assertThat(entries.element().getValue())
          .isEqualTo(KV.of("k", rowOf(after, unit, null, "tea")));
    }
  }

  /** Deploys a step that stores no row itself, so that only its shuffle can fix their layout. */
  private RunCoding shuffleOf(Schema schema) {
    UpgradePlan upgrade =
        versions.deploy(
            pipeline ->
                read(pipeline)
                    .apply(MapValues.into(TypeDescriptors.rows()).via(each -> row(schema, 0)))
                    .setCoder(KvCoder.of(StringUtf8Coder.of(), RowCoder.of(schema)))
                    .apply("Move", Redistribute.byKey()));
    return RunCoding.of(
        upgrade.plan().steps(Step.Receiving.class).get(0).shuffle(), coders(upgrade));
  }

  @Test
  void aKeyCannotChange() {
    versions.deploy(countingBy(Schema.of(A, B)));

    assertThat(versions.refusal(countingBy(Schema.of(B, A)))).contains("its key coder was Row[a");
    assertThat(versions.refusal(countingBy(Schema.of(A, B, C)))).contains("its key coder was");
  }

  private static Consumer<Pipeline> countingBy(Schema key) {
    return pipeline ->
        read(pipeline)
            .apply(
                MapElements.into(
                        TypeDescriptors.kvs(TypeDescriptors.rows(), TypeDescriptors.longs()))
                    .via(each -> KV.of(row(key, 0), 1L)))
            .setCoder(KvCoder.of(RowCoder.of(key), VarLongCoder.of()))
            .apply(Window.into(FixedWindows.of(Duration.standardMinutes(1))))
            .apply("Count", Count.perKey());
  }

  @Test
  void aNewStepSharesTheLayoutThatItsSchemaAlreadyHas() {
    versions.deploy(keeping(Schema.of(A, B)));
    Schema next = Schema.of(B, C, A);
    versions.deploy(keeping(next, next));

    Schema last = Schema.of(D, B, C, A);
    assertThat(versions.deploy(keeping(last, last)).shape().steps())
        .filteredOn(step -> step.name().startsWith("Keep"))
        .hasSize(2)
        .allMatch(
            step -> step.parts().get("state 'kept'").form().contains("[a STRING, b INT64, c"));
  }

  @Test
  void twoSchemasBecomeOneOnlyIfOneLayoutReadsBoth() {
    versions.deploy(keeping(Schema.of(A), Schema.of(A, D)));
    Schema both = Schema.of(A, C, D);
    versions.deploy(keeping(both, both));

    Versions other = new Versions();
    other.deploy(keeping(Schema.of(A, B), Schema.of(B, A)));
    assertThat(other.refusal(keeping(Schema.of(A, B), Schema.of(A, B))))
        .contains("must list its fields in another order");
  }
}
