package dev.millrace.examples.csv;

import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.CsvRecord;
import de.siegmar.fastcsv.reader.FieldMismatchStrategy;
import dev.millrace.examples.support.UserError;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Finds named columns in a CSV file. The header is the first row that has all the names, under
 * whichever separator gives one. Titles, empty rows and a totals row are not data.
 */
public final class CsvFile {
  private static final int MAX_MEGABYTES = 100;
  private static final int MAX_TITLE_ROWS = 100;
  private static final Pattern TOTAL = Pattern.compile("(?i)(grand |sub)?totals?:?|sum:?");
  private static final Pattern OUTER_SPACE = Pattern.compile("^[\\h\\v]+|(?<![\\h\\v])[\\h\\v]+$");

  private final Path file;
  private final char separator;
  private final List<String> columns;
  private final long headerLine;
  private final List<String> header;
  private final int[] positions;

  private CsvFile(Path file, char separator, List<String> columns, CsvRecord headerRecord) {
    this.file = file;
    this.separator = separator;
    this.columns = columns;
    this.headerLine = headerRecord.getStartingLineNumber();
    this.header = names(headerRecord);
    this.positions = columns.stream().mapToInt(header::indexOf).toArray();
    for (String column : columns) {
      if (Collections.frequency(header, column) > 1) {
        throw error(headerLine, "two columns are named " + column + ". Rename or remove one.");
      }
    }
  }

  /**
   * Returns the cells of each data row, in the order of {@code columns}.
   *
   * @param columns in lower case; the file may have them in any case and order, among others
   * @throws UserError naming the file, and the line where there is one
   */
  public static List<List<Cell>> read(Path file, String... columns) {
    byte[] content = load(file);
    for (char separator : ",;\t|".toCharArray()) {
      Optional<CsvRecord> header =
          parser(separator).ofCsvRecord(new ByteArrayInputStream(content)).stream()
              .limit(MAX_TITLE_ROWS)
              .filter(record -> names(record).containsAll(List.of(columns)))
              .findFirst();
      if (header.isPresent()) {
        return new CsvFile(file, separator, List.of(columns), header.get()).rows(content);
      }
    }
    throw new UserError(
        "%s, line 1: expected a header with the columns %s. Check their names, and that the file was saved as CSV."
            .formatted(file, String.join(", ", columns)));
  }

  private static byte[] load(Path file) {
    int limit = MAX_MEGABYTES * 1_000_000;
    try (InputStream in = Files.newInputStream(file)) {
      byte[] content = in.readNBytes(limit + 1);
      if (content.length > limit) {
        throw new UserError(file + " is over the limit of " + MAX_MEGABYTES + " MB for a file.");
      }
      return content;
    } catch (NoSuchFileException e) {
      throw new UserError(file + ": there is no such file.", e);
    } catch (AccessDeniedException e) {
      throw new UserError(file + ": you have no permission to read it.", e);
    } catch (IOException e) {
      throw new UserError(file + " cannot be read: " + e.getMessage(), e);
    }
  }

  private static CsvReader.CsvReaderBuilder parser(char separator) {
    return CsvReader.builder()
        .fieldSeparator(separator)
        .detectBomHeader(true)
        .trimWhitespacesAroundQuotes(true)
        .maxBufferSize(MAX_MEGABYTES * 2_000_000)
        .extraFieldStrategy(FieldMismatchStrategy.IGNORE)
        .missingFieldStrategy(FieldMismatchStrategy.IGNORE);
  }

  private List<List<Cell>> rows(byte[] content) {
    List<List<Cell>> rows = new ArrayList<>();
    try {
      for (CsvRecord record :
          parser(separator)
              .allowUnclosedQuote(false)
              .ofCsvRecord(new ByteArrayInputStream(content))) {
        long line = record.getStartingLineNumber();
        List<String> texts = texts(record);
        if (isData(line, texts) && !names(record).equals(header)) {
          rows.add(cells(line, texts));
        }
      }
    } catch (CsvParseException e) {
      throw new UserError(
          file + ": " + Objects.requireNonNullElse(e.getCause(), e).getMessage(), e);
    }
    return rows;
  }

  private boolean isData(long line, List<String> texts) {
    if (texts.stream().allMatch(String::isEmpty)) {
      return false;
    }
    boolean complete =
        Arrays.stream(positions).allMatch(at -> at < texts.size() && !texts.get(at).isEmpty());
    // Sorting a sheet can put rows above the header, so only an incomplete one there is a title.
    return complete || (line > headerLine && !TOTAL.matcher(texts.get(0)).matches());
  }

  private List<Cell> cells(long line, List<String> texts) {
    if (texts.size() < header.size() || width(texts) > header.size()) {
      throw error(
          line,
          "the row has %d cells, but the header has %d. Add what is missing, or put quotes around a cell that holds the separator."
              .formatted(texts.size(), header.size()));
    }
    return IntStream.range(0, positions.length)
        .mapToObj(i -> new Cell(file, line, columns.get(i), texts.get(positions[i]), separator))
        .toList();
  }

  private UserError error(long line, String problem) {
    return new UserError(file + ", line " + line + ": " + problem);
  }

  private static List<String> names(CsvRecord record) {
    List<String> texts = texts(record);
    return texts.stream()
        .limit(width(texts))
        .map(name -> Normalizer.normalize(name, Normalizer.Form.NFKC).toLowerCase(Locale.ROOT))
        .toList();
  }

  private static List<String> texts(CsvRecord record) {
    return record.getFields().stream()
        .map(text -> OUTER_SPACE.matcher(text).replaceAll(""))
        .toList();
  }

  /** The number of cells up to the last one that is not empty. */
  private static int width(List<String> texts) {
    int width = texts.size();
    while (width > 0 && texts.get(width - 1).isEmpty()) {
      width--;
    }
    return width;
  }
}
