package dev.millrace.status;

import static dev.millrace.status.Local.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceResult;
import dev.millrace.testing.support.Topics;
import java.nio.file.Path;
import java.util.List;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Needs {@code chromium} and {@code chromedriver}. It leaves pictures in target/status*.png. */
@Tag("long")
@Tag("browser")
class StatusPageTest {
  private static final String WARNINGS = ".holds, .chain.stuck, #findings .warning";
  private static final String CLIPPED =
      """
      return [...document.querySelectorAll('section, .stage, .topic, #edges path')]
          .filter(e => e.getBoundingClientRect().left < 0 || e.getBoundingClientRect().right > 390
              || (e instanceof HTMLElement && e.scrollWidth > e.clientWidth + 1))
          .map(e => e.outerHTML.slice(0, 80))""";

  @TempDir Path directory;
  private final Shop shop = Shop.create();
  private final long quietSince = System.currentTimeMillis() - 12 * 60_000;

  @Test
  void saysWhatIsWrongOnlyWhenSomethingIsAtADeskAndOnAPhone() throws Exception {
    Local server = Local.onFreePort();
    shop.sendPrices();
    shop.order(50, quietSince - 120_000, 0, 1, 2, 3);
    shop.order(1, quietSince, 2);
    MillraceResult first = shop.start(directory.resolve("a"), "--statusPort=" + server.port());
    MillraceResult second = shop.start(directory.resolve("b"));
    try (Browser browser = new Browser(directory)) {
      browser.resize(1280, 1260);
      browser.open(server.url("/"));
      showsAHealthyJob(browser, server);
      namesAQuietPartition(browser, first);
      fitsAPhone(browser);
      second.cancel();
      showsALongCall(browser);

      browser.evaluate("scrollTo(0, document.body.scrollHeight); return []");
      first.cancel();
      eventually(() -> assertThat(browser.texts("#state")).containsExactly("UNREACHABLE"));
      assertThat(browser.shows("#trouble")).isTrue();
      assertThat(
              browser.evaluate(
                  "return [...document.querySelectorAll('.tile b, .figure b')].map(e => getComputedStyle(e).textDecorationLine)"))
          .containsOnly("line-through");
      browser.screenshot(Path.of("target", "status-stopped.png"));
    } finally {
      Shop.SLOW_SERVICE.release();
      first.cancel();
      second.cancel();
      Shop.SLOW_SERVICE.drainPermits();
    }
  }

  private void showsAHealthyJob(Browser browser, Local server) throws Exception {
    whileOrdersCome(
        () -> {
          assertThat(browser.texts("#instances td:nth-child(3)")).hasSize(2).doesNotContain("0/s");
          assertThat(browser.texts("#verdict")).containsExactly("All is well");
          assertThat(browser.texts("#metrics td")).anyMatch(text -> text.startsWith("priced"));
        });
    assertThat(browser.texts(WARNINGS)).isEmpty();
    assertThat(browser.texts(".name, .step")).contains(Shop.MARKUP, "Price", "Format", "Write");
    assertThat(browser.texts("script")).hasSize(1);
    assertThat(browser.texts(".view .entries b")).containsExactly("3");
    assertThat(browser.evaluate("return performance.getEntriesByType('resource').map(e => e.name)"))
        .isNotEmpty()
        .allMatch(url -> url.startsWith(server.url("/")));
  }

  private void namesAQuietPartition(Browser browser, MillraceResult result) throws Exception {
    List<String> selected = browser.texts("#stage-title");
    String partition = "Partition 2 of topic '" + shop.orders() + "'";
    shop.order(7, quietSince - 120_000, 0);
    whileOrdersCome(
        () ->
            assertThat(browser.texts("#findings .warning .what"))
                .singleElement()
                .asString()
                .startsWith(partition));
    assertThat(result.problems()).singleElement().asString().startsWith(partition);
    assertThat(browser.texts("#stage-title")).isEqualTo(selected);
    assertThat(browser.texts(".chain.stuck li:last-child"))
        .singleElement()
        .asString()
        .startsWith(partition);
    assertThat(browser.texts(".late b")).contains("7");
    assertThat(browser.texts(".tile b")).anyMatch(text -> text.endsWith(" min"));
    browser.screenshot(Path.of("target", "status.png"));
  }

  private static void fitsAPhone(Browser browser) throws Exception {
    browser.resize(390, 844);
    eventually(() -> assertThat(browser.evaluate(CLIPPED)).isEmpty());
    assertThat(browser.shows("#findings .warning .advice")).isTrue();
    browser.screenshot(Path.of("target", "status-phone.png"));
    assertThat(browser.shows("#stage-title")).isFalse();
    browser.evaluate(
        "[...document.querySelectorAll('.name')].find(e => e.textContent == arguments[0]).click()",
        Shop.MARKUP);
    assertThat(browser.texts("#stage-title")).containsExactly(Shop.MARKUP);
    assertThat(browser.shows("#stage-title")).isTrue();
    browser.screenshot(Path.of("target", "status-tapped.png"));
    browser.evaluate("document.getElementById('back').click()");
    assertThat(browser.shows("[aria-pressed=true]")).isTrue();
  }

  private void showsALongCall(Browser browser) throws Exception {
    eventually(
        () -> {
          shop.order(1, System.currentTimeMillis(), 0, 1, 2, 3);
          assertThat(browser.texts(WARNINGS)).isEmpty();
        });
    Topics.shared()
        .produce(List.of(new ProducerRecord<>(shop.orders(), Shop.SLOW_CUSTOMER, "tea")));
    eventually(
        () ->
            assertThat(browser.texts("#findings li"))
                .anyMatch(
                    text ->
                        text.startsWith("A call of 'Price")
                            && text.contains("Price.price(Shop.java")));
    browser.evaluate(
        "scrollTo(0, 0); document.querySelector('#findings details:not([hidden])').open = true");
    assertThat(browser.evaluate(CLIPPED)).isEmpty();
    browser.screenshot(Path.of("target", "status-call.png"));
    Shop.SLOW_SERVICE.release();
    eventually(
        () ->
            assertThat(browser.texts("#findings li")).noneMatch(text -> text.startsWith("A call")));
  }

  private void whileOrdersCome(Local.Check check) throws Exception {
    eventually(
        () -> {
          shop.order(100, System.currentTimeMillis(), 0, 1, 3);
          check.run();
        });
  }
}
