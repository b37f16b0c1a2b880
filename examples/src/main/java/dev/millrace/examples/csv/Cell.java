package dev.millrace.examples.csv;

import dev.millrace.examples.support.UserError;
import java.nio.file.Path;
import java.text.Normalizer;

/**
 * One value of a file, without the spaces around it, and its place for messages.
 *
 * @param separator what parts the file's cells, which tells how its numbers are written
 */
public record Cell(Path file, long line, String column, String text, char separator) {
  private static final int SHOWN_LENGTH = 60;

  /** The text for parsing and matching: full-width digits and narrow spaces become plain ones. */
  public String plain() {
    return Normalizer.normalize(text, Normalizer.Form.NFKC);
  }

  /** Returns the {@link #plain} text, which must not be empty. */
  public String required() {
    if (text.isEmpty()) {
      throw error("is empty. Fill it in, or remove the row.");
    }
    return plain();
  }

  /** Returns an error that names this cell, followed by {@code problem}. */
  public UserError error(String problem) {
    String shown = text.length() > SHOWN_LENGTH ? text.substring(0, SHOWN_LENGTH) + "..." : text;
    String subject = text.isEmpty() ? column : column + " \"" + shown + "\"";
    return new UserError(file + ", line " + line + ": " + subject + " " + problem);
  }
}
