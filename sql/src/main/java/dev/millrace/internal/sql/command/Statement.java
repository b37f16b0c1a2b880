package dev.millrace.internal.sql.command;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One statement of a file.
 *
 * @param line the line on which it starts, after any comments
 * @param text the statement behind as many blanks as put it where it is in the file, so that the
 *     positions in the parser's messages are the file's
 */
record Statement(int line, String text) {
  /** A semicolon ends a statement unless it is in a comment, a string or a quoted name. */
  private static final Pattern TOKEN =
      Pattern.compile(
          "(?<comment>--[^\\n]*|//[^\\n]*|/\\*.*?\\*/)"
              + "|\\b[eE]'(?:[^'\\\\]++|\\\\.)*+'|'[^']*+'|\"[^\"]*+\"|`[^`]*+`|\\S",
          Pattern.DOTALL);

  /** Splits a file's text. The last statement needs no semicolon, and empty ones are left out. */
  static List<Statement> split(String file) {
    String text = String.join("\n", file.lines().toList());
    List<Statement> statements = new ArrayList<>();
    int start = -1;
    int end = 0;
    for (Matcher token = TOKEN.matcher(text); token.find(); ) {
      if (token.group().equals(";")) {
        if (start >= 0) {
          statements.add(at(text, start, end));
        }
        start = -1;
      } else if (token.group("comment") == null) {
        start = start < 0 ? token.start() : start;
        end = token.end();
      }
    }
    if (start >= 0) {
      statements.add(at(text, start, end));
    }
    return statements;
  }

  private static Statement at(String text, int start, int end) {
    int breaks = (int) text.chars().limit(start).filter(c -> c == '\n').count();
    int column = start - text.lastIndexOf('\n', start) - 1;
    return new Statement(
        breaks + 1, "\n".repeat(breaks) + " ".repeat(column) + text.substring(start, end));
  }
}
