package dev.millrace.internal.sql.command;

import dev.millrace.MillraceRunner;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.ServiceLoader;
import java.util.regex.Pattern;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.extensions.sql.impl.BeamSqlEnv;
import org.apache.beam.sdk.extensions.sql.impl.BeamSqlPipelineOptions;
import org.apache.beam.sdk.extensions.sql.impl.rel.BeamIOSinkRel;
import org.apache.beam.sdk.extensions.sql.impl.rel.BeamRelNode;
import org.apache.beam.sdk.extensions.sql.impl.rel.BeamSqlRelUtils;
import org.apache.beam.sdk.extensions.sql.impl.rel.BeamTableFunctionScanRel;
import org.apache.beam.sdk.extensions.sql.meta.catalog.InMemoryCatalogManager;
import org.apache.beam.sdk.extensions.sql.meta.provider.TableProvider;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.values.PBegin;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PDone;
import org.apache.beam.sdk.values.Row;
import org.apache.commons.lang3.exception.ExceptionUtils;

/** Turns the statements of a file into one pipeline, with a branch for each query. */
final class Script {
  /** A planned query. Its state is kept under its name, which no other statement changes. */
  private record Query(Statement statement, String name, BeamRelNode plan) {}

  /** A table's properties can hold a password. */
  private static final Pattern PROPERTIES = Pattern.compile("\\{.*\\}|\\{.*");

  private static final Pattern CHANGE = Pattern.compile("(?i)\\s*(update|delete|merge)\\b");

  private final String file;
  private final BeamSqlEnv sql;
  private final List<Query> queries = new ArrayList<>();
  private final Map<String, Integer> namesTaken = new HashMap<>();

  private Script(String file, PipelineOptions options) {
    this.file = file;
    BeamSqlPipelineOptions sqlOptions = options.as(BeamSqlPipelineOptions.class);
    Map<String, String> dialect = new HashMap<>(Map.of("caseSensitive", "false"));
    dialect.putAll(
        Objects.requireNonNullElse(sqlOptions.getCalciteConnectionProperties(), Map.of()));
    sqlOptions.setCalciteConnectionProperties(dialect);
    InMemoryCatalogManager catalogs = new InMemoryCatalogManager();
    ServiceLoader.load(TableProvider.class).forEach(catalogs::registerTableProvider);
    sql =
        BeamSqlEnv.builder(catalogs)
            .autoLoadUserDefinedFunctions()
            .setQueryPlannerClassName(sqlOptions.getPlannerName())
            .setPipelineOptions(options)
            .build();
  }

  /**
   * Builds the pipeline of a file's text.
   *
   * @param arguments the pipeline's options, which win over the file's {@code SET} statements
   * @throws IllegalArgumentException naming the line of a statement that cannot run
   */
  static Pipeline pipeline(String file, String text, List<String> arguments) {
    Script script = new Script(file, options(arguments, Map.of()));
    Statement.split(text).forEach(each -> script.blaming(each, () -> script.plan(each)));
    if (script.queries.isEmpty()) {
      throw new IllegalArgumentException(file + " has no INSERT or SELECT, so nothing would run.");
    }
    Pipeline pipeline = Pipeline.create(options(arguments, script.sql.getPipelineOptions()));
    for (Query query : script.queries) {
      script.blaming(query.statement, () -> pipeline.apply(query.name, new Branch(query.plan)));
    }
    return pipeline;
  }

  private static PipelineOptions options(List<String> arguments, Map<String, String> set) {
    List<String> all = new ArrayList<>(arguments);
    Map<String, String> defaults = new HashMap<>(Map.of("runner", MillraceRunner.class.getName()));
    defaults.putAll(set);
    defaults.forEach(
        (name, value) -> {
          if (arguments.stream().noneMatch(given -> given.split("=", 2)[0].equals("--" + name))) {
            all.add("--" + name + "=" + value);
          }
        });
    try {
      return PipelineOptionsFactory.fromArgs(all.toArray(String[]::new)).create();
    } catch (IllegalArgumentException e) {
      // Beam quotes a value that it cannot parse, which may be a map of client settings.
      if (PROPERTIES.matcher(String.valueOf(e.getMessage())).find()) {
        throw refusal("An option's JSON is wrong: ", e);
      }
      throw e;
    }
  }

