package dev.millrace.internal.upgrade;

import dev.millrace.internal.evolution.AvroSchemas;
import dev.millrace.internal.evolution.WriterSchemas;
import dev.millrace.internal.shape.Part;
import dev.millrace.internal.shape.Parts;
import dev.millrace.internal.shape.RowLayouts;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.avro.Schema;

/** Compares what a step stored with what its successor in the new version would read. */
final class PartChanges {
  private final Map<String, Part> merged = new TreeMap<>();
  private final Map<String, String> mismatches = new TreeMap<>();

  /** The layouts must have been given these parts. */
  PartChanges(Map<String, Part> stored, Parts wanted, WriterSchemas schemas, RowLayouts rows) {
    wanted
        .byName()
        .forEach(
            (name, part) -> merged.put(name, new Part(rows.form(wanted, name), part.schemas())));
    stored.forEach(
        (name, old) -> {
          Part now = merged.get(name);
          if (now == null) {
            mismatches.put(name, "its " + name + " is no longer declared");
          } else {
            rows.mismatch(wanted, name, old.form())
                .ifPresentOrElse(
                    reason -> mismatches.put(name, reason),
                    () -> evolve(name, old, now, wanted.readers(name), schemas));
          }
        });
  }

  /** Values are never rewritten, so any schema that has ever written may still be met. */
  private void evolve(
      String name, Part old, Part now, List<Schema> readers, WriterSchemas schemas) {
    List<List<Integer>> writers = new ArrayList<>();
    for (int place = 0; place < readers.size(); place++) {
      Integer current = now.schemas().get(place).get(0);
      List<Integer> earlier = new ArrayList<>(old.schemas().get(place));
      earlier.remove(current);
      for (int number : earlier) {
        List<String> problems = AvroSchemas.problems(schemas.get(number), readers.get(place));
        if (!problems.isEmpty()) {
          mismatches.put(
              name,
              "the Avro schema %s in its %s cannot read what an earlier one wrote: %s"
                  .formatted(readers.get(place).getFullName(), name, String.join(", ", problems)));
          return;
        }
      }
      earlier.add(current);
      writers.add(earlier);
    }
    merged.put(name, new Part(now.form(), writers));
  }

  /** Returns the successor's parts, with the earlier schemas that they can read. */
  Map<String, Part> merged() {
    return merged;
  }

  /** Returns, for each part that the successor cannot read, the reason why. */
  Map<String, String> mismatches() {
    return mismatches;
  }
}
