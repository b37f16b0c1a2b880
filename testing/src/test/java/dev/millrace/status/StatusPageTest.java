package dev.millrace.status;

import static dev.millrace.status.Local.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceResult;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Needs {@code chromium} and {@code chromedriver}. It leaves a picture in target/status.png. */
@Tag("long")
@Tag("browser")
class StatusPageTest {
  private static final String ROOT = ".chain li:last-child";

  @TempDir Path directory;

  @Test
  void showsLiveFiguresOfTwoInstancesAndNamesThePartitionThatHolds() throws Exception {
    Shop shop = Shop.create();
    Local server = Local.onFreePort();
    long quietSince = System.currentTimeMillis() - 12 * 60_000;
    shop.sendPrices();
    shop.order(50, quietSince - 120_000, 0, 1, 2, 3);
    shop.order(1, quietSince, 2);

    MillraceResult first = shop.start(directory.resolve("a"), "--statusPort=" + server.port());
    MillraceResult second = shop.start(directory.resolve("b"));
    try (Browser browser = new Browser(directory)) {
      browser.open(server.url("/"));
      eventually(
          () -> {
            shop.order(500, System.currentTimeMillis(), 0, 1, 3);
            assertThat(browser.texts("#instances td:nth-child(3)"))
                .hasSize(2)
                .doesNotContain("0/s");
            assertThat(browser.texts(ROOT))
                .singleElement()
                .asString()
                .startsWith("Partition 2 of topic '" + shop.orders() + "' holds the watermark");
            assertThat(browser.texts("#answer"))
                .singleElement()
                .asString()
                .contains("min behind the clock");
          });

      assertThat(browser.texts(".stage .name")).contains(Shop.MARKUP);
      assertThat(browser.texts("script")).hasSize(1);
      assertThat(browser.texts(".view .entries b")).containsExactly("3");
      assertThat(
              browser.evaluate("return performance.getEntriesByType('resource').map(e => e.name)"))
          .isNotEmpty()
          .allMatch(url -> url.startsWith(server.url("/")));

      shop.order(7, quietSince - 120_000, 0);
      browser.evaluate(
          "[...document.querySelectorAll('.name')].find(e => e.textContent == arguments[0]).click()",
          Shop.MARKUP);
      eventually(
          () -> {
            shop.order(500, System.currentTimeMillis(), 0, 1, 3);
            assertThat(browser.texts(".bad b")).containsExactly("7");
            assertThat(browser.texts("#stage-title")).containsExactly("Tasks of " + Shop.MARKUP);
          });
      browser.screenshot(Path.of("target", "status.png"));

      shop.order(1, System.currentTimeMillis(), 2);
      eventually(
          () ->
              assertThat(browser.texts("#answer"))
                  .singleElement()
                  .asString()
                  .contains(" s behind the clock"));

      first.cancel();
      eventually(() -> assertThat(browser.texts("#state")).containsExactly("UNREACHABLE"));
    } finally {
      first.cancel();
      second.cancel();
    }
  }
}
