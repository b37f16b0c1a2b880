package dev.millrace.internal.kafka;

import dev.millrace.MillraceOptions;
import dev.millrace.internal.cluster.ConnectionSettings;
import dev.millrace.internal.io.Interceptors;
import dev.millrace.internal.kafka.steps.KafkaStep;
import dev.millrace.internal.kafka.steps.OptionSupport;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.beam.sdk.Pipeline;
import org.apache.kafka.clients.admin.AdminClientConfig;

/**
 * Knows the application's cluster, and the settings of every client that connects to it. The caller
 * may change the maps that it returns. They hold secrets, so never print them.
 */
public final class ClientSettings implements ConnectionSettings {
  private final String servers;
  private final List<Setting> settings;
  private final List<KafkaStep> steps;
  private final FailedProbes failed;
  private final Map<String, ClusterChoice.Place> places = new HashMap<>();

  /** This map says why a step cannot share the application's clients, by the step's own name. */
  private final Map<String, String> misfits = new HashMap<>();

  private ClientSettings(
      ClusterChoice choice,
      List<Setting> general,
      List<KafkaStep> steps,
      FailedProbes failed,
      MillraceOptions options) {
    this.failed = failed;
    this.servers = choice.servers();
    this.steps = steps;
    steps.forEach(step -> places.put(step.ownName(), choice.placeOf(step, failed)));
    SharedSettings shared = new SharedSettings(general);
    for (KafkaStep step :
        steps.stream().sorted(Comparator.comparing(KafkaStep::mayFallBack)).toList()) {
      try {
        share(step, shared, options);
      } catch (IllegalArgumentException e) {
        if (!step.mayFallBack()) {
          throw e;
        }
        misfits.put(step.ownName(), "a setting that it cannot share [" + e.getMessage() + "]");
      }
    }
    this.settings = shared.merged();
  }

  private void share(KafkaStep step, SharedSettings shared, MillraceOptions options) {
    ClusterChoice.Place place = places.get(step.ownName());
    if (place == ClusterChoice.Place.SAME_LISTENER) {
      shared.add(UserSettings.connection(step));
    }
    if (place == ClusterChoice.Place.ELSEWHERE && !step.hasOwnClient()) {
      misfits.put(step.ownName(), "withBootstrapServers, which names another cluster");
    } else if (place == ClusterChoice.Place.SAME_CLUSTER
        && step.mayFallBack()
        && UserSettings.connection(step).stream().anyMatch(Setting::isSecurity)) {
      misfits.put(step.ownName(), "its own security settings, which are for another listener");
    } else if (!step.hasOwnClient() && step.options(OptionSupport.Kind.FALLBACK).isEmpty()) {
      List<Setting> tuning = UserSettings.tuning(step);
      if (step.mayFallBack()) {
        UserSettings.requireTransactionTimeout(tuning, options);
      }
      shared.add(tuning);
    }
  }

  /**
   * Chooses the cluster, merges the user's settings and connects once. A cluster that cannot be
   * reached, or that refuses the credentials, gives one message within half a minute.
   *
   * @throws UnsupportedOperationException naming a KafkaIO option that is refused
   * @throws IllegalArgumentException for settings that conflict or would break a guarantee
   */
  public static ClientSettings of(Pipeline pipeline, MillraceOptions options) {
    return of(pipeline, options, true);
  }

  /** Does what {@link #of(Pipeline, MillraceOptions)} does, for a command that has no pipeline. */
  public static ClientSettings of(MillraceOptions options) {
    return of(List.of(), options, true);
  }

  /** Returns the settings in the user's options and file, and connects to nothing. */
  public static Map<String, Object> given(MillraceOptions options) {
    Map<String, Object> given = new HashMap<>();
    UserSettings.of(options).forEach(setting -> given.put(setting.key(), setting.value()));
    return given;
  }

