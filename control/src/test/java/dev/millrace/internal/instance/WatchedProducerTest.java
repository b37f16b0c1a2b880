package dev.millrace.internal.instance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.Map;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.errors.TimeoutException;
import org.junit.jupiter.api.Test;

class WatchedProducerTest {
  @Test
  void aCallThatIsRefusedBecauseTheLastTimedOutCountsAsPassing() throws IOException {
    try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"))) {
      Map<String, Object> settings =
          Map.of(
              "bootstrap.servers",
              "127.0.0.1:" + silent.getLocalPort(),
              "transactional.id",
              "id",
              "max.block.ms",
              50,
              "request.timeout.ms",
              200);
      Producer<byte[], byte[]> producer =
          new Clients(Map.of(), new StaticMembership(false), WatchedProducer::new)
              .getProducer(settings);
      try {
        assertThatThrownBy(producer::beginTransaction)
            .satisfies(misuse -> assertThat(Failures.isTransient(misuse)).isFalse());
        assertThatThrownBy(producer::initTransactions).isInstanceOf(TimeoutException.class);

        assertThatThrownBy(producer::abortTransaction)
            .isInstanceOf(IllegalStateException.class)
            .matches(Failures::isTransient);
      } finally {
        producer.close(Duration.ZERO);
      }
    }
  }
}
