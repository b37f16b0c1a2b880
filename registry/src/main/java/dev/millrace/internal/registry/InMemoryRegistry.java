package dev.millrace.internal.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.avro.Schema;
import org.apache.avro.SchemaCompatibility;

/** Answers the calls of the registry's API that a serializer or deserializer makes. */
public final class InMemoryRegistry {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Pattern BY_ID = Pattern.compile("GET /schemas/ids/(\\d{1,10})");
  private static final Pattern VERSION =
      Pattern.compile("GET /subjects/([^/]+)/versions/(latest|\\d{1,9})");
  private static final Pattern POST = Pattern.compile("POST /subjects/([^/]+)(/versions)?");

  /** A schema's id is its place in this list, counted from 1. */
  private final List<String> schemas = new ArrayList<>();

  /** This map has the id of each version of each subject. */
  private final Map<String, List<Integer>> subjects = new TreeMap<>();

  /** Says what the API answers with. */
  private static final class Refusal extends IllegalArgumentException {
    private final int code;

    Refusal(int code, String message) {
      super(message);
      this.code = code;
    }
  }

  /** Answers one call. */
  public void handle(HttpExchange exchange) throws IOException {
    try (exchange) {
      int status = 200;
      Object reply;
      try {
        reply =
            answer(
                exchange.getRequestMethod() + " " + exchange.getRequestURI().getRawPath(),
                exchange.getRequestBody().readAllBytes());
      } catch (Refusal e) {
        status = e.code < 1_000 ? e.code : e.code / 100;
        reply = Map.of("error_code", e.code, "message", String.valueOf(e.getMessage()));
      }
      byte[] bytes = JSON.writeValueAsBytes(reply);
      exchange.getResponseHeaders().set("Content-Type", "application/vnd.schemaregistry.v1+json");
      exchange.sendResponseHeaders(status, bytes.length);
      exchange.getResponseBody().write(bytes);
    }
  }

  private synchronized Object answer(String call, byte[] body) {
    Matcher byId = BY_ID.matcher(call);
    Matcher version = VERSION.matcher(call);
    Matcher post = POST.matcher(call);
    if (byId.matches()) {
      long id = Long.parseLong(byId.group(1));
      if (id < 1 || id > schemas.size()) {
        throw new Refusal(40403, "Schema " + id + " not found");
      }
      return Map.of("schema", schemas.get((int) id - 1));
    } else if (version.matches()) {
      String subject = URLDecoder.decode(version.group(1), UTF_8);
      return describe(
          subject,
          version.group(2).equals("latest")
              ? versions(subject).size()
              : Integer.parseInt(version.group(2)));
    } else if (post.matches()) {
      String subject = URLDecoder.decode(post.group(1), UTF_8);
      Schema schema = parse(body);
      return post.group(2) == null
          ? lookUp(subject, schema)
          : Map.of("id", register(subject, schema));
    } else if (call.equals("GET /subjects")) {
      return List.copyOf(subjects.keySet());
    }
    throw new Refusal(404, "HTTP 404 Not Found");
  }

  /**
   * Adds a version to a subject, unless it has that schema, and returns the schema's id.
   *
   * @throws IllegalArgumentException if it cannot read what the subject's latest version wrote
   */
  public synchronized int register(String subject, Schema schema) {
    List<Integer> versions = subjects.computeIfAbsent(subject, unused -> new ArrayList<>());
    int id = schemas.indexOf(schema.toString()) + 1;
    if (versions.contains(id)) {
      return id;
    }
    if (!versions.isEmpty()) {
      Schema latest = new Schema.Parser().parse(schemas.get(versions.get(versions.size() - 1) - 1));
      if (!SchemaCompatibility.checkReaderWriterCompatibility(schema, latest)
          .getResult()
          .getIncompatibilities()
          .isEmpty()) {
        throw new Refusal(409, "The schema is incompatible with the latest of subject " + subject);
      }
    }
    if (id == 0) {
      schemas.add(schema.toString());
      id = schemas.size();
    }
    versions.add(id);
    return id;
  }

  private Object lookUp(String subject, Schema schema) {
    int index = versions(subject).indexOf(schemas.indexOf(schema.toString()) + 1);
    if (index < 0) {
      throw new Refusal(40403, "Schema not found");
    }
    return describe(subject, index + 1);
  }

  private Object describe(String subject, int version) {
    List<Integer> versions = versions(subject);
    if (version < 1 || version > versions.size()) {
      throw new Refusal(40402, "Version " + version + " not found");
    }
    int id = versions.get(version - 1);
    return Map.of("subject", subject, "version", version, "id", id, "schema", schemas.get(id - 1));
  }

  private List<Integer> versions(String subject) {
    List<Integer> versions = subjects.get(subject);
    if (versions == null) {
      throw new Refusal(40401, "Subject '" + subject + "' not found");
    }
    return versions;
  }

  private static Schema parse(byte[] body) {
    try {
      return new Schema.Parser().parse(JSON.readTree(body).path("schema").asText());
    } catch (IOException | RuntimeException e) {
      throw new Refusal(42201, "Invalid Avro schema: " + e.getMessage());
    }
  }
}
