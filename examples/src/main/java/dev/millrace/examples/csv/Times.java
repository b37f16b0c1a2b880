package dev.millrace.examples.csv;

import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads a column of dates with times. A time with no offset is UTC. Whether 01/02/2001 starts with
 * its day or its month is taken from the other rows, and never guessed.
 */
public final class Times {
  private static final Pattern FORM =
      Pattern.compile(
          "(?<first>\\d{1,4})(?<mark>[-/.])(?<second>\\d{1,2})\\k<mark>(?<third>\\d{1,4})"
              + "(?:(?:T|,? +)(?<clock>\\d[\\d:.]+) ?(?<half>[AP]M)?"
              + " ?(?:Z|UTC|GMT|(?<offset>[-+][\\d:]+))?)?",
          Pattern.CASE_INSENSITIVE);
  private static final DateTimeFormatter CLOCK_24 = clock("H", "");
  private static final DateTimeFormatter CLOCK_12 = clock("h", "a");
  private static final String REMEDY = " Write it as 2001-01-31 18:45.";

  private enum Order {
    DAY_FIRST,
    MONTH_FIRST
  }

  private final Set<Order> shown = EnumSet.noneOf(Order.class);

  /** Learns the order of day and month from the whole column. */
  public Times(Iterable<Cell> column) {
    for (Cell cell : column) {
      Matcher parts = FORM.matcher(cell.plain());
      if (parts.matches() && parts.group("first").length() <= 2) {
        int first = number(parts, "first");
        int second = number(parts, "second");
        if ((first > 12) != (second > 12)) {
          shown.add(first > 12 ? Order.DAY_FIRST : Order.MONTH_FIRST);
        }
      }
    }
  }

  /** Reads one cell of the column. */
  public Instant instant(Cell cell) {
    Matcher parts = FORM.matcher(cell.required());
    if (!parts.matches()) {
      throw cell.error("is not a date and time." + REMEDY);
    }
    try {
      LocalDate date = date(parts, cell);
      if (date.getYear() == 0) {
        throw cell.error("is before the year 1." + REMEDY);
      }
      ZoneOffset offset = ZoneOffset.of(Objects.requireNonNullElse(parts.group("offset"), "Z"));
      return date.atTime(time(parts)).toInstant(offset);
    } catch (DateTimeException e) {
      throw cell.error("is not a date and time that exists." + REMEDY);
    }
  }

  private LocalDate date(Matcher parts, Cell cell) {
    int first = number(parts, "first");
    int second = number(parts, "second");
    int third = number(parts, "third");
    if (parts.group("first").length() == 4) {
      return LocalDate.of(first, second, third);
    }
    if (parts.group("third").length() != 4) {
      throw cell.error("has no year of four digits." + REMEDY);
    }
    // Dates with points start with the day wherever they are in use.
    boolean dotted = shown.isEmpty() && parts.group("mark").equals(".");
    if (first > 12 || first == second || dotted) {
      return LocalDate.of(third, second, first);
    }
    if (second <= 12 && shown.size() != 1) {
      throw cell.error(
          "may start with its day or its month, and the other rows do not settle it." + REMEDY);
    }
    return second > 12 || shown.contains(Order.MONTH_FIRST)
        ? LocalDate.of(third, first, second)
        : LocalDate.of(third, second, first);
  }

  private static LocalTime time(Matcher parts) {
    String clock = parts.group("clock");
    if (clock == null) {
      return LocalTime.MIDNIGHT;
    }
    String half = parts.group("half");
    return half == null
        ? LocalTime.parse(clock, CLOCK_24)
        : LocalTime.parse(clock + half, CLOCK_12);
  }

  private static DateTimeFormatter clock(String hour, String suffix) {
    return new DateTimeFormatterBuilder()
        .parseCaseInsensitive()
        .appendPattern(hour + ":mm[:ss[")
        .appendFraction(ChronoField.NANO_OF_SECOND, 1, 9, true)
        .optionalEnd()
        .optionalEnd()
        .appendPattern(suffix)
        .toFormatter(Locale.US)
        .withResolverStyle(ResolverStyle.STRICT);
  }

  private static int number(Matcher parts, String group) {
    return Integer.parseInt(parts.group(group));
  }
}
