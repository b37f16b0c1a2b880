package dev.millrace.status;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Headless Chromium, through {@code chromedriver} from the PATH. It speaks WebDriver itself, since
 * Selenium would put its own versions of Beam's dependencies on every test's classpath.
 */
final class Browser implements AutoCloseable {
  private final Local driver = Local.onFreePort();
  private final Process process;
  private String session = "/session";

  Browser(Path directory) throws Exception {
    process =
        new ProcessBuilder("chromedriver", "--port=" + driver.port())
            .redirectErrorStream(true)
            .redirectOutput(directory.resolve("chromedriver.log").toFile())
            .start();
    List<String> flags =
        new ArrayList<>(
            List.of(
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--hide-scrollbars",
                "--window-size=1280,1060",
                "--user-data-dir=" + directory.resolve("profile")));
    if (System.getProperty("user.name").equals("root")) {
      flags.add("--no-sandbox");
    }
    try {
      Local.eventually(() -> assertThat(driver.get("/status").statusCode()).isEqualTo(200));
      Object wanted = Map.of("alwaysMatch", Map.of("goog:chromeOptions", Map.of("args", flags)));
      session += "/" + call("POST", "", Map.of("capabilities", wanted)).get("sessionId").asText();
    } catch (Exception | AssertionError e) {
      close();
      throw e;
    }
  }

  void open(String url) throws Exception {
    call("POST", "/url", Map.of("url", url));
  }

  /** Makes the page this large, as on a device with such a screen. */
  void resize(int width, int height) throws Exception {
    Object screen =
        Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", width < 600);
    call(
        "POST",
        "/goog/cdp/execute",
        Map.of("cmd", "Emulation.setDeviceMetricsOverride", "params", screen));
  }

  /** Returns whether the top of the first element that a CSS selector finds is on the screen. */
  boolean shows(String selector) throws Exception {
    return evaluate(
            "const box = document.querySelector(arguments[0]).getBoundingClientRect();"
                + " return [box.height > 0 && box.top >= 0 && box.top < innerHeight]",
            selector)
        .contains("true");
  }

  /** The strings that a script returns as an array. */
  List<String> evaluate(String script, Object... arguments) throws Exception {
    List<String> strings = new ArrayList<>();
    call("POST", "/execute/sync", Map.of("script", script, "args", arguments))
        .forEach(value -> strings.add(value.asText()));
    return strings;
  }

  /** The text of each element that a CSS selector finds. */
  List<String> texts(String selector) throws Exception {
    return evaluate(
        "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector);
  }

  void screenshot(Path file) throws Exception {
    Files.write(file, Base64.getDecoder().decode(call("GET", "/screenshot", Map.of()).asText()));
  }

  private JsonNode call(String method, String path, Object body) throws Exception {
    HttpResponse<String> response =
        driver.send(
            method,
            session + path,
            method.equals("GET") ? "" : Local.JSON.writeValueAsString(body));
    assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
    return Local.JSON.readTree(response.body()).get("value");
  }

  @Override
  public void close() {
    List<ProcessHandle> all =
        Stream.concat(process.descendants(), Stream.of(process.toHandle())).toList();
    all.forEach(ProcessHandle::destroyForcibly);
    process.onExit().join();
  }
}
