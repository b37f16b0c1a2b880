package dev.millrace.examples.service;

import dev.millrace.MillraceOptions;
import dev.millrace.examples.support.ExampleCommand;
import dev.millrace.examples.support.UserError;
import dev.millrace.examples.support.Workspace;
import dev.millrace.registry.EmbeddedRegistry;
import dev.millrace.registry.SchemaRegistry;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Runs the service on made-up orders, and shows what it writes and answers. */
@Command(
    name = "service",
    description =
        "Runs a Spring Boot service, with its broker and schema registry. Ctrl-C stops it.")
public final class ServiceCommand extends ExampleCommand {
  private static final Duration QUERY_INTERVAL = Duration.ofSeconds(4);

  @Option(
      names = "--port",
      paramLabel = "PORT",
      defaultValue = "8080",
      description = "The service's port. By default 8080, and 0 picks a free one.")
  int port;

  @Option(
      names = "--results",
      paramLabel = "N",
      description = "Stop once this many sums have been written.")
  long results = Long.MAX_VALUE;

  @Override
  protected void run(Workspace workspace) {
    if (port < 0 || port > 65_535) {
      throw new UserError("--port must be from 0 to 65535, not " + port + ".");
    }
    Path project = Path.of(System.getProperty("examples.home", "examples"), "service");
    EmbeddedRegistry registry = workspace.own(EmbeddedRegistry::start);
    Shop shop =
        workspace.own(
            () ->
                new Shop(
                    workspace.cluster(),
                    SchemaRegistry.of(registry.url()),
                    project.resolve("src/main/avro")));

    MillraceOptions options = workspace.newPipeline().getOptions().as(MillraceOptions.class);
    Map<String, Object> properties = new TreeMap<>();
    properties.put("server.port", port);
    properties.put("shop.topic-prefix", options.getApplicationId() + "-");
    properties.put("spring.kafka.bootstrap-servers", options.getBootstrapServers());
    properties.put("spring.kafka.properties.schema.registry.url", registry.url());
    properties.put("spring.kafka.streams.application-id", options.getApplicationId());
    properties.put("millrace.state-dir", options.getStateDir());
    properties.put("millrace.shuffle-partitions", options.getShufflePartitions());
    properties.put("millrace.stream-threads", options.getStreamThreads());
    properties.values().removeIf(Objects::isNull);

    out().println("Starting the service ...");
    ServiceProcess service =
        workspace.own(() -> new ServiceProcess(project.resolve("target"), properties));
    String address = service.awaitReady();
    out()
        .printf(
            "Try %1$s/sales/north and %1$s/actuator/health, and stop it with Ctrl-C.%n", address);

    long askedAt = System.nanoTime();
    while (shop.sumsSeen() < results) {
      service.checkRunning();
      shop.sendOrder();
      shop.poll().forEach(out()::println);
      if (System.nanoTime() - askedAt > QUERY_INTERVAL.toNanos()) {
        out().println("GET /sales/north  " + service.get("/sales/north").body());
        askedAt = System.nanoTime();
      }
    }
    out().println("GET /actuator/health  " + service.get("/actuator/health").body());
  }
}
