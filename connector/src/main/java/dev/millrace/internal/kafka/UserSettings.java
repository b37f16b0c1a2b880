package dev.millrace.internal.kafka;

import static java.util.Objects.requireNonNull;

import dev.millrace.MillraceOptions;
import dev.millrace.internal.kafka.steps.KafkaStep;
import dev.millrace.internal.start.StreamsSettings;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.SaslConfigs;
import org.apache.kafka.common.config.types.Password;
import org.apache.kafka.common.security.JaasContext;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads the user's settings from the options and from KafkaIO steps, and checks them. */
final class UserSettings {
  private static final Logger LOG = LoggerFactory.getLogger(UserSettings.class);

  /** These settings of a step are obeyed elsewhere than in the shared clients. */
  private static final Set<String> OF_THE_STEP =
      Set.of(
          "bootstrap.servers",
          "group.id",
          "auto.offset.reset",
          "enable.auto.commit",
          "interceptor.classes",
          "key.deserializer",
          "value.deserializer",
          "partitioner.class",
          "partitioner.ignore.keys",
          "key.serializer",
          "value.serializer");

  /** This is Kafka's default request size. Frames and rows are cut to fit it. */
  private static final int LEAST_REQUEST_BYTES = 1 << 20;

  private static final String NO_GROUP =
      "a KafkaIO read joins no group. Set the application's own in --kafkaSettings";

  /** The application replaces these settings of a step with its own way, and nothing is lost. */
  private static final Map<String, String> REPLACED =
      Map.of(
          "auto.commit.interval.ms",
          "a read's group follows the application's commits every second",
          "isolation.level",
          "native reads see committed records only",
          "group.instance.id",
          NO_GROUP,
          "group.protocol",
          NO_GROUP,
          "session.timeout.ms",
          NO_GROUP,
          "heartbeat.interval.ms",
          NO_GROUP,
          "max.poll.interval.ms",
          NO_GROUP,
          "partition.assignment.strategy",
          NO_GROUP,
          "client.id",
          "the clients are shared, and named by client.id in --kafkaSettings");

  /**
   * This map has each setting's values that keep exactly-once. A setting with none must be left
   * alone.
   */
  private static final Map<String, Set<String>> GUARDED =
      Map.ofEntries(
          Map.entry("acks", Set.of("all", "-1")),
          Map.entry("enable.idempotence", Set.of("true")),
          Map.entry("max.in.flight.requests.per.connection", Set.of("1", "2", "3", "4", "5")),
          Map.entry("isolation.level", Set.of("read_committed")),
          Map.entry("enable.auto.commit", Set.of("false")),
          Map.entry("group.protocol", Set.of("classic")),
          Map.entry("auto.offset.reset", Set.of("none")),
          Map.entry("transactional.id", Set.of()),
          Map.entry("group.id", Set.of()),
          Map.entry("partition.assignment.strategy", Set.of()));

  private UserSettings() {}

  static List<Setting> of(MillraceOptions options) {
    List<Setting> settings = new ArrayList<>();
    String file = options.getKafkaPropertiesFile();
    if (file != null) {
      Properties properties = new Properties();
      try { // Editors on Windows put a byte order mark in front of the first key.
        properties.load(
            new StringReader(Files.readString(Path.of(file)).replaceFirst("^\\uFEFF", "")));
      } catch (IOException e) {
        throw new IllegalArgumentException("--kafkaPropertiesFile cannot be read: " + e, e);
      }
      new TreeSet<>(properties.stringPropertyNames())
          .forEach(key -> settings.add(new Setting(key, properties.getProperty(key), file)));
    }
    FrameworkOptions.Settings handed =
        options.as(FrameworkOptions.class).getFrameworkKafkaSettings();
    if (handed != null) {
      handed
          .values()
          .forEach((key, value) -> add(settings, new Setting(key, value, handed.source())));
    }
    Map<String, String> inline = Objects.requireNonNullElse(options.getKafkaSettings(), Map.of());
    for (Map.Entry<String, String> entry : inline.entrySet()) {
      Setting setting =
          new Setting(
              entry.getKey(),
              requireNonNull(entry.getValue(), entry.getKey() + " is null"),
              "--kafkaSettings");
      if (setting.isSecret() && !setting.text().startsWith("${")) {
        throw new IllegalArgumentException(
            setting + " is a secret, and options get printed. Put it in --kafkaPropertiesFile.");
      }
      add(settings, setting);
    }
    for (Setting setting : settings) {
      requireSafe(setting);
      if (!setting.isKnown() && !setting.key().startsWith("topic.")) {
        LOG.info("Kafka does not define {}. It is passed on for plug-ins.", setting);
      }
    }
    return settings;
  }

