package dev.millrace.examples.csv;

import java.math.BigDecimal;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads whole numbers in the formats that spreadsheets give them. */
public final class Numbers {
  private static final Pattern NEGATIVE = Pattern.compile("\\((.+)\\)|(.+)-");
  private static final Pattern GROUPED =
      Pattern.compile(
          "[-+]?[1-9]\\d{0,2}(?<mark>[,. '])\\d{3}"
              + "(?<more>(?:\\k<mark>\\d{3}){0,5}(?:(?!\\k<mark>)[.,]\\d+)?)");
  private static final Pattern PLAIN =
      Pattern.compile("[-+]?\\d{1,20}(\\.\\d{1,20})?([eE][-+]?\\d{1,2})?");

  private Numbers() {}

  /** Reads such spellings as {@code -5}, {@code (5)}, {@code 5.00} and {@code 1,200}. */
  public static int wholeNumber(Cell cell) {
    String signed = cell.required().replace('−', '-');
    Matcher negative = NEGATIVE.matcher(signed);
    if (negative.matches()) {
      signed = "-" + Objects.requireNonNullElse(negative.group(1), negative.group(2));
    }
    String plain = withoutGrouping(signed, cell).replace(',', '.');
    if (!PLAIN.matcher(plain).matches()) {
      throw cell.error("is not a number. Write it as 15 or -5.");
    }
    try {
      return new BigDecimal(plain).intValueExact();
    } catch (ArithmeticException e) {
      throw cell.error("is not a whole number of at most nine digits. Write it as 15 or -5.");
    }
  }

  private static String withoutGrouping(String number, Cell cell) {
    Matcher grouped = GROUPED.matcher(number);
    if (!grouped.matches()) {
      return number;
    }
    String mark = grouped.group("mark");
    boolean couldBeDecimal = ",.".contains(mark) && grouped.group("more").isEmpty();
    // Where commas part the cells, the decimal mark is a point.
    if (couldBeDecimal && cell.separator() == ',') {
      return number.replace(",", "");
    }
    // Where semicolons do, it is a comma, unless a program other than a spreadsheet wrote 5.000.
    boolean thousands = cell.separator() == ';' && mark.equals(".") && !number.endsWith("000");
    if (couldBeDecimal && !thousands) {
      throw cell.error("may have thousands or decimals. Write it with digits only.");
    }
    return number.replace(mark, "");
  }
}
