package dev.millrace.internal.spring;

import dev.millrace.MillraceOptions;
import dev.millrace.internal.kafka.FrameworkOptions;
import dev.millrace.internal.spring.PropertyNames.Shape;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.ssl.NoSuchSslBundleException;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.io.ResourceLoader;
import org.springframework.util.StringUtils;

/**
 * Reads those of {@code spring.kafka.*} that Boot would give to Kafka Streams. Boot's own class for
 * them needs spring-kafka, and is in another package in each major version.
 */
final class KafkaProperties {
  private static final Logger LOG = LoggerFactory.getLogger(KafkaProperties.class);
  private static final String BUNDLE = "ssl.bundle";
  private static final String COMMON = "spring.kafka.";
  private static final String STREAMS = COMMON + "streams.";
  static final String AUTO_STARTUP = STREAMS + "auto-startup";

  /** This map has the Kafka setting for each property that may stand under either prefix. */
  private static final Map<String, String> SETTINGS =
      Map.ofEntries(
          Map.entry("client-id", "client.id"),
          Map.entry("security.protocol", "security.protocol"),
          Map.entry("ssl.protocol", "ssl.protocol"),
          Map.entry("ssl.key-password", "ssl.key.password"),
          Map.entry("ssl.key-store-certificate-chain", "ssl.keystore.certificate.chain"),
          Map.entry("ssl.key-store-key", "ssl.keystore.key"),
          Map.entry("ssl.key-store-location", "ssl.keystore.location"),
          Map.entry("ssl.key-store-password", "ssl.keystore.password"),
          Map.entry("ssl.key-store-type", "ssl.keystore.type"),
          Map.entry("ssl.trust-store-certificates", "ssl.truststore.certificates"),
          Map.entry("ssl.trust-store-location", "ssl.truststore.location"),
          Map.entry("ssl.trust-store-password", "ssl.truststore.password"),
          Map.entry("ssl.trust-store-type", "ssl.truststore.type"));

  private static final Map<String, String> STREAMS_SETTINGS =
      Map.of(
          "application-id", "application.id",
          "replication-factor", "replication.factor",
          "state-dir", "state.dir");

  private final ConfigurableEnvironment environment;
  private final ResourceLoader resources;
  private final Binder binder;
  private final Map<String, String> settings = new TreeMap<>();
  private final Map<String, Shape> known = new HashMap<>(Map.of(AUTO_STARTUP, Shape.VALUE));

  KafkaProperties(ConfigurableEnvironment environment, ResourceLoader resources) {
    this.environment = environment;
    this.resources = resources;
    this.binder = Binder.get(environment);
  }

  /**
   * Hands the settings to the options. An option that is set wins over its property here. A service
   * connection wins over both, so that a test never reaches the cluster that they name.
   *
   * @throws IllegalArgumentException for a property that Millrace cannot obey
   */
  void addTo(
      MillraceOptions options,
      ObjectProvider<SslBundles> bundles,
      @Nullable ServiceConnection connection) {
    read(COMMON);
    STREAMS_SETTINGS.forEach((property, name) -> take(STREAMS + property, name));
    read(STREAMS);
    Set<String> unknown = PropertyNames.unknown(environment, "spring.kafka.streams", known);
    if (!unknown.isEmpty()) {
      throw new IllegalArgumentException(
          ("%s has no meaning for Millrace. Remove it, or give a single value in place of a list or a map."
                  + " Kafka's own settings go under %sproperties.")
              .formatted(String.join(" or ", unknown), STREAMS));
    }

    if (connection != null) {
      options.setBootstrapServers(String.join(",", connection.servers()));
      if (StringUtils.hasText(connection.securityProtocol())) {
        settings.put("security.protocol", connection.securityProtocol());
      }
    }
    if (connection != null && connection.bundle() != null) {
      use(connection.bundle(), "the KafkaConnectionDetails bean");
    } else {
      readBundle(bundles);
    }

    String id = settings.remove("application.id");
    String servers = settings.remove("bootstrap.servers");
    String stateDir = settings.remove("state.dir");
    if (options.getApplicationId() == null) {
      options.setApplicationId(
          id != null ? id : environment.getProperty("spring.application.name"));
    }
    if (options.getBootstrapServers() == null) {
      options.setBootstrapServers(servers);
    }
    if (options.getStateDir() == null) {
      options.setStateDir(stateDir);
    }
    options
        .as(FrameworkOptions.class)
        .setFrameworkKafkaSettings(new FrameworkOptions.Settings("spring.kafka", settings));
  }

  private void readBundle(ObjectProvider<SslBundles> bundles) {
    for (String property : List.of(STREAMS + BUNDLE, COMMON + BUNDLE)) {
      String name = binder.bind(property, String.class).orElse("");
      if (StringUtils.hasText(name)) {
        try {
          use(bundles.getObject().getBundle(name), property);
        } catch (NoSuchSslBundleException e) {
          throw new IllegalArgumentException(
              "%s is '%s', but spring.ssl.bundle has no such bundle.".formatted(property, name), e);
        }
        return;
      }
    }
  }

  /** As in Boot, a bundle takes the place of all other stores. */
  private void use(SslBundle bundle, String source) {
    for (String name : List.copyOf(settings.keySet())) {
      if (name.matches("ssl\\.(key|keystore|truststore)\\..*")) {
        LOG.warn("{} has no effect: the SSL bundle of {} takes its place.", name, source);
        settings.remove(name);
      }
    }
    SslBundleSettings.of(bundle, source).forEach(settings::putIfAbsent);
  }

  private void read(String prefix) {
    known.put(prefix + "bootstrap-servers", Shape.LIST);
    known.put(prefix + "properties", Shape.MAP);
    known.put(prefix + BUNDLE, Shape.VALUE);
    binder
        .bind(prefix + "bootstrap-servers", Bindable.listOf(String.class))
        .ifBound(servers -> settings.put("bootstrap.servers", String.join(",", servers)));
    SETTINGS.forEach((property, name) -> take(prefix + property, name));
    binder
        .bind(prefix + "properties", Bindable.mapOf(String.class, String.class))
        .ifBound(settings::putAll);
  }

  private void take(String property, String name) {
    known.put(property, Shape.VALUE);
    binder
        .bind(property, String.class)
        .ifBound(
            value ->
                settings.put(name, name.endsWith(".location") ? file(property, value) : value));
  }

  private String file(String property, String location) {
    try {
      return resources.getResource(location).getFile().getAbsolutePath();
    } catch (IOException e) {
      throw new IllegalArgumentException(
          "%s is %s, but Kafka needs a file outside the jar. Give it as file:PATH."
              .formatted(property, location),
          e);
    }
  }
}
