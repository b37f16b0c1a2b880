package com.example.shop;

import static org.apache.beam.sdk.values.TypeDescriptors.kvs;
import static org.apache.beam.sdk.values.TypeDescriptors.longs;
import static org.apache.beam.sdk.values.TypeDescriptors.strings;

import dev.millrace.MillraceOptions;
import dev.millrace.joins.Joins;
import dev.millrace.joins.Table;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.transforms.MapElements;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.Sum;
import org.apache.beam.sdk.transforms.Values;
import org.apache.beam.sdk.transforms.windowing.FixedWindows;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.values.KV;
import org.joda.time.Duration;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Sums the orders of each region in windows of ten seconds. */
@Configuration
class SalesPipeline {
  @Bean
  Pipeline pipeline(MillraceOptions options, Topics topics, ObjectProvider<ExchangeRates> rates)
      throws Exception {
    Pipeline pipeline = Pipeline.create(options);
    var customers =
        pipeline.apply("Customers", Table.read(topics.read("customers", Customer.class)));
    try (var deadLetters = pipeline.registerBadRecordErrorHandler(topics.deadLetters())) {
      var orders = topics.read("orders", Order.class).withCreateTime(Duration.standardSeconds(2));
      pipeline
          .apply("Orders", orders.withBadRecordErrorHandler(deadLetters).withoutMetadata())
          .apply("Customer", Joins.leftJoin(customers))
          .apply("Pairs", Values.create())
          .apply(
              "Amount",
              MapElements.into(kvs(strings(), longs()))
                  .via(pair -> amount(pair, rates.getObject())))
          .apply("Window", Window.into(FixedWindows.of(Duration.standardSeconds(10))))
          .apply("Sum", Sum.longsPerKey())
          .apply("Sales", ParDo.of(new ToSales()))
          .apply("Write", topics.write("sales"));
    }
    return pipeline;
  }

  private static KV<String, Long> amount(KV<Order, Customer> pair, ExchangeRates rates) {
    String region = pair.getValue() == null ? "unknown" : pair.getValue().getRegion();
    return KV.of(region, rates.euroCents(pair.getKey()));
  }
}