  static ClientSettings of(Pipeline pipeline, MillraceOptions options, boolean connect) {
    return of(KafkaStep.allOf(pipeline), options, connect);
  }

  private static ClientSettings of(
      List<KafkaStep> steps, MillraceOptions options, boolean connect) {
    FailedProbes failed = new FailedProbes();
    steps.forEach(step -> step.factoryFailure().ifPresent(failure -> failed.add(step, failure)));
    List<Setting> settings = new ArrayList<>(UserSettings.of(options));
    ClusterChoice choice = new ClusterChoice(options.getBootstrapServers(), settings, steps);
    settings.removeIf(setting -> setting.name().equals("bootstrap.servers"));
    ClientSettings result = new ClientSettings(choice, settings, steps, failed, options);
    if (connect) {
      Listener.reach(choice.servers(), result.admin(), choice.source());
    }
    return result;
  }

  @Override
  public String bootstrapServers() {
    return servers;
  }

  @Override
  public Map<String, Object> streams(Map<String, ?> defaults, Map<String, ?> required) {
    Map<String, Object> config = new HashMap<>(defaults);
    for (Setting setting : settings) {
      config.keySet().removeIf(key -> defaults.containsKey(key) && setting.covers(key));
      required.forEach(
          (key, value) -> {
            if (setting.meets(key) && !setting.hasValue(value)) {
              throw UserSettings.unsafe(setting);
            }
          });
    }
    settings.forEach(setting -> config.put(setting.key(), setting.value()));
    config.putAll(required);
    config.put("bootstrap.servers", servers);
    return config;
  }

  @Override
  public Map<String, Object> admin() {
    return plain("admin.");
  }

  @Override
  public Map<String, Object> consumer() {
    return plain("consumer.");
  }

  @Override
  public Map<String, Object> producer() {
    return plain("producer.");
  }

  /** Returns how the step's shared client connects, and the interceptors that it runs. */
  Map<String, Object> sharedClientOf(KafkaStep step) {
    String prefix = step.isRead() ? "consumer." : "producer.";
    Map<String, Object> config = plain(prefix);
    settings.stream()
        .filter(s -> s.name().equals(Interceptors.SETTING) && s.covers(prefix + s.name()))
        .max(Comparator.comparingInt(s -> s.key().length()))
        .ifPresent(s -> config.put(s.name(), s.value()));
    return config;
  }

  private Map<String, Object> plain(String prefix) {
    Map<String, Object> config = plain(settings, prefix);
    config.put("bootstrap.servers", servers);
    return config;
  }

  static Map<String, Object> plain(List<Setting> settings, String prefix) {
    Map<String, Object> config = new HashMap<>();
    settings.stream()
        .filter(s -> s.covers(prefix + s.name()) && !s.key().startsWith("topic."))
        .filter(s -> !s.isKnown() || AdminClientConfig.configNames().contains(s.name()))
        .filter(s -> !s.name().equals("client.id"))
        .sorted(Comparator.comparingInt(s -> s.key().length()))
        .forEach(s -> config.put(s.name(), s.value()));
    return config;
  }

  /** Returns the pipeline's reads and writes, whose client factories have been called. */
  List<KafkaStep> steps() {
    return steps;
  }

  public FailedProbes failedProbes() {
    return failed;
  }

  /** Returns why a step's address or settings keep it from using the application's clients. */
  Optional<String> misfit(KafkaStep step) {
    return Optional.ofNullable(misfits.get(step.ownName()));
  }

  /**
   * Returns the application's SASL and TLS settings, if the step connects where the application
   * does.
   */
  Map<String, Object> securityFor(KafkaStep step) {
    return places.get(step.ownName()) == ClusterChoice.Place.SAME_LISTENER
        ? plain(
            settings.stream()
                .filter(s -> s.isSecurity() || s.name().startsWith("config.providers"))
                .toList(),
            "consumer.")
        : Map.of();
  }

  @Override
  public String toString() {
    return servers + " " + settings;
  }
}
