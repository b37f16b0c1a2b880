package dev.millrace.internal.sql.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HexFormat;
import java.util.regex.Pattern;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.values.Row;
import org.apache.commons.csv.CSVFormat;
import org.jspecify.annotations.Nullable;

/** Prints each row of a {@code SELECT} to standard output, as a line of CSV. */
final class PrintRows extends DoFn<Row, Void> {
  /** Values come from topics, and must not be able to steer a terminal. */
  private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}&&[^\\n\\t]]");

  @ProcessElement
  public void print(@Element Row row) {
    String line = CSVFormat.DEFAULT.format(row.getValues().stream().map(PrintRows::cell).toArray());
    System.out.writeBytes((CONTROL.matcher(line).replaceAll("?") + "\n").getBytes(UTF_8));
    System.out.flush();
  }

  private static @Nullable Object cell(@Nullable Object value) {
    if (value instanceof byte[] bytes) {
      return HexFormat.of().formatHex(bytes);
    }
    return value instanceof Row nested ? nested.toString(false) : value;
  }
}
