package dev.millrace.internal.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.URLEncoder;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.errors.AuthenticationException;

/** Fetches tokens by OAuth's grant of client credentials, and keeps each for half of its life. */
final class OAuthTokens {
  private static final String ISSUER = "bearer.auth.issuer.endpoint.url";

  private final String issuer;
  private final Map<String, String> headers;
  private final String form;
  private String token = "";
  private long renewAt = System.nanoTime();

  OAuthTokens(RegistrySettings settings) {
    issuer = HttpCalls.bare(RegistrySettings.address(ISSUER, settings.required(ISSUER)));
    headers =
        new HashMap<>(
            Credentials.basicHeader(
                settings.required("bearer.auth.client.id")
                    + ":"
                    + settings.required("bearer.auth.client.secret")));
    headers.put("Content-Type", "application/x-www-form-urlencoded");
    headers.put("Accept", "application/json");
    form =
        "grant_type=client_credentials"
            + settings
                .text("bearer.auth.scope")
                .map(scope -> "&scope=" + URLEncoder.encode(scope, UTF_8))
                .orElse("");
  }

  String current(HttpCalls http) throws IOException {
    if (System.nanoTime() - renewAt >= 0) {
      HttpCalls.Reply reply = http.call(issuer, headers, form);
      if (reply.isTemporary()) {
        throw new IOException("The issuer of its tokens answers with status " + reply.status());
      }
      if (!reply.isOk() || !reply.json().path("access_token").isTextual()) {
        throw new AuthenticationException(
            ("%s gives no token for the schema registry (status %d). Check bearer.auth.client.id,"
                    + " bearer.auth.client.secret and bearer.auth.scope.")
                .formatted(issuer, reply.status()));
      }
      token = reply.json().path("access_token").asText();
      renewAt =
          System.nanoTime() + TimeUnit.SECONDS.toNanos(reply.json().path("expires_in").asInt()) / 2;
    }
    return token;
  }
}
