package dev.millrace.kafka;

/** A plain class, for Avro to reflect. */
final class Note {
  String text;

  static Note of(String text) {
    Note note = new Note();
    note.text = text;
    return note;
  }
}
