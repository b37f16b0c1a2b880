package dev.millrace.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceResult;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.coders.KvCoder;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.schemas.JavaBeanSchema;
import org.apache.beam.sdk.schemas.JavaFieldSchema;
import org.apache.beam.sdk.schemas.NoSuchSchemaException;
import org.apache.beam.sdk.schemas.SchemaRegistry;
import org.apache.beam.sdk.schemas.annotations.DefaultSchema;
import org.apache.beam.sdk.state.BagState;
import org.apache.beam.sdk.state.StateSpec;
import org.apache.beam.sdk.state.StateSpecs;
import org.apache.beam.sdk.transforms.Create;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.Flatten;
import org.apache.beam.sdk.transforms.GroupByKey;
import org.apache.beam.sdk.transforms.MapElements;
import org.apache.beam.sdk.transforms.MapValues;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.SerializableFunction;
import org.apache.beam.sdk.transforms.View;
import org.apache.beam.sdk.transforms.windowing.FixedWindows;
import org.apache.beam.sdk.transforms.windowing.GlobalWindows;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionList;
import org.apache.beam.sdk.values.PCollectionView;
import org.apache.beam.sdk.values.TypeDescriptor;
import org.apache.beam.sdk.values.TypeDescriptors;
import org.joda.time.Duration;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Classes with Beam schemas change between versions, with state, a view and a window open. */
class SchemaClassesTest {
  @DefaultSchema(JavaFieldSchema.class)
  public static class Place {
    public String street = "Main";
    public String city = "Oslo";
  }

  @DefaultSchema(JavaFieldSchema.class)
  public static class Order {
    public String item = "";
    public long count = 7;
    public Place place = new Place();

    @Override
    public String toString() {
      return count + " " + item + " to " + place.street + " " + place.city;
    }
  }

  @DefaultSchema(JavaFieldSchema.class)
  public static class LaterOrder {
    public @Nullable String note = "gift";
    public LaterPlace place = new LaterPlace();
    public long count = 8;
    public String item = "";

    @Override
    public String toString() {
      return "%d %s (%s) to %s %s %s"
          .formatted(count, item, note, place.street, place.door, place.city);
    }
  }

  @DefaultSchema(JavaFieldSchema.class)
  public static class LaterPlace {
    public String city = "Rome";
    public @Nullable String door = "B";
    public String street = "Appia";
  }

  @DefaultSchema(JavaBeanSchema.class)
  public static class Shop {
    private String name = "Nord";

    public String getName() {
      return name;
    }

    public void setName(String name) {
      this.name = name;
    }

    @Override
    public String toString() {
      return name;
    }
  }

  @DefaultSchema(JavaBeanSchema.class)
  public static class LaterShop {
    private @Nullable String chain = "unread";
    private String name = "unread";

    public @Nullable String getChain() {
      return chain;
    }

    public void setChain(@Nullable String chain) {
      this.chain = chain;
    }

    public String getName() {
      return name;
    }

    public void setName(String name) {
      this.name = name;
    }

    @Override
    public String toString() {
      return name + " of " + chain;
    }
  }

  @Test
  void stateViewsAndOpenWindowsAreKeptAlsoThroughARescale(@TempDir Path dir) throws Exception {
    try (Releases app = new Releases(dir)) {
      Consumer<Pipeline> first =
          version(
              app,
              Order.class,
              Shop.class,
              item -> {
                Order order = new Order();
                order.item = item;
                return order;
              });
      app.send(app.input, "a=pens", "b=ink");
      MillraceResult old = app.start(first);
      app.expect("a has [7 pens to Main Oslo] at Nord", "b has [7 ink to Main Oslo] at Nord");
      old.cancel();

      MillraceResult later =
          app.start(
              version(
                  app,
                  LaterOrder.class,
                  LaterShop.class,
                  item -> {
                    LaterOrder order = new LaterOrder();
                    order.item = item;
                    return order;
                  }),
              "--shufflePartitions=3");
      app.send(app.input, "a=cups");
      String both = "[7 pens (null) to Main null Oslo, 8 cups (gift) to Appia B Rome]";
      app.expect("a has " + both + " at Nord of null");
      later.drain();
      app.expect("a got " + both, "b got [7 ink (null) to Main null Oslo]");
      later.waitUntilFinish();

      assertThat(app.refusal(first)).contains("'History", "'Window'", "'place.door' is gone");
    }
  }

  private static <T, S> Consumer<Pipeline> version(
      Releases app, Class<T> type, Class<S> shopType, SerializableFunction<String, T> parse)
      throws NoSuchSchemaException, ReflectiveOperationException {
    Coder<T> coder = SchemaRegistry.createDefault().getSchemaCoder(type);
    Coder<S> shopCoder = SchemaRegistry.createDefault().getSchemaCoder(shopType);
    List<S> shops = List.of(shopType.getConstructor().newInstance());
    return pipeline -> {
      PCollectionView<S> shop =
          pipeline
              .apply("Shops", Create.of(shops).withCoder(shopCoder))
              .apply("Shop", View.asSingleton());
      PCollection<KV<String, T>> orders =
          app.read(pipeline)
              .apply("Parse", MapValues.into(TypeDescriptor.of(type)).via(parse))
              .setCoder(KvCoder.of(StringUtf8Coder.of(), coder));
      PCollection<String> histories =
          orders.apply("History", ParDo.of(new History<>(coder, shop)).withSideInputs(shop));
      PCollection<String> windows =
          orders
              .apply(Window.into(FixedWindows.of(Duration.standardDays(100_000))))
              .apply("Window", GroupByKey.create())
              .apply(
                  MapElements.into(TypeDescriptors.strings())
                      .via(group -> group.getKey() + " got " + sorted(group.getValue())))
              .apply("Global", Window.into(new GlobalWindows()));
      app.write(PCollectionList.of(histories).and(windows).apply(Flatten.pCollections()));
    };
  }

  private static List<String> sorted(Iterable<?> orders) {
    List<String> texts = new ArrayList<>();
    orders.forEach(order -> texts.add(order.toString()));
    return texts.stream().sorted().toList();
  }

  private static final class History<T> extends DoFn<KV<String, T>, String> {
    @StateId("orders")
    private final StateSpec<BagState<T>> orders;

    private final PCollectionView<?> shop;

    History(Coder<T> coder, PCollectionView<?> shop) {
      this.shop = shop;
      orders = StateSpecs.bag(coder);
    }

    @ProcessElement
    public void process(
        @Element KV<String, T> order,
        ProcessContext context,
        @StateId("orders") BagState<T> all,
        OutputReceiver<String> out) {
      all.add(order.getValue());
      out.output(order.getKey() + " has " + sorted(all.read()) + " at " + context.sideInput(shop));
    }
  }
}
