package dev.millrace.internal.plan;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.runners.TransformHierarchy.Node;

/**
 * The transforms' full names, made the same in every JVM. Beam names a Combine after its function's
 * class, which for a lambda holds an address. The address is left out, so that only {@code Lambda}
 * remains, and names that are then equal are numbered as Beam numbers any others. Beam SQL ends the
 * name of each relation with a number that depends on all that the JVM has planned before. That
 * gives way to the relation's place among its siblings of the same kind. These names are part of
 * the stored format.
 */
public final class StepNames {
  private static final Pattern LAMBDA = Pattern.compile("Lambda(\\$\\d+)?/0x\\p{XDigit}+");
  private static final Pattern RELATION = Pattern.compile("(?<=^|/)(Beam\\w+Rel_)\\d+(?=/|$)");
  private static final Pattern NUMBER = Pattern.compile("(?<=\\))\\d+$");

  private final Map<String, String> byBeamsName = new HashMap<>(Map.of("", ""));
  private final Set<String> taken = new HashSet<>();

  public StepNames(Pipeline pipeline) {
    pipeline.traverseTopologically(
        new Pipeline.PipelineVisitor.Defaults() {
          @Override
          public CompositeBehavior enterCompositeTransform(Node node) {
            if (!node.isRootNode()) {
              add(node);
            }
            return CompositeBehavior.ENTER_TRANSFORM;
          }

          @Override
          public void visitPrimitiveTransform(Node node) {
            add(node);
          }
        });
  }

  private void add(Node node) {
    Node parent = requireNonNull(node.getEnclosingNode());
    String own = node.getFullName().substring(parent.getFullName().length());
    String name = of(parent) + own;
    if (LAMBDA.matcher(own).find()) {
      String plain = of(parent) + NUMBER.matcher(withoutAddresses(own)).replaceFirst("");
      name = plain;
      for (int number = 2; !taken.add(name); number++) {
        name = plain + number;
      }
    } else if (RELATION.matcher(own).find()) {
      String plain = of(parent) + withoutRelationNumbers(own);
      name = plain + 1;
      for (int number = 2; !taken.add(name); number++) {
        name = plain + number;
      }
    }
    byBeamsName.put(node.getFullName(), name);
  }

  static String withoutAddresses(String name) {
    return withoutRelationNumbers(LAMBDA.matcher(name).replaceAll("Lambda"));
  }

  public static String withoutRelationNumbers(String name) {
    return RELATION.matcher(name).replaceAll("$1");
  }

  public String of(Node node) {
    return requireNonNull(byBeamsName.get(node.getFullName()));
  }

  /** Returns whether a step is the named transform, or inside it. */
  public static boolean isWithin(String step, String transform) {
    return step.equals(transform) || step.startsWith(transform + "/");
  }
}
