package dev.millrace.internal.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.millrace.internal.registry.HttpCalls.Reply;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.NameValidator;
import org.apache.avro.Schema;
import org.apache.kafka.common.errors.SerializationException;
import org.jspecify.annotations.Nullable;

/**
 * Makes the calls of the registry's API, and keeps nothing. It throws a {@link
 * SerializationException} only where the registry itself says no. It is for one thread.
 */
public final class RegistryClient {
  private static final int SUBJECT_NOT_FOUND = 40401;
  private static final int SCHEMA_NOT_FOUND = 40403;

  private final RegistryConnection connection;
  private final String query;

  /** Holds a schema and its id. */
  public record Registered(int id, Schema schema) {}

  /** With no patience given, a call waits for a registry that is down until it is interrupted. */
  public RegistryClient(RegistrySettings settings, @Nullable Duration patience) {
    connection = new RegistryConnection(settings, patience);
    query = settings.flag("normalize.schemas") ? "?normalize=true" : "";
  }

  public Schema schemaOf(int id) {
    if (id < 0) {
      throw new SerializationException("No schema has the id " + id);
    }
    String what = "the schema with id " + id;
    return parse(call("/schemas/ids/" + id, null, "schema", "give " + what), what);
  }

  /** Returns a version of a subject, which is a number or {@code latest}. */
  public Registered version(String subject, String version) {
    JsonNode reply = fetch(subject, version);
    return new Registered(reply.path("id").asInt(), parse(reply, "subject " + subject));
  }

  /** Returns the id of a schema, and first adds it to the subject if it is new there. */
  int register(String subject, Schema schema) {
    String what = "take schema %s into subject %s".formatted(schema.getFullName(), subject);
    return call(path(subject) + "/versions" + query, body(schema), "id", what).path("id").asInt();
  }

  /** Returns the id of a schema that the subject has. */
  int lookUp(String subject, Schema schema) {
    String what =
        "find schema %s in subject %s, where auto.register.schemas=false needs it"
            .formatted(schema.getFullName(), subject);
    return call(path(subject) + query, body(schema), "id", what).path("id").asInt();
  }

  private JsonNode fetch(String subject, String version) {
    String what = "give version %s of subject %s".formatted(version, subject);
    return call(path(subject) + "/versions/" + version, null, "schema", what);
  }

  private JsonNode call(String path, @Nullable JsonNode body, String field, String what) {
    Reply reply = connection.call(path, body);
    if (reply.isOk() && reply.json().hasNonNull(field)) {
      return reply.json();
    }
    // A registry gives the plain code 404 for a path that it does not have.
    boolean notFound =
        reply.errorCode() >= SUBJECT_NOT_FOUND && reply.errorCode() <= SCHEMA_NOT_FOUND;
    if (notFound || reply.refusesSchema()) {
      throw new SerializationException(
          "The schema registry at %s cannot %s: %s (status %d)"
              .formatted(connection, what, reply.json().path("message").asText(), reply.status()));
    }
    throw connection.unexpected(path, reply);
  }

  private Schema parse(JsonNode reply, String what) {
    String type = reply.path("schemaType").asText("AVRO");
    if (!type.equals("AVRO")) {
      throw new SerializationException(
          "Only Avro can be read, but " + what + " is of type " + type);
    }
    // The registry has accepted the schema, perhaps under an Avro that checked less.
    Schema.Parser parser =
        new Schema.Parser(NameValidator.NO_VALIDATION).setValidateDefaults(false);
    try {
      return parse(reply, parser, new HashSet<>());
    } catch (AvroRuntimeException e) {
      throw new SerializationException("Avro cannot parse " + what + ": " + e.getMessage(), e);
    }
  }

  private Schema parse(JsonNode reply, Schema.Parser parser, Set<String> known) {
    for (JsonNode reference : reply.path("references")) {
      if (known.add(reference.path("name").asText())) {
        int version = reference.path("version").asInt();
        String subject = reference.path("subject").asText();
        parse(fetch(subject, version < 0 ? "latest" : Integer.toString(version)), parser, known);
      }
    }
    return parser.parse(reply.path("schema").asText());
  }

  private static String path(String subject) {
    return "/subjects/" + URLEncoder.encode(subject, UTF_8).replace("+", "%20");
  }

  private static JsonNode body(Schema schema) {
    return JsonNodeFactory.instance.objectNode().put("schema", schema.toString());
  }
}
