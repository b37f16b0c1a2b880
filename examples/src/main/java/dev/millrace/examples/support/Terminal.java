package dev.millrace.examples.support;

import java.util.regex.Pattern;

/** Keeps text from a file from acting on the terminal that shows it. */
public final class Terminal {
  private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");

  private Terminal() {}

  /** Spells out each control character, such as an escape or a line break, by its code point. */
  public static String printable(String text) {
    return CONTROL
        .matcher(text)
        .replaceAll(found -> "<U+%04X>".formatted(found.group().codePointAt(0)));
  }
}
