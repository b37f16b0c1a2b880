package dev.millrace.internal.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.URI;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.AuthenticationException;

/** Gives the headers with which a call logs in. No message here may quote a secret. */
interface Credentials {
  /**
   * Returns the headers for a call to one of the registry's addresses.
   *
   * @throws IOException if the issuer of tokens is down
   */
  Map<String, String> headers(URI registry, HttpCalls http) throws IOException;

  /** Chooses by the sources that the settings name, or else by the secret that they have. */
  static Credentials of(RegistrySettings settings) {
    Optional<String> basic = source(settings, "basic", Map.of("basic.auth.user.info", "USER_INFO"));
    Optional<String> bearer =
        source(
            settings,
            "bearer",
            Map.of(
                "bearer.auth.token", "STATIC_TOKEN", "bearer.auth.client.secret", "OAUTHBEARER"));
    if (bearer.isEmpty()) {
      return basic(settings, basic.orElse("URL"));
    }
    if (basic.isPresent()) {
      throw new ConfigException(
          "Give the schema registry basic.auth.* or bearer.auth.*, not both.");
    }
    Map<String, String> routing = new HashMap<>();
    settings
        .text("bearer.auth.logical.cluster")
        .ifPresent(id -> routing.put("target-sr-cluster", id));
    settings
        .text("bearer.auth.identity.pool.id")
        .ifPresent(id -> routing.put("Confluent-Identity-Pool-Id", id));
    switch (bearer.get()) {
      case "STATIC_TOKEN" -> {
        Map<String, String> headers = withToken(routing, settings.required("bearer.auth.token"));
        return (registry, http) -> headers;
      }
      case "OAUTHBEARER" -> {
        OAuthTokens tokens = new OAuthTokens(settings);
        return (registry, http) -> withToken(routing, tokens.current(http));
      }
      default ->
          throw new ConfigException(
              "bearer.auth.credentials.source", bearer.get(), "Use STATIC_TOKEN or OAUTHBEARER.");
    }
  }

  private static Optional<String> source(
      RegistrySettings settings, String kind, Map<String, String> sourcesBySecret) {
    return settings
        .text(kind + ".auth.credentials.source")
        .or(
            () ->
                new TreeMap<>(sourcesBySecret)
                    .entrySet().stream()
                        .filter(entry -> settings.text(entry.getKey()).isPresent())
                        .map(Map.Entry::getValue)
                        .findFirst());
  }

  private static Credentials basic(RegistrySettings settings, String source) {
    switch (source) {
      case "USER_INFO" -> {
        Map<String, String> headers = basicHeader(settings.required("basic.auth.user.info"));
        return (registry, http) -> headers;
      }
      case "URL" -> {
        // A URI has no user of its own if its host has an underscore, as a container's may.
        return (registry, http) -> {
          String authority = registry.getAuthority();
          int end = authority.lastIndexOf('@');
          return end < 0 ? Map.of() : basicHeader(authority.substring(0, end));
        };
      }
      default ->
          throw new ConfigException(
              "basic.auth.credentials.source", source, "Use USER_INFO or URL.");
    }
  }

  static Map<String, String> basicHeader(String userAndPassword) {
    return Map.of(
        "Authorization",
        "Basic " + Base64.getEncoder().encodeToString(userAndPassword.getBytes(UTF_8)));
  }

  private static Map<String, String> withToken(Map<String, String> others, String token) {
    // Java would refuse such a header too, and quote it.
    if (!token.matches("\\p{Graph}+")) {
      throw new AuthenticationException(
          "The schema registry's bearer token has a character that no token may have.");
    }
    Map<String, String> headers = new HashMap<>(others);
    headers.put("Authorization", "Bearer " + token);
    return headers;
  }
}
