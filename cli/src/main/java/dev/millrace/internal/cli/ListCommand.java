package dev.millrace.internal.cli;

import dev.millrace.internal.cli.inspect.StoredApplication;
import dev.millrace.internal.cli.shared.ClusterOptions;
import dev.millrace.internal.cli.shared.Commands;
import dev.millrace.internal.cli.shared.Output;
import dev.millrace.internal.cli.shared.Progress;
import dev.millrace.internal.cluster.Cluster;
import dev.millrace.internal.kafka.ClientSettings;
import dev.millrace.internal.plan.Layout;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "list", description = "List the applications on a cluster, with their states.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class ListCommand implements Runnable {
  /** The names of the components are those of {@code list --json}, on which scripts rely. */
  record Entry(
      String application,
      String state,
      @Nullable Integer instances,
      List<String> reads,
      @Nullable String problem) {}

  @Option(names = "--applicationId", paramLabel = "ID", description = "List only this application.")
  @Nullable String only;

  @Mixin ClusterOptions options;
  @Mixin Output output;

  @Override
  public void run() {
    ClientSettings clients = output.connect(options.toRunnerOptions());
    List<Entry> entries = new ArrayList<>();
    try (Progress progress = output.progress();
        Cluster cluster = new Cluster(clients.admin())) {
      List<String> ids = ids(cluster);
      for (String id : ids) {
        progress.update("Reading application %d of %d".formatted(entries.size() + 1, ids.size()));
        entries.add(entry(id, cluster, clients));
      }
    }
    output.result(
        Map.of("applications", entries),
        entries.isEmpty()
            ? List.of("This user sees no application at " + clients.bootstrapServers() + ".")
            : table(entries));
  }

  private List<String> ids(Cluster cluster) {
    String suffix = Layout.controlTopic("");
    return Cluster.await(cluster.admin().listTopics().names()).stream()
        .filter(topic -> topic.endsWith(suffix))
        .map(topic -> topic.substring(0, topic.length() - suffix.length()))
        .filter(id -> only == null || only.equals(id))
        .sorted()
        .toList();
  }

  private static Entry entry(String id, Cluster cluster, ClientSettings clients) {
    try (StoredApplication stored = StoredApplication.open(id, cluster, clients)) {
      return stored
          .standingIfStarted()
          .map(
              standing ->
                  new Entry(
                      id,
                      standing.state().name(),
                      standing.instances().size(),
                      List.copyOf(standing.manifest().inputPartitions().keySet()),
                      null))
          .orElse(new Entry(id, "NEW", 0, List.of(), null));
    } catch (KafkaException | IllegalStateException | UncheckedIOException e) {
      // One application of another team, or of a later release, must not hide the others.
      return new Entry(id, "UNKNOWN", null, List.of(), Commands.explain(e));
    }
  }

  private static List<String> table(List<Entry> entries) {
    int width = entries.stream().mapToInt(e -> e.application().length()).reduce(11, Math::max);
    String row = "%-" + width + "s  %-9s  %-9s  %s";
    List<String> lines = new ArrayList<>();
    lines.add(row.formatted("APPLICATION", "STATE", "INSTANCES", "READS"));
    for (Entry entry : entries) {
      String last = Objects.requireNonNullElse(entry.problem(), String.join(", ", entry.reads()));
      lines.add(
          row.formatted(
                  entry.application(),
                  entry.state(),
                  Objects.toString(entry.instances(), "?"),
                  last)
              .stripTrailing());
    }
    return lines;
  }
}
