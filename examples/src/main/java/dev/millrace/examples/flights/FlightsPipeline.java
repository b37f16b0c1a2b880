package dev.millrace.examples.flights;

import dev.millrace.avro.AvroDeserializer;
import dev.millrace.avro.AvroSerializer;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.coders.KvCoder;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.extensions.avro.coders.AvroCoder;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.metrics.Counter;
import org.apache.beam.sdk.metrics.Metrics;
import org.apache.beam.sdk.transforms.Combine;
import org.apache.beam.sdk.transforms.Create;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.Flatten;
import org.apache.beam.sdk.transforms.MapElements;
import org.apache.beam.sdk.transforms.Mean;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.Values;
import org.apache.beam.sdk.transforms.View;
import org.apache.beam.sdk.transforms.windowing.CalendarWindows;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PBegin;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionList;
import org.apache.beam.sdk.values.PCollectionView;
import org.apache.beam.sdk.values.TypeDescriptors;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** For each day and state: the flights, their delay, and how many did worse than the day's mean. */
final class FlightsPipeline {
  static final String UNKNOWN_STATE = "unknown";

  private FlightsPipeline() {}

  static void build(
      Pipeline pipeline,
      String servers,
      List<String> flightTopics,
      Map<String, String> stateByAirport,
      String reportTopic) {
    PCollectionView<Map<String, String>> states =
        pipeline
            .apply(
                "Airports",
                Create.of(stateByAirport)
                    .withCoder(KvCoder.of(StringUtf8Coder.of(), StringUtf8Coder.of())))
            .apply("StateByAirport", View.asMap());

    PCollectionList<KV<String, Flight>> feeds = PCollectionList.empty(pipeline);
    for (String topic : flightTopics) {
      feeds = feeds.and(pipeline.apply("ReadFeed" + feeds.size(), readFlights(servers, topic)));
    }

    PCollection<Flight> flights =
        feeds
            .apply("MergeFeeds", Flatten.pCollections())
            .apply("DropKeys", Values.create())
            // FixedWindows would put a time before 1970 in the wrong day.
            .apply("ByDay", Window.into(CalendarWindows.days(1).withStartingDay(0, 1, 1)));

    PCollectionView<Double> dayMean =
        flights
            .apply("Delays", MapElements.into(TypeDescriptors.integers()).via(Flight::getDelay))
            .apply("Mean", Mean.<Integer>globally().withoutDefaults())
            .apply("DayMean", View.asSingleton());

    flights
        .apply("Compare", ParDo.of(new Compare(states, dayMean)).withSideInputs(states, dayMean))
        .setCoder(KvCoder.of(StringUtf8Coder.of(), AvroCoder.specific(StateDay.class)))
        .apply("SumByState", Combine.perKey(FlightsPipeline::add))
        .apply(
            "WriteReport",
            KafkaIO.<String, StateDay>write()
                .withBootstrapServers(servers)
                .withTopic(reportTopic)
                .withKeySerializer(StringSerializer.class)
                .withValueSerializer(AvroSerializer.type()));
  }

  private static PTransform<PBegin, PCollection<KV<String, Flight>>> readFlights(
      String servers, String topic) {
    return KafkaIO.<String, Flight>read()
        .withBootstrapServers(servers)
        .withTopic(topic)
        .withConsumerConfigUpdates(Map.of("auto.offset.reset", "earliest"))
        .withKeyDeserializer(StringDeserializer.class)
        .withValueDeserializer(AvroDeserializer.of(AvroCoder.specific(Flight.class)))
        .withTimestampPolicyFactory((partition, previous) -> new DepartureTime())
        .withoutMetadata();
  }

  /** Turns a flight into a report row that counts just that flight. */
  private static final class Compare extends DoFn<Flight, KV<String, StateDay>> {
    private final Counter compared = Metrics.counter("flights", "compared");
    private final PCollectionView<Map<String, String>> states;
    private final PCollectionView<Double> dayMean;

    Compare(PCollectionView<Map<String, String>> states, PCollectionView<Double> dayMean) {
      this.states = states;
      this.dayMean = dayMean;
    }

    @ProcessElement
    public void compare(@Element Flight flight, ProcessContext context) {
      LocalDate day = LocalDate.ofInstant(flight.getDeparture(), ZoneOffset.UTC);
      String state = context.sideInput(states).getOrDefault(flight.getOrigin(), UNKNOWN_STATE);
      // Exact: doubles add whole minutes without error, and the one division cannot round a
      // fraction to a whole number while the sum is below 2^53.
      boolean worse = flight.getDelay() > context.sideInput(dayMean);
      compared.inc();
      context.output(
          KV.of(state, new StateDay(day, state, 1L, (long) flight.getDelay(), worse ? 1L : 0L)));
    }
  }

  private static StateDay add(StateDay a, StateDay b) {
    return new StateDay(
        a.getDay(),
        a.getState(),
        a.getFlights() + b.getFlights(),
        a.getDelayMinutes() + b.getDelayMinutes(),
        a.getWorseThanDayMean() + b.getWorseThanDayMean());
  }
}
