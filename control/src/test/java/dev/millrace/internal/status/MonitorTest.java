package dev.millrace.internal.status;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.Test;

class MonitorTest {
  private final HttpClient client =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private int port;

  @Test
  void whileStartingItIsHealthyButNotReadyAndOnlyEverReads() throws Exception {
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = free.getLocalPort();
    }
    try (Monitor monitor = new Monitor("app", new StatusOptions(null, port))) {
      assertThat(send("GET", "/health").statusCode()).isEqualTo(200);
      assertThat(send("GET", "/ready").statusCode()).isEqualTo(503);
      assertThat(send("GET", "/status.json").body()).contains("STARTING", monitor.instanceName());
      assertThat(send("GET", "/").headers().firstValue("Content-Security-Policy"))
          .get()
          .asString()
          .startsWith("default-src 'none'");
      assertThat(send("HEAD", "/").statusCode()).isEqualTo(200);
      assertThat(send("POST", "/health").statusCode()).isEqualTo(405);
      assertThat(send("GET", "/Monitor.class").statusCode()).isEqualTo(404);
      assertThat(send("GET", "/query?step=a&key=b").body()).startsWith("Queries are off");
      assertHealthAnswersWhileClientsStall();
      assertThat(statusLine("localhost:1")).contains("200");
      assertThat(statusLine("elsewhere.invalid")).contains("403");
    }
  }

  @Test
  void optionsThatCannotWorkAreRefused() {
    assertThatThrownBy(new StatusOptions("127.0.0.1", null)::address)
        .hasMessageContaining("without --statusPort");
    assertThatThrownBy(new StatusOptions(null, 70_000)::address)
        .hasMessageContaining("from 0 to 65535");
    for (String wrong : List.of("http://a", "a:b", "a/b", "a:0", "", "u@a")) {
      assertThatThrownBy(new StatusOptions(null, 0, wrong, List.of("*"))::advertisedAddress)
          .hasMessageContaining("must be HOST or HOST:PORT");
    }
  }

  private void assertHealthAnswersWhileClientsStall() throws Exception {
    List<Socket> stalled = new ArrayList<>();
    try {
      for (int i = 0; i < 2 * RequestThreads.MOST_AT_ONCE + 20; i++) {
        stalled.add(new Socket(InetAddress.getLoopbackAddress(), port));
        stalled.get(i).getOutputStream().write((i % 2 == 0 ? "" : "GET /hea").getBytes(UTF_8));
      }
      assertThat(statusLine("localhost")).contains("200");
      stalled.get(1).setSoTimeout(120_000);
      assertThat(stalled.get(1).getInputStream().read()).as("The server has hung up").isEqualTo(-1);
    } finally {
      stalled.forEach(socket -> Utils.closeQuietly(socket, "a client"));
    }
  }

  private HttpResponse<String> send(String method, String path) throws Exception {
    return client.send(
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
            .timeout(Duration.ofMinutes(2))
            .method(method, HttpRequest.BodyPublishers.ofString(""))
            .build(),
        HttpResponse.BodyHandlers.ofString());
  }

  private String statusLine(String hostHeader) throws IOException {
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
      socket
          .getOutputStream()
          .write(("GET /health HTTP/1.1\r\nHost: " + hostHeader + "\r\n\r\n").getBytes(UTF_8));
      return new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)).readLine();
    }
  }
}
