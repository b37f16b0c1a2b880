package dev.millrace.internal.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.util.Map;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLSocketFactory;
import org.jspecify.annotations.Nullable;

/**
 * Makes single HTTP calls. Each partition has a client of its own, so this uses {@link
 * HttpURLConnection}, which has no thread for each client.
 */
final class HttpCalls {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final int MOST_REPLY_BYTES = 32 << 20;

  private final int connectMillis;
  private final int readMillis;
  private final @Nullable SSLSocketFactory tls;
  private final boolean checksHostName;

  /**
   * Holds a server's answer.
   *
   * @param json the body, which is the missing node if it is no JSON
   */
  record Reply(int status, JsonNode json) {
    boolean isOk() {
      return status == HttpURLConnection.HTTP_OK;
    }

    /** Returns whether the server is in trouble, so that the same call may work later. */
    boolean isTemporary() {
      return status >= 500 || status == 408 || status == 429;
    }

    /** Returns whether the registry refuses a schema. Apicurio then gives no code of the error. */
    boolean refusesSchema() {
      return status == HttpURLConnection.HTTP_CONFLICT || status == 422;
    }

    /** Returns the API's code of the error, or 0. */
    int errorCode() {
      return json.path("error_code").asInt();
    }
  }

  HttpCalls(RegistrySettings settings) {
    connectMillis = settings.number("http.connect.timeout.ms");
    readMillis = settings.number("http.read.timeout.ms");
    tls = settings.tls().orElse(null);
    checksHostName = settings.checksHostName();
  }

  /** Returns an address without its user and password, and with no slash at its end. */
  static String bare(URI address) {
    return address.toString().replaceFirst("://[^/]*@", "://").replaceFirst("/+$", "");
  }

  /** Posts the body, or gets the address if there is none. */
  Reply call(String address, Map<String, String> headers, @Nullable String body)
      throws IOException {
    HttpURLConnection connection = (HttpURLConnection) URI.create(address).toURL().openConnection();
    if (connection instanceof HttpsURLConnection secure && tls != null) {
      secure.setSSLSocketFactory(tls);
      if (!checksHostName) {
        secure.setHostnameVerifier((host, session) -> true);
      }
    }
    connection.setConnectTimeout(connectMillis);
    connection.setReadTimeout(readMillis);
    // A redirect could take the credentials to another host.
    connection.setInstanceFollowRedirects(false);
    headers.forEach(connection::setRequestProperty);
    if (body != null) {
      connection.setDoOutput(true);
      try (OutputStream out = connection.getOutputStream()) {
        out.write(body.getBytes(UTF_8));
      }
    }
    int status = connection.getResponseCode();
    try (InputStream in =
        status < 400 ? connection.getInputStream() : connection.getErrorStream()) {
      byte[] bytes = in == null ? new byte[0] : in.readNBytes(MOST_REPLY_BYTES);
      if (in != null
          && bytes.length < Math.min(connection.getContentLengthLong(), MOST_REPLY_BYTES)) {
        throw new IOException("The reply broke off");
      }
      return new Reply(status, JSON.readTree(bytes));
    } catch (JsonProcessingException e) {
      return new Reply(status, MissingNode.getInstance());
    }
  }
}