  private static void add(List<Setting> settings, Setting setting) {
    settings.forEach(
        earlier -> requireAgreement(earlier, setting, earlier.key().equals(setting.key())));
    settings.add(setting);
  }

  /** Returns the settings with which a step's own client would connect. */
  static List<Setting> connection(KafkaStep step) {
    return step.settings().entrySet().stream()
        .map(entry -> new Setting(entry.getKey(), entry.getValue(), "'" + step.name() + "'"))
        .filter(s -> s.isSecurity() || !s.isKnown() || s.name().startsWith("config.providers"))
        // Kafka Streams would take these for settings of its own topics.
        .filter(s -> !s.key().startsWith("topic."))
        .toList();
  }

  /** Returns a native step's tuning, narrowed to the client that does its work. */
  static List<Setting> tuning(KafkaStep step) {
    List<Setting> tuning = new ArrayList<>();
    Set<String> connection =
        connection(step).stream().map(Setting::key).collect(Collectors.toSet());
    Set<String> names = step.isRead() ? ConsumerConfig.configNames() : ProducerConfig.configNames();
    String prefix = step.isRead() ? "main.consumer." : "producer.";
    for (Map.Entry<String, Object> entry : step.settings().entrySet()) {
      String name = entry.getKey();
      Setting setting = new Setting(prefix + name, entry.getValue(), "'" + step.name() + "'");
      if (OF_THE_STEP.contains(name) || connection.contains(name)) {
        continue;
      }
      if (!names.contains(name)) {
        LOG.info("{} has no effect: that client has no such setting.", setting);
      } else if (!REPLACED.containsKey(name)) {
        requireSafe(setting);
        tuning.add(setting);
      } else if (!setting.hasValue("read_committed")) {
        LOG.info("{} has no effect: {}.", setting, REPLACED.get(name));
      }
    }
    return tuning;
  }

  /** Refuses a step's transaction timeout unless the application is sure to accept it. */
  static void requireTransactionTimeout(List<Setting> tuning, MillraceOptions options) {
    List<Long> accepted =
        StreamsSettings.acceptedTransactionMillis(options.getTransactionTimeoutSeconds());
    for (Setting setting : tuning) {
      if (setting.name().equals(ProducerConfig.TRANSACTION_TIMEOUT_CONFIG)
          && accepted.stream().noneMatch(setting::hasValue)) {
        throw unsafe(setting);
      }
    }
  }

  static void requireAgreement(Setting one, Setting other, boolean meet) {
    if (meet && !one.hasValue(other.value())) {
      throw new IllegalArgumentException(
          "%s conflicts with %s. The application shares its clients, so give one value."
              .formatted(one, other));
    }
  }

  static IllegalArgumentException unsafe(Setting setting) {
    String remedy =
        switch (setting.name()) {
          case "auto.offset.reset", "group.id" ->
              "Set it on the read, with withConsumerConfigUpdates.";
          case "group.instance.id" -> "Give it or --instanceId, not both.";
          case "transaction.timeout.ms" -> "Use --transactionTimeoutSeconds.";
          default -> "Remove it.";
        };
    return new IllegalArgumentException(
        setting + " is refused: Millrace's guarantees rest on its own value. " + remedy);
  }

  /**
   * Checks that a JAAS configuration parses, and hides the parser's own message. That message
   * quotes the word at which the parser stopped, which can be a part of the password.
   */
  private static void requireJaas(Setting setting) {
    try {
      JaasContext.loadClientContext(Map.of(setting.name(), new Password(setting.text())));
    } catch (IllegalArgumentException | KafkaException e) {
      throw new IllegalArgumentException(
          setting
              + " is refused: sasl.jaas.config does not parse, or names a login module that Kafka"
              + " forbids. Put each value in quotes, and end with ';'.");
    }
  }

  private static void requireSafe(Setting setting) {
    if (setting.name().equals(SaslConfigs.SASL_JAAS_CONFIG) && !setting.text().contains("${")) {
      requireJaas(setting);
    }
    Set<String> allowed = GUARDED.get(setting.name());
    if ((allowed != null && !allowed.contains(setting.text().toLowerCase(Locale.ROOT)))
        || (setting.name().equals("retries") && setting.hasValue(0))) {
      throw unsafe(setting);
    }
    if (Set.of("max.request.size", "buffer.memory").contains(setting.name())
        && setting.text().matches("\\d{1,9}")
        && Integer.parseInt(setting.text()) < LEAST_REQUEST_BYTES) {
      throw new IllegalArgumentException(
          "%s is refused: the same producer writes Millrace's own records. Give it at least %d."
              .formatted(setting, LEAST_REQUEST_BYTES));
    }
  }
}
