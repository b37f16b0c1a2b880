package com.example.shop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.registry.EmbeddedRegistry;
import dev.millrace.registry.SchemaRegistry;
import dev.millrace.testing.MillraceTestDriver;
import java.time.Instant;
import org.apache.beam.sdk.Pipeline;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.KeyValue;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;

/** Runs the service's own pipeline bean on the test driver, with no broker. */
@SpringBootTest(
    webEnvironment = SpringBootTest.WebEnvironment.NONE,
    properties = "millrace.auto-startup=false")
class SalesPipelineTest {
  private static final EmbeddedRegistry SERVER = EmbeddedRegistry.start();

  private final SchemaRegistry registry = SchemaRegistry.of(SERVER.url());
  @Autowired Pipeline pipeline;

  @DynamicPropertySource
  static void useTheEmbeddedRegistry(DynamicPropertyRegistry properties) {
    properties.add("spring.kafka.properties.schema.registry.url", SERVER::url);
  }

  @AfterAll
  static void stop() {
    SERVER.close();
  }

  @Test
  void ordersAreSummedByRegionAndABadOneIsADeadLetter() {
    try (MillraceTestDriver driver = MillraceTestDriver.start(pipeline)) {
      var customers =
          driver.createInputTopic(
              "customers", new StringSerializer(), registry.<Customer>serializer());
      var orders =
          driver.createInputTopic("orders", new StringSerializer(), registry.<Order>serializer());
      var sales =
          driver.createOutputTopic(
              "sales", new StringDeserializer(), registry.specific(Sales.class));
      var deadLetters =
          driver.createOutputTopic(
              "dead-letters", new StringDeserializer(), new StringDeserializer());
      customers.pipeInput("ann", new Customer("north"));
      customers.pipeInput("bob", new Customer("north"));
      driver.advanceWatermark(org.joda.time.Instant.EPOCH);

      orders.pipeInput("ann", new Order(500L, Currency.EUR), 1_000L);
      orders.pipeInput("bob", new Order(1_000L, Currency.USD), 2_000L);
      orders.pipeInput("eve", new Order(70L, Currency.EUR), 3_000L);
      driver
          .createInputTopic("orders", new StringSerializer(), new StringSerializer())
          .pipeInput("ann", "not Avro", 4_000L);

      assertThat(driver.queryKey("Sum", "north").<Long>windows().values()).containsExactly(1_400L);
      assertThat(deadLetters.readKeyValue().key).contains("magic byte");
      assertThat(sales.isEmpty()).isTrue();

      driver.advanceWatermark(org.joda.time.Instant.ofEpochSecond(10));

      assertThat(sales.readKeyValuesToList())
          .containsExactlyInAnyOrder(
              KeyValue.pair("north", new Sales(Instant.EPOCH, 1_400L)),
              KeyValue.pair("unknown", new Sales(Instant.EPOCH, 70L)));
    }
  }
}
