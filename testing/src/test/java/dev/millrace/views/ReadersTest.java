package dev.millrace.views;

import static dev.millrace.views.Lookups.OFFLINE;
import static dev.millrace.views.Lookups.minute;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.state.TimeDomain;
import org.apache.beam.sdk.state.Timer;
import org.apache.beam.sdk.state.TimerSpec;
import org.apache.beam.sdk.state.TimerSpecs;
import org.apache.beam.sdk.transforms.Combine;
import org.apache.beam.sdk.transforms.CombineWithContext;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.Keys;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.View;
import org.apache.beam.sdk.transforms.WithKeys;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionView;
import org.joda.time.Duration;
import org.junit.jupiter.api.Test;

/** The places other than a call for an element from which user code reads a view. */
class ReadersTest {
  private final Pipeline pipeline = Lookups.pipeline();
  private final PCollectionView<Map<String, String>> prices =
      Lookups.read(pipeline, OFFLINE, "side")
          .apply("Side1m", Lookups.minutes())
          .apply(View.asMap());
  private final PCollection<KV<String, String>> main =
      OFFLINE
          .read(pipeline)
          .apply(
              Lookups.<KV<String, String>>minutes()
                  .withAllowedLateness(Duration.standardMinutes(1))
                  .discardingFiredPanes());

  @Test
  void timersAndTheWindowsExpiryReadTheWindowThatTheWatermarkHasLongPassed() {
    OFFLINE.write(main.apply(ParDo.of(new AtTimes(prices)).withSideInput("prices", prices)));
    try (Driven run = new Driven(pipeline)) {
      run.send("side", "tea", "2", 0);
      run.driver.advanceWatermark("side", minute(9).start());
      run.ask("tea", 0);
      run.driver.advanceWatermark(minute(1).start());
      assertThat(run.answers()).containsExactly("timer=2");
      run.driver.advanceWatermark(minute(1).end());
      run.driver.advanceWatermark(minute(9).start());
      assertThat(run.answers()).containsExactly("expiry=2");
      assertThat(run.driver.isReady(prices, minute(0))).isFalse();
    }
  }

  @Test
  void aCombineWaitsForItsSideWindow() {
    OFFLINE.write(
        main.apply(Keys.create())
            .apply(WithKeys.of("bill"))
            .apply(
                Combine.<String, String, String>perKey(new Bill(prices)).withSideInputs(prices)));
    try (Driven run = new Driven(pipeline)) {
      run.ask("tea", 0);
      run.ask("tea", 1);
      run.ask("tea", 60);
      run.driver.advanceWatermark(OFFLINE.input(), minute(9).start());
      run.send("side", "tea", "2", 0);
      run.send("side", "tea", "3", 60);
      assertThat(run.answers()).isEmpty();
      run.driver.advanceWatermark("side", minute(9).start());
      assertThat(run.answers()).containsExactly("bill=22", "bill=3");
    }
  }

  private static final class AtTimes extends DoFn<KV<String, String>, KV<String, String>> {
    @TimerId("end")
    private final TimerSpec end = TimerSpecs.timer(TimeDomain.EVENT_TIME);

    private final PCollectionView<Map<String, String>> prices;

    AtTimes(PCollectionView<Map<String, String>> prices) {
      this.prices = prices;
    }

    @ProcessElement
    public void process(BoundedWindow window, @TimerId("end") Timer timer) {
      timer.set(window.maxTimestamp());
    }

    @OnTimer("end")
    public void fire(
        @Key String key,
        @SideInput("prices") Map<String, String> current,
        OutputReceiver<KV<String, String>> out) {
      out.output(KV.of("timer", current.get(key)));
    }

    @OnWindowExpiration
    public void expire(@Key String key, OnWindowExpirationContext context) {
      context.output(KV.of("expiry", context.sideInput(prices).get(key)));
    }
  }

  /** Strings the prices of its inputs together. */
  private static final class Bill
      extends CombineWithContext.CombineFnWithContext<String, String, String> {
    private final PCollectionView<Map<String, String>> prices;

    Bill(PCollectionView<Map<String, String>> prices) {
      this.prices = prices;
    }

    @Override
    public String createAccumulator(CombineWithContext.Context context) {
      return "";
    }

    @Override
    public String addInput(String bill, String item, CombineWithContext.Context context) {
      return bill + context.sideInput(prices).get(item);
    }

    @Override
    public String mergeAccumulators(Iterable<String> bills, CombineWithContext.Context context) {
      return String.join("", bills);
    }

    @Override
    public String extractOutput(String bill, CombineWithContext.Context context) {
      return bill;
    }
  }
}
