package dev.millrace.examples.service;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.examples.support.UserError;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.errors.InterruptException;

/** Runs the service's executable jar. Closing it sends SIGTERM, and waits for the exit. */
final class ServiceProcess implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofMinutes(3);
  private static final Pattern PORT = Pattern.compile("Tomcat started on port (\\d+)");

  private final HttpClient http = HttpClient.newHttpClient();
  private final Path log;
  private final Process process;
  private String address = "";

  ServiceProcess(Path target, Map<String, Object> properties) {
    Path jar = target.resolve("service.jar");
    if (!Files.exists(jar)) {
      throw new UserError(
          jar + " is missing. Start this example with examples/run, which builds it.");
    }
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-XX:TieredStopAtLevel=1", "-jar", jar.toString()));
    properties.forEach((name, value) -> command.add("--" + name + "=" + value));
    try {
      log = Files.createTempFile(target, "service-", ".log");
      process =
          new ProcessBuilder(command)
              .redirectErrorStream(true)
              .redirectOutput(log.toFile())
              .start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Waits until the service's readiness probe passes, and returns its address. */
  String awaitReady() {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    try {
      while (address.isEmpty() || get("/actuator/health/readiness").statusCode() != 200) {
        checkRunning();
        if (System.nanoTime() - deadline > 0) {
          throw new UserError("The service has not become ready. Its log is " + log);
        }
        Thread.sleep(250);
        Matcher port = PORT.matcher(new String(Files.readAllBytes(log), UTF_8));
        if (port.find()) {
          address = "http://127.0.0.1:" + port.group(1);
        }
      }
      return address;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
  }

  void checkRunning() {
    if (!process.isAlive()) {
      throw new UserError(
          "The service has ended. If its port is taken, give --port. Its log is " + log);
    }
  }

  HttpResponse<String> get(String path) {
    try {
      return http.send(
          HttpRequest.newBuilder(URI.create(address + path)).timeout(PATIENCE).build(),
          HttpResponse.BodyHandlers.ofString());
    } catch (IOException e) {
      throw new UserError("The service does not answer. Its log is " + log, e);
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
  }

  @Override
  public void close() {
    process.destroy();
    process.onExit().completeOnTimeout(process, 1, TimeUnit.MINUTES).join().destroyForcibly();
  }
}
