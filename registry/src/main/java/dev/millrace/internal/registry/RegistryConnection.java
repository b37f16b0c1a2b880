package dev.millrace.internal.registry;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.internal.registry.HttpCalls.Reply;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.net.ssl.SSLException;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.NetworkException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Repeats a call, over all the registry's addresses, until the registry answers it. What it throws
 * is never a {@link org.apache.kafka.common.errors.SerializationException}, so that no record is
 * blamed for it.
 */
final class RegistryConnection {
  private static final Logger LOG = LoggerFactory.getLogger(RegistryConnection.class);
  private static final String MEDIA_TYPE = "application/vnd.schemaregistry.v1+json";
  private static final long FIRST_PAUSE_MILLIS = 50;
  private static final long LONGEST_PAUSE_MILLIS = 2_000;
  private static final Duration REPEAT = Duration.ofSeconds(15);

  /** Java has no type for a certificate that either side does not accept. */
  private static final Pattern REFUSED_CERTIFICATE =
      Pattern.compile(".*(bad_certificate|certificate_(required|unknown|expired)|unknown_ca).*");

  private final List<URI> addresses;
  private final Credentials credentials;
  private final HttpCalls http;
  private final @Nullable Duration patience;
  private int current;

  /** With no patience given, a call waits until its thread is interrupted. */
  RegistryConnection(RegistrySettings settings, @Nullable Duration patience) {
    this.addresses = settings.urls();
    this.credentials = Credentials.of(settings);
    this.http = new HttpCalls(settings);
    this.patience = patience;
  }

  /** Returns a reply of the API: a success, or an error with the API's own code. */
  Reply call(String path, @Nullable JsonNode body) {
    long began = System.nanoTime();
    long warnedAt = began - REPEAT.toNanos();
    for (long pause = FIRST_PAUSE_MILLIS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MILLIS)) {
      String trouble = "";
      for (int tried = 0; tried < addresses.size(); tried++) {
        try {
          Reply reply = send(path, body);
          if (!reply.isTemporary()) {
            return checked(path, reply);
          }
          trouble = "status " + reply.status() + " for " + path;
        } catch (IOException e) {
          requireTrusted(e);
          trouble = e.toString();
        }
        current = (current + 1) % addresses.size();
      }
      if (patience != null && System.nanoTime() - began >= patience.toNanos()) {
        throw new NetworkException(
            "The schema registry at %s has not answered for %d s: %s. Check %s."
                .formatted(this, patience.toSeconds(), trouble, RegistrySettings.URL));
      }
      if (System.nanoTime() - warnedAt >= REPEAT.toNanos()) {
        LOG.warn("Waiting for the schema registry at {}: {}", this, trouble);
        warnedAt = System.nanoTime();
      }
      try {
        Thread.sleep(pause);
      } catch (InterruptedException e) {
        throw new InterruptException(
            "Interrupted while waiting for the schema registry at " + this, e);
      }
    }
  }

  private Reply send(String path, @Nullable JsonNode body) throws IOException {
    URI address = addresses.get(current);
    Map<String, String> headers = new HashMap<>(credentials.headers(address, http));
    headers.put("Accept", MEDIA_TYPE + ", application/json");
    headers.put("Content-Type", MEDIA_TYPE);
    return http.call(
        HttpCalls.bare(address) + path, headers, body == null ? null : body.toString());
  }

  private Reply checked(String path, Reply reply) {
    if (reply.status() == HttpURLConnection.HTTP_UNAUTHORIZED) {
      throw new AuthenticationException(
          "The schema registry at %s refuses the login. Check basic.auth.* or bearer.auth.*."
              .formatted(this));
    }
    if (reply.status() == HttpURLConnection.HTTP_FORBIDDEN) {
      throw new AuthorizationException(
          "The schema registry at %s forbids %s. Grant that right. For a write, auto.register.schemas=false needs only the right to read."
              .formatted(this, path));
    }
    if (reply.isOk()
        ? !reply.json().isObject()
        : reply.errorCode() == 0 && !reply.refusesSchema()) {
      throw unexpected(path, reply);
    }
    return reply;
  }

  /** Returns the failure for a reply that the API does not have, as a wrong address gives. */
  RuntimeException unexpected(String path, Reply reply) {
    return new NetworkException(
        ("%s does not answer %s as a schema registry does (status %d). Check %s. For Apicurio, it"
                + " ends with /apis/ccompat/v7 or v6.")
            .formatted(this, path, reply.status(), RegistrySettings.URL));
  }

  /** Waiting would not cure a certificate that is refused. */
  private void requireTrusted(IOException failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof CertificateException
          || (cause instanceof SSLException
              && REFUSED_CERTIFICATE.matcher(String.valueOf(cause.getMessage())).matches())) {
        throw new AuthenticationException(
            "TLS with the schema registry at %s has failed: %s. Check schema.registry.ssl.*."
                .formatted(this, failure.getMessage()),
            failure);
      }
    }
  }

  @Override
  public String toString() {
    return addresses.stream().map(HttpCalls::bare).collect(Collectors.joining(","));
  }
}
