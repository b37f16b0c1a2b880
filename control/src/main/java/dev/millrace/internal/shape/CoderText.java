package dev.millrace.internal.shape;

import dev.millrace.internal.evolution.AvroSchemas;
import dev.millrace.internal.evolution.CoderGraph;
import dev.millrace.internal.evolution.EvolvingCoders;
import dev.millrace.internal.evolution.RowCoders;
import dev.millrace.internal.evolution.RowText;
import java.io.ObjectStreamClass;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.avro.Schema;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.coders.SerializableCoder;
import org.apache.beam.sdk.coders.StructuredCoder;
import org.apache.beam.sdk.extensions.avro.coders.AvroCoder;
import org.apache.beam.sdk.schemas.SchemaCoder;

/**
 * Describes a coder as text, such as {@code KvCoder(StringUtf8Coder, Avro)}, by its class name and
 * the coders inside it. Neither {@code toString} nor serialized bytes are used, since both vary
 * between builds.
 *
 * @param form the text, with gaps for the Beam schemas that may change
 * @param evolving the schema of each {@code Avro} in the text that may change, in order
 */
record CoderText(RowForm form, List<Schema> evolving) {
  /** Says which schemas inside a coder may change. */
  private record Evolves(boolean avro, boolean rows) {}

  CoderText(String text, List<Schema> evolving) {
    this(new RowForm(text, List.of()), evolving);
  }

  String text() {
    return form.fill(RowText::of);
  }

  /** Describes a coder whose bytes are compared, and so can never change. */
  static CoderText ofKey(Coder<?> coder) {
    return describe(coder, new Evolves(false, false), new ArrayList<>());
  }

  static CoderText ofValue(Coder<?> coder) {
    return describe(coder, new Evolves(EvolvingCoders.evolves(coder), true), new ArrayList<>());
  }

  /**
   * Returns a class's name without the numbers that the compiler gives to anonymous and local ones.
   */
  static String name(Class<?> type) {
    String name = type.getName().replaceFirst("\\$\\$Lambda.*", "\\$").replaceAll("\\$\\d+", "\\$");
    return name.startsWith("org.apache.beam.") ? name.substring(name.lastIndexOf('.') + 1) : name;
  }

  private static CoderText describe(Coder<?> coder, Evolves evolves, List<Coder<?>> around) {
    if (coder instanceof AvroCoder<?> avro) {
      boolean plain = EvolvingCoders.isPlainAvro(avro);
      Schema schema = avro.getSchema();
      return plain && evolves.avro()
          ? new CoderText("Avro", List.of(schema))
          : leaf(
              plain ? "Avro" : name(coder.getClass()),
              schema.getFullName() + " " + AvroSchemas.fingerprint(schema));
    }
    if (coder instanceof SchemaCoder<?> rows) {
      return evolves.rows() && RowCoders.evolves(rows)
          ? new CoderText(
              new RowForm("Row[" + RowForm.GAP + "]", List.of(rows.getSchema())), List.of())
          : leaf("Row", RowText.of(rows.getSchema()));
    }
    if (coder instanceof SerializableCoder<?> serializable) {
      return leaf("SerializableCoder", serialForm(serializable.getRecordType()));
    }
    if (around.stream().anyMatch(outer -> outer == coder)) {
      return new CoderText("itself", List.of());
    }
    around.add(coder);
    List<CoderText> parts = parts(coder, inner -> describe(inner, evolves, around));
    around.remove(around.size() - 1);
    String arguments =
        parts.stream().map(part -> part.form().template()).collect(Collectors.joining(", "));
    return new CoderText(
        new RowForm(
            name(coder.getClass()) + (parts.isEmpty() ? "" : "(" + arguments + ")"),
            parts.stream().flatMap(part -> part.form().rows().stream()).toList()),
        parts.stream().flatMap(part -> part.evolving().stream()).toList());
  }

  /**
   * Describes the inner coders that a coder declares. If it declares none, or leaves out an Avro
   * coder, the coders in its fields are used instead. Those are sorted, so that the fields' names
   * do not matter.
   */
  private static List<CoderText> parts(Coder<?> coder, Function<Coder<?>, CoderText> describe) {
    List<? extends Coder<?>> declared =
        coder instanceof StructuredCoder<?> structured
            ? structured.getComponents()
            : coder.getCoderArguments();
    if (declared != null
        && !declared.isEmpty()
        && avroIn(declared).containsAll(avroIn(List.of(coder)))) {
      return declared.stream().map(describe).toList();
    }
    return CoderGraph.inside(coder).stream()
        .map(describe)
        .sorted(Comparator.comparing(CoderText::text))
        .toList();
  }

  private static List<Coder<?>> avroIn(List<? extends Coder<?>> coders) {
    return coders.stream()
        .flatMap(coder -> CoderGraph.find(coder, AvroCoder.class::isInstance).stream())
        .toList();
  }

  /**
   * Returns the class's name and serial version, because Java refuses an object of another version.
   * The version is left out for the classes of Java and Beam, which answer for their own.
   */
  static String serialForm(Class<?> type) {
    boolean checked =
        !(type.isInterface() || type.isArray() || type.isEnum() || type.isRecord())
            && !type.getName().startsWith("java.")
            && !type.getName().startsWith("org.apache.beam.");
    return checked
        ? name(type)
            + ", serialVersionUID "
            + ObjectStreamClass.lookupAny(type).getSerialVersionUID()
        : name(type);
  }

  private static CoderText leaf(String name, String detail) {
    return new CoderText(name + "[" + detail + "]", List.of());
  }
}
