package dev.millrace.internal.query;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.internal.inspect.EncodedKeyState;
import dev.millrace.internal.plan.Stage;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Base64;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Asks the status server of another instance for a key's state. An instance that answers queries
 * has its address in its name, {@code PID@HOST:PORT#RANDOM}, which its tasks commit with their
 * progress.
 */
public final class OwnerClient {
  /** The version in this path is that of the parameters and of the answer's JSON. */
  public static final String PATH = "/query/owner/1";

  private static final Pattern NAME = Pattern.compile("\\d+@(.+:\\d+)#\\w+");
  private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(1);
  private static final Duration FOR_THE_NETWORK = Duration.ofMillis(500);
  private static final ObjectMapper JSON = new ObjectMapper();

  private final HttpClient client =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .proxy(HttpClient.Builder.NO_PROXY)
          .connectTimeout(CONNECT_TIMEOUT)
          .build();

  /** Returns the owner's answer, for which it may wait this long. */
  EncodedKeyState ask(String instance, Stage stage, byte[] key, Duration patience) {
    Matcher name = NAME.matcher(instance);
    if (!name.matches()) {
      throw new UnavailableException(
          "Its instance %s answers no queries. Start every instance with --queryable."
              .formatted(instance));
    }
    URI uri =
        URI.create(
            "http://%s%s?instance=%s&step=%s&millis=%d&encodedKey=%s"
                .formatted(
                    name.group(1),
                    PATH,
                    URLEncoder.encode(instance, UTF_8),
                    URLEncoder.encode(stage.name(), UTF_8),
                    patience.toMillis(),
                    Base64.getUrlEncoder().withoutPadding().encodeToString(key)));
    Future<HttpResponse<String>> call =
        client.sendAsync(HttpRequest.newBuilder(uri).build(), HttpResponse.BodyHandlers.ofString());
    try {
      HttpResponse<String> response =
          call.get(patience.plus(FOR_THE_NETWORK).toMillis(), TimeUnit.MILLISECONDS);
      if (response.statusCode() != HttpURLConnection.HTTP_OK) {
        throw new UnavailableException(
            "Its instance %s says: %s".formatted(instance, response.body().strip()));
      }
      return JSON.readValue(response.body(), EncodedKeyState.class);
    } catch (ExecutionException | TimeoutException | JsonProcessingException e) {
      throw new UnavailableException(
          ("Its instance %s does not answer (%s). If that one still runs, check its --statusHost"
                  + " and --statusAdvertisedAddress.")
              .formatted(instance, e instanceof ExecutionException ? e.getCause() : e));
    } catch (InterruptedException e) {
      throw UnavailableException.interrupted();
    } finally {
      call.cancel(true);
    }
  }
}