  private void plan(Statement statement) {
    if (sql.isDdl(statement.text())) {
      sql.executeDdl(statement.text());
      return;
    }
    if (CHANGE.matcher(statement.text()).lookingAt()) {
      throw new UnsupportedOperationException(
          "A table only takes new rows, so there is no UPDATE, DELETE or MERGE. Use INSERT.");
    }
    BeamRelNode plan = sql.parseQuery(statement.text());
    refuseWindowTables(plan);
    String name = "SELECT";
    if (plan instanceof BeamIOSinkRel sink) {
      List<String> path = sink.getTable().getQualifiedName();
      name = "INSERT INTO " + path.get(path.size() - 1).toLowerCase(Locale.ROOT);
    }
    int count = namesTaken.merge(name, 1, Integer::sum);
    queries.add(new Query(statement, count == 1 ? name : name + " " + count, plan));
  }

  /** Beam plans these functions, and then fails to build them. */
  private static void refuseWindowTables(BeamRelNode plan) {
    if (plan instanceof BeamTableFunctionScanRel) {
      throw new UnsupportedOperationException(
          "Beam SQL cannot run a window in FROM TABLE(...). Use GROUP BY TUMBLE, HOP or SESSION.");
    }
    plan.getInputs().forEach(input -> refuseWindowTables(BeamSqlRelUtils.getBeamRelInput(input)));
  }

  /**
   * Beam's messages quote the whole statement, with any password in it, so only the cause is told.
   */
  private void blaming(Statement statement, Runnable work) {
    String place = file + ", in the statement at line " + statement.line() + ": ";
    try {
      work.run();
    } catch (NoClassDefFoundError e) {
      throw new IllegalArgumentException(
          place
              + "this kind of table or format needs a library that millrace-sql does not bring,"
              + " with the class "
              + e.getMessage(),
          e);
    } catch (RuntimeException | AssertionError e) {
      throw refusal(place, e);
    }
  }

  /** The failure is not made the cause, since {@code --verbose} would print its messages. */
  private static IllegalArgumentException refusal(String place, Throwable failure) {
    IllegalArgumentException refusal = new IllegalArgumentException(place + reason(failure));
    refusal.setStackTrace(ExceptionUtils.getRootCause(failure).getStackTrace());
    return refusal;
  }

  /** Returns the deepest message that has a position in the file, or else the deepest of all. */
  private static String reason(Throwable failure) {
    List<Throwable> chain = ExceptionUtils.getThrowableList(failure);
    Throwable reason =
        chain.stream()
            .filter(cause -> cause.getClass().getSimpleName().equals("CalciteContextException"))
            .reduce((outer, inner) -> inner)
            .orElse(chain.get(chain.size() - 1));
    String message = Objects.requireNonNullElse(reason.getMessage(), reason.toString());
    if (reason instanceof ClassCastException && message.contains("NlsString")) {
      return "Beam SQL takes this value only as a string. Put it in single quotes.";
    }
    return PROPERTIES.matcher(message.lines().findFirst().orElse(message)).replaceAll("{...}");
  }

  private static final class Branch extends PTransform<PBegin, PDone> {
    private final transient BeamRelNode plan;

    Branch(BeamRelNode plan) {
      this.plan = plan;
    }

    @Override
    public PDone expand(PBegin begin) {
      PCollection<Row> rows = BeamSqlRelUtils.toPCollection(begin.getPipeline(), plan);
      if (!(plan instanceof BeamIOSinkRel)) {
        rows.apply("Print", ParDo.of(new PrintRows()));
      }
      return PDone.in(begin.getPipeline());
    }
  }
}
