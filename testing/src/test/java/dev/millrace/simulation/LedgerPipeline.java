package dev.millrace.simulation;

import dev.millrace.MillraceOptions;
import dev.millrace.internal.control.Manifest;
import dev.millrace.internal.input.ReadRanges;
import dev.millrace.internal.kafka.KafkaBindings;
import dev.millrace.internal.upgrade.PipelineVersion;
import dev.millrace.internal.upgrade.UpgradePlan;
import dev.millrace.internal.upgrade.UpgradeRequests;
import dev.millrace.simulation.host.Job;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.coders.VarIntCoder;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.beam.sdk.state.BagState;
import org.apache.beam.sdk.state.CombiningState;
import org.apache.beam.sdk.state.MapState;
import org.apache.beam.sdk.state.MultimapState;
import org.apache.beam.sdk.state.OrderedListState;
import org.apache.beam.sdk.state.SetState;
import org.apache.beam.sdk.state.StateSpec;
import org.apache.beam.sdk.state.StateSpecs;
import org.apache.beam.sdk.state.ValueState;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.GroupByKey;
import org.apache.beam.sdk.transforms.MapElements;
import org.apache.beam.sdk.transforms.MapKeys;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.Redistribute;
import org.apache.beam.sdk.transforms.Sum;
import org.apache.beam.sdk.transforms.windowing.IntervalWindow;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PDone;
import org.apache.beam.sdk.values.TimestampedValue;
import org.apache.beam.sdk.values.TypeDescriptors;
import org.joda.time.Instant;

/**
 * Has every kind of stored row behind a shuffle: those of the shop and of its calls, each kind of
 * state under keys that have no timer, sorted input, and groups. Some keys are over 254 bytes.
 */
record LedgerPipeline(Job job, Manifest manifest) {
  static LedgerPipeline create() {
    MillraceOptions options = PipelineOptionsFactory.as(MillraceOptions.class);
    options.setParallelCalls(Map.of("Calls/Quote", 3, "Calls/Approve", 2));
    options.setRetries(Map.of("Calls/Quote", 100, "Calls/Approve", 1));
    options.setDeadLetterTopics(Map.of("Calls/Approve", ShopCalls.DEAD_LETTERS));
    List<Pipeline> built = new ArrayList<>();
    Job job =
        ShopPipeline.job(
            options,
            sales -> {
              built.add(sales.getPipeline());
              build(sales);
            },
            ShopPipeline.OUTPUT,
            ShopCalls.DEAD_LETTERS);
    Pipeline pipeline = built.get(0);
    PipelineVersion version =
        PipelineVersion.of(
            pipeline,
            KafkaBindings.offline(pipeline, options),
            new UpgradeRequests(Map.of(), List.of()));
    return new LedgerPipeline(
        job,
        Manifest.of(
            1, job.plan(), job.layout(), ReadRanges.NONE, new UpgradePlan(version, null).shape()));
  }

  private static String key(String key) {
    return key.compareTo("k3") < 0 ? key + "-".repeat(300) : key;
  }

  private static String account(String key, int id) {
    return id % 3 + key;
  }

  /** Works out the lines of the report, with no Beam code. */
  static List<String> expected(List<Sale> plain) {
    List<Sale> sales =
        plain.stream()
            .map(sale -> new Sale(key(sale.key()), sale.id(), sale.amount(), sale.millis()))
            .toList();
    List<String> lines = new ArrayList<>(ShopModel.expected(sales));
    lines.addAll(ShopCalls.expected(sales).get(ShopPipeline.OUTPUT));
    Map<String, Integer> counts = new HashMap<>();
    Map<String, List<Sale>> groups = new HashMap<>();
    for (Sale sale : sales) {
      String account = account(sale.key(), sale.id());
      lines.add(
          "ledger "
              + account
              + " "
              + Collections.nCopies(6, counts.merge(account, 1, Integer::sum)));
      groups
          .computeIfAbsent(
              sale.key() + " " + sale.millis() / ShopModel.WINDOW_MILLIS,
              unused -> new ArrayList<>())
          .add(sale);
    }
    groups.forEach(
        (group, members) -> {
          lines.add("group " + group + " " + members.stream().map(Sale::id).sorted().toList());
          List<Long> times = members.stream().map(Sale::millis).sorted().toList();
          IntStream.range(0, times.size())
              .forEach(
                  rank ->
                      lines.add(
                          "sorted " + members.get(0).key() + " " + rank + " " + times.get(rank)));
        });
    return lines;
  }

