package dev.millrace.internal.shape;

import dev.millrace.internal.evolution.RowArranger;
import dev.millrace.internal.evolution.RowArranger.Arranged;
import dev.millrace.internal.evolution.RowText;
import dev.millrace.internal.evolution.WriterSchemas;
import dev.millrace.internal.plan.Plan;
import dev.millrace.internal.plan.Step;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.beam.sdk.schemas.Schema;

/**
 * Chooses the order in which the fields of each Beam schema are stored, which is its
 * <em>layout</em>. A part's form shows the layout, and not the order in the code.
 *
 * <p>A schema has one layout in the whole application, because a coder does not know where it is
 * used. So every stored part must be added before any question is asked.
 */
public final class RowLayouts {
  private final Map<String, List<Arranged>> candidates = new TreeMap<>();

  /** Returns the layouts with which a plan runs, under a manifest that was made for it. */
  public static RowLayouts of(Plan plan, ApplicationShape shape) {
    RowLayouts layouts = new RowLayouts();
    List<Step> steps = plan.steps(Step.class);
    WriterSchemas avro = new WriterSchemas(shape.schemas());
    for (StepShape stored : shape.steps()) {
      List<Step> own = steps.stream().filter(step -> step.name().equals(stored.name())).toList();
      layouts.add(stored.parts(), new Parts(own, stored.parts().containsKey(Parts.WAITING), avro));
    }
    return layouts;
  }

  /** Notes the rows that a step has stored, and the schemas that are to read them. */
  public void add(Map<String, Part> stored, Parts wanted) {
    stored.forEach((name, old) -> add(wanted.form(name), old));
  }

  private void add(RowForm form, Part old) {
    List<Arranged> found;
    try {
      found = form.arrangeFor(old.form()).orElse(List.of());
    } catch (RowArranger.Misfit e) {
      // Rows that cannot be read have no say in the layout. The part's mismatch reports them.
      return;
    }
    for (int gap = 0; gap < found.size(); gap++) {
      candidates
          .computeIfAbsent(RowText.of(form.rows().get(gap)), text -> new ArrayList<>())
          .add(found.get(gap));
    }
  }

  /** Returns the form with which one of a step's parts is stored. */
  public String form(Parts wanted, String name) {
    return wanted
        .form(name)
        .fill(row -> layout(RowText.of(row)).map(RowText::of).orElseGet(() -> RowText.of(row)));
  }

  /** Returns why one of a step's parts cannot read what was stored in this form, if it cannot. */
  public Optional<String> mismatch(Parts wanted, String name, String stored) {
    RowForm form = wanted.form(name);
    Optional<List<Arranged>> found;
    try {
      found = form.arrangeFor(stored);
    } catch (RowArranger.Misfit e) {
      return Optional.of(
          "the Beam schema in its %s cannot read what an earlier one wrote: %s"
              .formatted(name, e.getMessage()));
    }
    if (found.isEmpty()) {
      return Optional.of(
          "its %s was %s and is now %s".formatted(name, stored, form.fill(RowText::of)));
    }
    for (int gap = 0; gap < form.rows().size(); gap++) {
      Arranged here = found.get().get(gap);
      Schema layout = layout(RowText.of(form.rows().get(gap))).orElseThrow();
      if (!fits(here, layout)) {
        return Optional.of(
            ("its %s has stored the fields [%s], but the same Beam schema is stored as [%s]"
                    + " elsewhere, so one of the two must list its fields in another order")
                .formatted(name, here.earlier(), RowText.of(layout)));
      }
    }
    return Optional.empty();
  }

  /** Returns the text of each layout that differs from its schema's, by the schema's text. */
  public Map<String, String> changed() {
    Map<String, String> changed = new TreeMap<>();
    candidates.keySet().forEach(text -> changed.put(text, RowText.of(layout(text).orElseThrow())));
    changed.entrySet().removeIf(entry -> entry.getKey().equals(entry.getValue()));
    return changed;
  }

  /** Returns the candidate that reads the most stored parts, if the schema has any to read. */
  private Optional<Schema> layout(String schema) {
    Map<String, Arranged> distinct = new TreeMap<>();
    candidates.getOrDefault(schema, List.of()).forEach(each -> distinct.put(each.earlier(), each));
    return distinct.values().stream()
        .map(Arranged::schema)
        .max(
            Comparator.comparingLong(
                layout -> distinct.values().stream().filter(each -> fits(each, layout)).count()));
  }

  private static boolean fits(Arranged stored, Schema layout) {
    return RowText.of(RowArranger.arrange(stored.earlier(), layout).schema())
        .equals(RowText.of(layout));
  }
}
