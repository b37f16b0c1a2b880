package dev.millrace.internal.status;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.internal.inspect.KeyedStep;
import dev.millrace.internal.query.KeyStateJson;
import dev.millrace.internal.query.KeyText;
import dev.millrace.internal.query.OwnerClient;
import dev.millrace.internal.query.StateQueries;
import dev.millrace.internal.query.UnavailableException;
import dev.millrace.internal.status.StatusServer.Reply;
import dev.millrace.internal.status.StatusServer.Route;
import java.io.IOException;
import java.net.URI;
import java.net.URLDecoder;
import java.time.Duration;
import java.util.Base64;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.Semaphore;

/** Serves queries on keyed state: those of people and programs, and those of other instances. */
final class QueryRoutes {
  /** Queries wait, so each route admits only this many, and leaves threads for health checks. */
  private static final int MOST_AT_ONCE = 32;

  private static final ObjectMapper JSON = new ObjectMapper();
  private static final String ENCODED_KEY = "encodedKey";

  private record Listed(String step, String key) {}

  private interface Answer {
    byte[] to(Map<String, String> parameters) throws IOException;
  }

  private final StateQueries queries;

  QueryRoutes(StateQueries queries) {
    this.queries = queries;
  }

  Map<String, Route> all() {
    return Map.of("/query", route(this::forUser), OwnerClient.PATH, route(this::forInstance));
  }

  private Route route(Answer answer) {
    Semaphore slots = new Semaphore(MOST_AT_ONCE);
    return request -> {
      if (!queries.isOn()) {
        return Reply.text(404, "Queries are off. Start every instance with --queryable.");
      } else if (!slots.tryAcquire()) {
        return Reply.text(503, "There are too many queries at once. Try again.");
      }
      try {
        return new Reply(200, "application/json", answer.to(parameters(request)));
      } catch (IllegalArgumentException e) {
        return Reply.text(400, String.valueOf(e.getMessage()));
      } catch (UnavailableException e) {
        return Reply.text(503, String.valueOf(e.getMessage()));
      } finally {
        slots.release();
      }
    };
  }

  private byte[] forUser(Map<String, String> parameters) throws IOException {
    if (parameters.isEmpty()) {
      return JSON.writeValueAsBytes(
          queries.steps().stream()
              .map(step -> new Listed(step.stage().name(), KeyText.form(step.keyCoder())))
              .toList());
    }
    KeyedStep step = queries.step(take(parameters, "step"));
    byte[] key =
        parameters.containsKey(ENCODED_KEY)
            ? takeEncodedKey(parameters)
            : KeyText.encode(step.keyCoder(), parameters.remove("key"));
    if (!parameters.isEmpty()) {
      throw new IllegalArgumentException(
          "A query takes step, and either key or encodedKey. Remove " + parameters.keySet() + ".");
    }
    return KeyStateJson.of(
        step.stage().name(), queries.query(step, key, StateQueries.DEFAULT_TIMEOUT));
  }

  private byte[] forInstance(Map<String, String> parameters) throws IOException {
    return JSON.writeValueAsBytes(
        queries.answer(
            take(parameters, "instance"),
            take(parameters, "step"),
            takeEncodedKey(parameters),
            Duration.ofMillis(Long.parseLong(take(parameters, "millis")))));
  }

  /** Takes either alphabet of Base64. An unescaped plus sign arrives as a space. */
  private static byte[] takeEncodedKey(Map<String, String> parameters) {
    String text = take(parameters, ENCODED_KEY).replaceAll("[+ ]", "-").replace('/', '_');
    try {
      return Base64.getUrlDecoder().decode(text);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException("encodedKey is not Base64: " + e.getMessage(), e);
    }
  }

  private static String take(Map<String, String> parameters, String name) {
    String value = parameters.remove(name);
    if (value == null) {
      throw new IllegalArgumentException(
          "The query lacks '%s'. It looks like /query?step=Count&key=tea.".formatted(name));
    }
    return value;
  }

  private static Map<String, String> parameters(URI request) {
    Map<String, String> parameters = new TreeMap<>();
    String query = Objects.requireNonNullElse(request.getRawQuery(), "");
    // The server reads each byte as a character, and curl sends UTF-8 without escaping it.
    for (String pair : new String(query.getBytes(ISO_8859_1), UTF_8).split("&", -1)) {
      String[] parts = pair.split("=", 2);
      String name = URLDecoder.decode(parts[0], UTF_8);
      String value = parts.length == 1 ? "" : URLDecoder.decode(parts[1], UTF_8);
      if (!pair.isEmpty() && parameters.put(name, value) != null) {
        throw new IllegalArgumentException("A query takes '%s' only once.".formatted(name));
      }
    }
    return parameters;
  }
}