  private static void build(PCollection<KV<String, String>> plain) {
    PCollection<KV<String, String>> sales =
        plain
            .apply("Long keys", MapKeys.into(TypeDescriptors.strings()).via(LedgerPipeline::key))
            .setCoder(plain.getCoder());
    ShopPipeline.build(sales);
    sales.apply("Spread", Redistribute.byKey()).apply("Calls", new Calls());
    PCollection<KV<String, String>> windowed =
        sales.apply("Seconds", ShopPipeline.fixed(ShopModel.WINDOW_MILLIS));
    ShopPipeline.write(
        windowed.apply("Group", GroupByKey.create()).apply("Groups", ParDo.of(new Groups())));
    ShopPipeline.write(windowed.apply("Sort", ParDo.of(new Rank())));
    ShopPipeline.write(
        sales
            .apply(
                "Accounts",
                MapElements.into(
                        TypeDescriptors.kvs(TypeDescriptors.strings(), TypeDescriptors.strings()))
                    .via(
                        sale ->
                            KV.of(account(sale.getKey(), id(sale.getValue())), sale.getValue())))
            .apply("Ledger", ParDo.of(new Ledger())));
  }

  private static int id(String sale) {
    return Integer.parseInt(sale.substring(0, sale.indexOf(' ')));
  }

  private static final class Calls extends PTransform<PCollection<KV<String, String>>, PDone> {
    @Override
    public PDone expand(PCollection<KV<String, String>> sales) {
      ShopCalls.build(sales);
      return PDone.in(sales.getPipeline());
    }
  }

  private static final class Groups extends DoFn<KV<String, Iterable<String>>, String> {
    @ProcessElement
    public void process(
        @Element KV<String, Iterable<String>> group,
        IntervalWindow window,
        OutputReceiver<String> out) {
      List<Integer> ids =
          StreamSupport.stream(group.getValue().spliterator(), false)
              .map(LedgerPipeline::id)
              .sorted()
              .toList();
      out.output(
          "group "
              + group.getKey()
              + " "
              + window.start().getMillis() / ShopModel.WINDOW_MILLIS
              + " "
              + ids);
    }
  }

  private static final class Rank extends DoFn<KV<String, String>, String> {
    @StateId("rank")
    private final StateSpec<ValueState<Integer>> rankSpec = StateSpecs.value();

    @RequiresTimeSortedInput
    @ProcessElement
    public void process(
        @Element KV<String, String> sale,
        @Timestamp Instant time,
        @StateId("rank") ValueState<Integer> rank,
        OutputReceiver<String> out) {
      int before = Objects.requireNonNullElse(rank.read(), 0);
      rank.write(before + 1);
      out.output("sorted " + sale.getKey() + " " + before + " " + time.getMillis());
    }
  }

  /** Adds each sale to every kind of state, and tells how many each of them then has. */
  private static final class Ledger extends DoFn<KV<String, String>, String> {
    @StateId("count")
    private final StateSpec<CombiningState<Integer, int[], Integer>> countSpec =
        StateSpecs.combining(Sum.ofIntegers());

    @StateId("bag")
    private final StateSpec<BagState<String>> bagSpec = StateSpecs.bag();

    @StateId("set")
    private final StateSpec<SetState<Integer>> setSpec = StateSpecs.set();

    @StateId("map")
    private final StateSpec<MapState<Integer, Integer>> mapSpec = StateSpecs.map();

    @StateId("multimap")
    private final StateSpec<MultimapState<Integer, Integer>> multimapSpec =
        StateSpecs.multimap(VarIntCoder.of(), VarIntCoder.of());

    @StateId("list")
    private final StateSpec<OrderedListState<Integer>> listSpec =
        StateSpecs.orderedList(VarIntCoder.of());

    @ProcessElement
    public void process(
        @Element KV<String, String> sale,
        @StateId("count") CombiningState<Integer, int[], Integer> count,
        @StateId("bag") BagState<String> bag,
        @StateId("set") SetState<Integer> set,
        @StateId("map") MapState<Integer, Integer> map,
        @StateId("multimap") MultimapState<Integer, Integer> multimap,
        @StateId("list") OrderedListState<Integer> list,
        OutputReceiver<String> out) {
      int id = id(sale.getValue());
      count.add(1);
      bag.add(sale.getValue());
      set.add(id);
      map.put(id, id);
      multimap.put(0, id);
      list.add(TimestampedValue.of(id, Instant.EPOCH));
      List<Integer> sizes = new ArrayList<>(List.of(count.read()));
      Stream.of(bag.read(), set.read(), map.keys().read(), multimap.get(0).read(), list.read())
          .forEach(
              each -> sizes.add((int) StreamSupport.stream(each.spliterator(), false).count()));
      out.output("ledger " + sale.getKey() + " " + sizes);
    }
  }
}
