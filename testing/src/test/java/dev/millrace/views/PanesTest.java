package dev.millrace.views;

import static dev.millrace.views.Lookups.OFFLINE;
import static dev.millrace.views.Lookups.minute;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.testing.MillraceTestDriver;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.coders.KvCoder;
import org.apache.beam.sdk.coders.NullableCoder;
import org.apache.beam.sdk.coders.RowCoder;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.schemas.Schema;
import org.apache.beam.sdk.transforms.Create;
import org.apache.beam.sdk.transforms.Values;
import org.apache.beam.sdk.transforms.View;
import org.apache.beam.sdk.transforms.windowing.AfterPane;
import org.apache.beam.sdk.transforms.windowing.GlobalWindow;
import org.apache.beam.sdk.transforms.windowing.Repeatedly;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionView;
import org.apache.beam.sdk.values.Row;
import org.junit.jupiter.api.Test;

/** What each kind of view shows as its panes come, on the test driver. */
class PanesTest {
  private final Pipeline pipeline = Lookups.pipeline();
  private final PCollection<KV<String, String>> side = Lookups.read(pipeline, OFFLINE, "side");

  @Test
  void eachPaneReplacesTheLastInEveryKindOfView() {
    PCollection<KV<String, String>> pairs =
        side.apply(
            Window.<KV<String, String>>configure()
                .triggering(Repeatedly.forever(AfterPane.elementCountAtLeast(2)))
                .discardingFiredPanes());
    PCollectionView<Map<String, String>> map = pairs.apply("Map", View.asMap());
    PCollectionView<Map<String, String>> loaded =
        pairs.apply("Loaded", View.<String, String>asMap().inMemory());
    PCollectionView<Map<String, Iterable<String>>> multimap =
        pairs.apply("Multimap", View.asMultimap());
    PCollection<String> values = pairs.apply(Values.create());
    PCollectionView<List<String>> list = values.apply("List", View.asList());
    PCollectionView<Iterable<String>> iterable = values.apply("Iterable", View.asIterable());
    List<PCollectionView<?>> views = List.of(map, loaded, multimap, list, iterable);

    try (Driven run = new Driven(pipeline)) {
      run.send("side", "a", "1", 0);
      assertThat(views).noneMatch(view -> run.driver.isReady(view, GlobalWindow.INSTANCE));
      run.send("side", "b", "2", 0);
      run.send("side", "b", "3", 0);
      assertThat(run.text(map, found -> found.get("b"))).isEqualTo("2");

      run.send("side", "c", "4", 0);

      for (PCollectionView<Map<String, String>> view : List.of(map, loaded)) {
        assertThat(run.text(view, TreeMap::new)).isEqualTo("{b=3, c=4}");
      }
      assertThat(run.text(multimap, found -> found.get("b") + " " + found.get("a")))
          .isEqualTo("[3] null");
      assertThat(run.text(list, found -> found.size() + " " + found.get(1))).isEqualTo("2 4");
      assertThat(run.text(iterable, found -> String.join(" ", found))).isEqualTo("3 4");
    }
  }

  @Test
  void accumulatingPanesGrowAndAMapKeepsItsDuplicateKeyError() {
    PCollection<KV<String, String>> growing =
        side.apply(Lookups.<KV<String, String>>eachElement().accumulatingFiredPanes());
    PCollectionView<Map<String, String>> map = growing.apply("Map", View.asMap());
    PCollectionView<Map<String, Iterable<String>>> multimap =
        growing.apply("Multimap", View.asMultimap());
    try (Driven run = new Driven(pipeline)) {
      run.send("side", "a", "1", 0);
      assertThat(run.text(map, found -> found.get("b"))).isEqualTo("null");
      run.send("side", "b", "2", 0);
      run.send("side", "a", "3", 0);

      assertThat(run.text(multimap, found -> found.get("a"))).isEqualTo("[1, 3]");
      assertThat(run.text(map, found -> found.get("b"))).isEqualTo("2");
      assertThatThrownBy(() -> run.text(map, found -> found.get("a")))
          .isInstanceOf(IllegalArgumentException.class)
          .hasMessageContaining("Duplicate values for a");
    }
  }

  @Test
  void aMapAnswersAsAHashMapDoes() {
    Map<String, String> expected = new HashMap<>(Map.of("a", "1", "long".repeat(100), "2"));
    expected.put("none", null);
    expected.put(null, "3");
    Coder<String> nullable = NullableCoder.of(StringUtf8Coder.of());
    PCollectionView<Map<String, String>> view =
        pipeline
            .apply(Create.of(expected).withCoder(KvCoder.of(nullable, nullable)))
            .apply(View.asMap());
    try (Driven run = new Driven(pipeline)) {
      for (Object key : Arrays.asList("a", "long".repeat(100), "none", null, "absent", 7)) {
        Function<Map<String, String>, Object> probe =
            map ->
                Arrays.asList(
                    map.get(key),
                    map.containsKey(key),
                    map.getOrDefault(key, "other"),
                    map.keySet().contains(key),
                    map.size());
        assertThat(run.text(view, probe)).isEqualTo(probe.apply(expected).toString());
      }
      assertThat(run.text(view, expected::equals)).isEqualTo("true");
      assertThatThrownBy(() -> run.text(view, map -> map.remove("a")))
          .isInstanceOf(UnsupportedOperationException.class);
    }
  }

  @Test
  void aMapHasNoKeyThatItsCoderCannotWrite() {
    Schema schema = Schema.builder().addStringField("id").build();
    Row key = Row.withSchema(schema).addValue("a").build();
    PCollectionView<Map<Row, String>> view =
        pipeline
            .apply(
                Create.of(Map.of(key, "1"))
                    .withCoder(KvCoder.of(RowCoder.of(schema), StringUtf8Coder.of())))
            .apply(View.asMap());
    try (Driven run = new Driven(pipeline)) {
      assertThat(run.text(view, map -> Arrays.asList(map.get(key), map.get(null))))
          .isEqualTo("[1, null]");
    }
  }

  @Test
  void aQueryReadsOneWindowAndSaysWhyItCannot() {
    PCollectionView<Map<String, String>> view =
        side.apply(Lookups.minutes()).apply("Prices", View.asMap());
    OFFLINE.write(
        Lookups.answer(OFFLINE.read(pipeline).apply("Main", Lookups.minutes()), view, Map::get));
    PCollectionView<Integer> foreign =
        Lookups.pipeline().apply(Create.of(1)).apply(View.asSingleton());
    try (Driven run = new Driven(pipeline)) {
      MillraceTestDriver driver = run.driver;
      Function<Map<String, String>, String> tea = prices -> prices.get("tea");
      run.send("side", "tea", "2", 0);
      run.send("side", "tea", "3", 60);
      driver.advanceWatermark("side", minute(3).start());

      assertThat(LongStream.range(0, 3).mapToObj(at -> driver.query(view, minute(at), tea)))
          .containsExactly("2", "3", null);
      assertThatThrownBy(() -> driver.query(view, minute(3), tea))
          .hasMessageContainingAll("'Prices'", "not ready");
      assertThatThrownBy(() -> driver.query(view, tea))
          .hasMessageContainingAll("'Prices'", "FixedWindows");
      assertThatThrownBy(() -> driver.query(foreign, one -> one))
          .hasMessageContaining("views are [Prices]");

      driver.advanceWatermark(minute(1).start());
      assertThat(driver.isReady(view, minute(0))).isFalse();
      assertThatThrownBy(() -> driver.query(view, minute(0), tea)).hasMessageContaining("deleted");
      assertThat(driver.query(view, minute(1), tea)).isEqualTo("3");
    }
  }
}
