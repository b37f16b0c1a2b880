package dev.millrace.benchmarks.harness;

import dev.millrace.benchmarks.jobs.Job;
import dev.millrace.benchmarks.jobs.Workload;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import org.apache.commons.io.file.PathUtils;

/** One engine running one job, on fresh topics and an empty state directory. */
final class Deployment implements AutoCloseable {
  final Cluster cluster;
  final Job job;
  final Jvm jvm;

  Deployment(
      Cluster cluster, Settings settings, Engine engine, Dataset data, String id, long commitMillis)
      throws IOException, ExecutionException, InterruptedException {
    this.cluster = cluster;
    Path directory = Files.createDirectory(cluster.scratch.resolve(id));
    job =
        new Job(
            data.workload(),
            id,
            cluster.address,
            Files.createDirectory(directory.resolve("state")),
            data.keys(),
            data.spanMillis(),
            commitMillis);
    cluster.deleteTopics();
    cluster.createTopics(job);
    if (data.workload() == Workload.TABLE_JOIN
        || (engine == Engine.DSL && data.workload() == Workload.ENRICH)) {
      Loader.loadTable(job);
    }
    List<String> arguments = new ArrayList<>();
    arguments.add("-Xmx" + settings.heap);
    // These two make profiles exact, at no cost in speed.
    arguments.addAll(List.of("-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints"));
    if (engine.module.equals("flink")) {
      arguments.add("--add-opens=java.base/java.lang=ALL-UNNAMED");
      arguments.add("--add-opens=java.base/java.util=ALL-UNNAMED");
    }
    arguments.addAll(settings.jvmOptions);
    arguments.addAll(engine.command(job));
    jvm =
        new Jvm(
            Settings.home().resolve(engine.module),
            arguments,
            directory,
            settings.out.resolve(id + ".log"));
  }

  @Override
  public void close() throws IOException {
    jvm.close();
    PathUtils.deleteDirectory(cluster.scratch.resolve(job.id()));
  }
}
