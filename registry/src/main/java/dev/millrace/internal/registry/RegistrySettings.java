package dev.millrace.internal.registry;

import static java.util.Objects.requireNonNull;

import java.io.Serializable;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.net.ssl.SSLSocketFactory;
import org.apache.avro.Schema;
import org.apache.avro.generic.IndexedRecord;
import org.apache.avro.specific.SpecificRecord;
import org.apache.beam.sdk.extensions.avro.coders.AvroCoder;
import org.apache.beam.sdk.extensions.avro.io.AvroDatumFactory;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.types.Password;
import org.apache.kafka.common.security.ssl.DefaultSslEngineFactory;
import org.jspecify.annotations.Nullable;

/** Picks a registry's settings, under Confluent's names, out of a client's, and checks them. */
public final class RegistrySettings implements Serializable {
  private static final long serialVersionUID = 1;

  public static final String URL = "schema.registry.url";
  private static final String PREFIX = "schema.registry.";
  private static final String TLS_PREFIX = PREFIX + "ssl.";
  private static final String HOST_CHECK = TLS_PREFIX + "endpoint.identification.algorithm";

  private static final Pattern TLS =
      Pattern.compile(
          Pattern.quote(TLS_PREFIX)
              + "((key|trust)store\\.(type|location|password)|keystore\\.(key|certificate\\.chain)"
              + "|truststore\\.certificates|key\\.password|protocol|provider"
              + "|(key|trust)manager\\.algorithm|endpoint\\.identification\\.algorithm)");

  /** A setting that matches is meant for a registry's client, so it must not be passed over. */
  private static final Pattern OF_A_REGISTRY =
      Pattern.compile(
          "(schema\\.registry|basic\\.auth|bearer\\.auth|use\\.latest|use\\.schema|rule\\.(executors|actions)"
              + "|validation\\.rules|request\\.header|schema\\.format|specific\\.avro"
              + "|((key|value)\\.)?subject\\.name\\.strategy"
              + "|context\\.name\\.strategy|(key|value)\\.schema\\.id|proxy\\.(host|port))(\\..*)?");

  /** Each of these settings is taken only with the value that asks for what always happens. */
  private static final Map<String, String> FIXED =
      Map.of(
          "id.compatibility.strict", "true",
          "latest.compatibility.strict", "true",
          "latest.cache.ttl.sec", "-1",
          "avro.reflection.allow.null", "false",
          "avro.fail.on.trailing.data", "true",
          "propagate.schema.tags", "false",
          "rule.service.loader.enable", "false");

  /** These size the caches and pace the retries of Confluent's client, and change no result. */
  private static final Set<String> HARMLESS =
      Set.of(
          "max.schemas.per.subject",
          "latest.cache.size",
          "max.retries",
          "retries.wait.ms",
          "retries.max.wait.ms");

  private static final String SPECIFIC = "specific.avro.reader";
  private static final String REFLECTION = "schema.reflection";
  private static final String CONVERTERS = "avro.use.logical.type.converters";

  private static final ConfigDef DEFINITIONS = definitions();

  /** KafkaIO shows a step's settings in its display data, where this shows nothing. */
  private record Secret(String text) implements Serializable {
    @Override
    public String toString() {
      return Password.HIDDEN;
    }
  }

  private final TreeMap<String, String> values = new TreeMap<>();

  /**
   * Takes the settings that concern a registry, and resolves references to config providers.
   *
   * @throws ConfigException if one is missing, wrong or not supported
   */
  public RegistrySettings(Map<String, ?> client) {
    Map<String, Object> plain = new HashMap<>();
    client.forEach(
        (key, value) -> {
          if (value != null) {
            plain.put(key, plain(value));
          }
        });
    new AbstractConfig(new ConfigDef(), plain, false).originals().forEach(this::take);
    urls();
    subjectStrategy(true);
    subjectStrategy(false);
    Credentials.of(this);
    tls();
  }

  private static ConfigDef definitions() {
    ConfigDef all = new ConfigDef();
    define(
        all,
        ConfigDef.Type.PASSWORD,
        null,
        URL,
        "basic.auth.user.info",
        "bearer.auth.token",
        "bearer.auth.issuer.endpoint.url",
        "bearer.auth.client.secret");
    define(
        all,
        ConfigDef.Type.STRING,
        null,
        "basic.auth.credentials.source",
        "bearer.auth.credentials.source",
        "bearer.auth.client.id",
        "bearer.auth.scope",
        "bearer.auth.logical.cluster",
        "bearer.auth.identity.pool.id");
    define(
        all,
        ConfigDef.Type.STRING,
        "TopicNameStrategy",
        "key.subject.name.strategy",
        "value.subject.name.strategy");
    define(all, ConfigDef.Type.BOOLEAN, true, "auto.register.schemas");
    define(
        all,
        ConfigDef.Type.BOOLEAN,
        false,
        "normalize.schemas",
        "use.latest.version",
        "avro.remove.java.properties");
    define(all, ConfigDef.Type.BOOLEAN, false, SPECIFIC, REFLECTION, CONVERTERS);
    define(all, ConfigDef.Type.INT, -1, "use.schema.id");
    define(all, ConfigDef.Type.INT, 5_000, "http.connect.timeout.ms");
    define(all, ConfigDef.Type.INT, 10_000, "http.read.timeout.ms");
    return all;
  }

  private static void define(
      ConfigDef all, ConfigDef.Type type, @Nullable Object fallback, String... names) {
    for (String name : names) {
      ConfigDef.Validator range = name.endsWith(".ms") ? ConfigDef.Range.atLeast(1) : null;
      all.define(name, type, fallback, range, ConfigDef.Importance.LOW, "");
    }
  }

