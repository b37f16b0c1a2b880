package dev.millrace.internal.status;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadFactory;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Answers GET and HEAD for a fixed set of paths, and nothing else. */
final class StatusServer implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(StatusServer.class);
  private static final int BACKLOG = 512;
  private static final String POLICY =
      "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:;"
          + " base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
  private static final Pattern LOOPBACK =
      Pattern.compile("(?i)localhost|127(\\.\\d{1,3}){3}|\\[[0:]*:1]");

  record Reply(int status, String contentType, byte[] body) {
    static Reply text(int status, String text) {
      return new Reply(status, "text/plain; charset=utf-8", (text + "\n").getBytes(UTF_8));
    }
  }

  interface Route {
    Reply get(URI request) throws IOException;
  }

  private final InetSocketAddress address;
  private final Map<String, Route> routes = new ConcurrentHashMap<>();
  private final @Nullable String advertisedHost;
  private final HttpServer server;
  private final RequestThreads workers;

  /** Takes the port. Requests wait until {@link #start}. */
  StatusServer(InetSocketAddress address, @Nullable String advertisedHost, ThreadFactory threads) {
    this.address = address;
    this.advertisedHost = advertisedHost;
    try {
      server = HttpServer.create(address, BACKLOG);
    } catch (IOException e) {
      throw new IllegalStateException(
          "The status server cannot listen on %s:%d: %s. Choose another --statusPort or --statusHost."
              .formatted(address.getHostString(), address.getPort(), e.getMessage()),
          e);
    }
    workers = new RequestThreads(threads);
    server.setExecutor(workers);
    server.createContext("/", this::handle);
  }

  void start(Map<String, Route> served) {
    routes.putAll(served);
    server.start();
  }

  /** Closes the connections of clients that have stalled. Call it about once a second. */
  void endOverdueRequests() {
    workers.endOverdue();
  }

  int port() {
    return server.getAddress().getPort();
  }

  private void handle(HttpExchange exchange) throws IOException {
    try (exchange) {
      Reply reply = reply(exchange);
      Headers headers = exchange.getResponseHeaders();
      headers.set("Content-Type", reply.contentType());
      headers.set("Content-Security-Policy", POLICY);
      headers.set("X-Content-Type-Options", "nosniff");
      headers.set("Cache-Control", "no-store");
      headers.set("Allow", "GET, HEAD");
      if (exchange.getRequestMethod().equals("HEAD")) {
        exchange.sendResponseHeaders(reply.status(), -1);
      } else {
        exchange.sendResponseHeaders(reply.status(), reply.body().length);
        exchange.getResponseBody().write(reply.body());
      }
    }
  }

  private Reply reply(HttpExchange exchange) {
    if (!isAddressedHere(exchange.getRequestHeaders().getFirst("Host"))) {
      return Reply.text(403, "This server is on loopback. Call it localhost, or set --statusHost.");
    }
    if (!Set.of("GET", "HEAD").contains(exchange.getRequestMethod())) {
      return Reply.text(405, "The status server is read-only.");
    }
    Route route = routes.get(String.valueOf(exchange.getRequestURI().getPath()));
    if (route == null) {
      return Reply.text(404, "There are " + String.join(" ", new TreeSet<>(routes.keySet())));
    }
    try {
      return route.get(exchange.getRequestURI());
    } catch (IOException | RuntimeException e) {
      LOG.warn("The status server could not answer a request.", e);
      return Reply.text(500, "The instance's log says what went wrong.");
    }
  }

  /**
   * A server on loopback answers only to a loopback name or its own. Otherwise a web page could
   * read it, by pointing the page's own name at loopback.
   */
  private boolean isAddressedHere(@Nullable String header) {
    if (header == null || !address.getAddress().isLoopbackAddress()) {
      return true;
    }
    String host = header.replaceFirst(":\\d*$", "");
    return LOOPBACK.matcher(host).matches()
        || host.equalsIgnoreCase(address.getHostString())
        || host.equalsIgnoreCase(advertisedHost);
  }

  @Override
  public void close() {
    server.stop(0);
    workers.close();
  }
}
