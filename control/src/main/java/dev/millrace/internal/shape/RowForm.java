package dev.millrace.internal.shape;

import dev.millrace.internal.evolution.RowArranger;
import dev.millrace.internal.evolution.RowArranger.Arranged;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.apache.beam.sdk.schemas.Schema;

/**
 * Holds the form of a part, with a gap for the fields of each Beam schema that may change.
 *
 * @param rows the schema of each {@link #GAP}, in order
 */
record RowForm(String template, List<Schema> rows) {
  static final String GAP = "\0";

  String fill(Function<Schema, String> fields) {
    String[] pieces = pieces();
    StringBuilder text = new StringBuilder(pieces[0]);
    for (int gap = 0; gap < rows.size(); gap++) {
      text.append(fields.apply(rows.get(gap))).append(pieces[gap + 1]);
    }
    return text.toString();
  }

  /**
   * Arranges each schema for what a stored form has in its gap. The result is empty if that form
   * differs anywhere else.
   *
   * @throws RowArranger.Misfit if a schema cannot read what was stored
   */
  Optional<List<Arranged>> arrangeFor(String stored) {
    String[] pieces = pieces();
    List<Arranged> found = new ArrayList<>();
    int at = 0;
    for (int gap = 0; gap < rows.size(); gap++) {
      if (!stored.startsWith(pieces[gap], at)) {
        return Optional.empty();
      }
      at += pieces[gap].length();
      found.add(RowArranger.arrange(stored.substring(at), rows.get(gap)));
      at += found.get(gap).earlier().length();
    }
    return stored.substring(at).equals(pieces[rows.size()]) ? Optional.of(found) : Optional.empty();
  }

  private String[] pieces() {
    return template.split(GAP, rows.size() + 1);
  }
}
