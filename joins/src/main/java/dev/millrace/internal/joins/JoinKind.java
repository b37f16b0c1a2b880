package dev.millrace.internal.joins;

/** Says which side's elements have a result even if they match nothing. */
public enum JoinKind {
  INNER,
  LEFT,
  OUTER;

  boolean keepsLeft() {
    return this != INNER;
  }

  boolean keepsRight() {
    return this == OUTER;
  }
}
