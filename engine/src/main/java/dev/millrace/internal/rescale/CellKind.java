package dev.millrace.internal.rescale;

/** Says what a cell refers to beside its own row, which its bytes alone do not tell. */
public enum CellKind {
  /** The cell holds a value or an accumulator, and refers to nothing. */
  PLAIN,
  /** The cell starts with the id of a bag's blocks, or with 0 if the bag has none. */
  BAG,
  /** The cell starts with the id of a collection's entries. */
  ENTRIES,
  /** The cell holds a time that is counted among the task's holds. */
  HOLD
}