  private static Object plain(Object value) {
    if (value instanceof Secret secret) {
      return secret.text();
    } else if (value instanceof Collection<?> list) {
      return list.stream().map(String::valueOf).collect(Collectors.joining(","));
    } else if (value instanceof Class<?> type) {
      return type.getName();
    }
    return value instanceof Password password ? password.value() : value;
  }

  private void take(String key, Object value) {
    String name = key.startsWith(PREFIX) && !key.equals(URL) ? key.substring(PREFIX.length()) : key;
    String text = value.toString().strip();
    if (TLS.matcher(key).matches()) {
      values.put(key, text);
    } else if (DEFINITIONS.names().contains(name)) {
      // A template often leaves a setting empty where it does not apply.
      if (!text.isEmpty() && !text.equals(values.computeIfAbsent(name, unused -> text))) {
        throw new ConfigException("%s and %s%s differ. Give one.".formatted(name, PREFIX, name));
      }
    } else if (FIXED.containsKey(name)) {
      if (!text.isEmpty() && !text.equalsIgnoreCase(FIXED.get(name))) {
        throw new ConfigException(
            "The schema registry's setting %s is supported only as %s. Remove it."
                .formatted(key, FIXED.get(name)));
      }
    } else if (!HARMLESS.contains(name) && OF_A_REGISTRY.matcher(key).matches()) {
      throw new ConfigException(
          "The schema registry's setting " + key + " is not supported. Remove it.");
    }
  }

  /**
   * Refuses a setting that asks for other Java types than a read's coder gives.
   *
   * @throws ConfigException if there is one
   */
  public void requireAgreement(AvroCoder<?> coder) {
    if (coder.getSchema().getType() != Schema.Type.RECORD) {
      return;
    }
    boolean specific = SpecificRecord.class.isAssignableFrom(coder.getType());
    boolean generic = !specific && IndexedRecord.class.isAssignableFrom(coder.getType());
    require(SPECIFIC, specific, coder);
    // A generated class has its own schema and conversions, whatever the other two say.
    if (!specific) {
      require(REFLECTION, !generic, coder);
    }
    if (coder.getDatumFactory().getClass() == AvroDatumFactory.GenericDatumFactory.class) {
      require(CONVERTERS, false, coder);
    }
  }

  private void require(String name, boolean actual, AvroCoder<?> coder) {
    if (values.containsKey(name) && flag(name) != actual) {
      throw new ConfigException(
          ("The schema registry's setting %s is %s, but a read's coder decides its Java types, and"
                  + " this one of %s does otherwise. Remove the setting, or use another coder.")
              .formatted(name, !actual, coder.getType().getName()));
    }
  }

  /** Returns these settings, and those of a client where these have none. */
  public RegistrySettings over(Map<String, ?> client) {
    Map<String, Object> merged = new HashMap<>(client);
    merged.putAll(values);
    return new RegistrySettings(merged);
  }

  /** Returns the settings, with each secret in a form that only this class can read. */
  public Map<String, Object> asMap() {
    Map<String, Object> map = new TreeMap<>();
    values.forEach((name, text) -> map.put(name, isSecret(name, text) ? new Secret(text) : text));
    return map;
  }

  private static boolean isSecret(String name, String text) {
    ConfigDef.ConfigKey definition = DEFINITIONS.configKeys().get(name);
    return name.equals(URL)
        ? text.contains("@")
        : definition == null || definition.type == ConfigDef.Type.PASSWORD;
  }

  Optional<String> text(String name) {
    return Optional.ofNullable(values.get(name));
  }

  String required(String name) {
    return text(name)
        .orElseThrow(
            () -> new ConfigException("The schema registry's setting " + name + " is missing."));
  }

  boolean flag(String name) {
    return (Boolean) parsed(name);
  }

  int number(String name) {
    return (Integer) parsed(name);
  }

  private Object parsed(String name) {
    return requireNonNull(DEFINITIONS.parse(values).get(name));
  }

  SubjectStrategy subjectStrategy(boolean isKey) {
    String name = (isKey ? "key" : "value") + ".subject.name.strategy";
    return SubjectStrategy.named(name, (String) parsed(name));
  }

  /** Returns the registry's addresses. They may hold a password. */
  List<URI> urls() {
    return Stream.of(required(URL).split(",", -1)).map(text -> address(URL, text.strip())).toList();
  }

  /** The message does not quote the address, which may hold a password. */
  static URI address(String setting, String text) {
    try {
      URI uri = new URI(text);
      if (text.matches("https?://[^/].*")) {
        return uri;
      }
    } catch (URISyntaxException e) {
      throw new ConfigException("%s is no URL: %s.".formatted(setting, e.getReason()));
    }
    throw new ConfigException(
        setting + " must start with http:// or https://. In a test, use EmbeddedRegistry's URL.");
  }

  /** Returns the factory of TLS sockets, unless the JVM's own serves. */
  Optional<SSLSocketFactory> tls() {
    Map<String, String> given = new HashMap<>();
    values.forEach(
        (name, text) -> {
          if (name.startsWith(TLS_PREFIX)) {
            given.put(name.substring(PREFIX.length()), text);
          }
        });
    if (given.isEmpty()) {
      return Optional.empty();
    }
    try (DefaultSslEngineFactory factory = new DefaultSslEngineFactory()) {
      factory.configure(new ConfigDef().withClientSslSupport().parse(given));
      return Optional.of(factory.sslContext().getSocketFactory());
    } catch (KafkaException e) {
      throw new ConfigException("The settings " + TLS_PREFIX + "* are wrong: " + e.getMessage());
    }
  }

  boolean checksHostName() {
    return !"".equals(values.get(HOST_CHECK));
  }
}
