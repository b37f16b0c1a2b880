package dev.millrace.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.testing.support.BrokerProcess;
import dev.millrace.testing.support.SharedBroker;
import dev.millrace.testing.support.Topics;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EmbeddedBrokerTest {
  @Test
  void readersSeeCommittedTransactionsOnly() {
    Topics topics = Topics.shared();
    String topic = topics.create("transactions", 3);
    Map<String, Object> config =
        Map.of("bootstrap.servers", topics.bootstrapServers(), "transactional.id", topic);

    try (Producer<String, String> producer =
        new KafkaProducer<>(config, new StringSerializer(), new StringSerializer())) {
      producer.initTransactions();
      producer.beginTransaction();
      producer.send(new ProducerRecord<>(topic, "aborted"));
      producer.flush();
      producer.abortTransaction();
      producer.beginTransaction();
      producer.send(new ProducerRecord<>(topic, "committed"));
      producer.commitTransaction();
    }

    assertThat(topics.readAll(topic))
        .extracting(ConsumerRecord::value)
        .containsExactly("committed");
  }

  @Test
  void refusesToCreateATopicTwice() {
    String topic = Topics.shared().create("twice", 1);

    assertThatThrownBy(() -> SharedBroker.get().createTopic(topic, 1))
        .isInstanceOf(TopicExistsException.class);
  }

  @Test
  void servesAnAddedListenerBesideThePlainOne() throws Exception {
    String login = "org.apache.kafka.common.security.plain.PlainLoginModule required ";
    Map<String, String> overrides =
        Map.of(
            "listeners", "SASL_PLAINTEXT://127.0.0.1:0",
            "sasl.enabled.mechanisms", "PLAIN",
            "listener.name.sasl_plaintext.plain.sasl.jaas.config", login + "user_test=\"pass\";");

    try (EmbeddedBroker broker = EmbeddedBroker.start(overrides);
        Admin admin =
            Admin.create(
                Map.of(
                    "bootstrap.servers",
                    broker.bootstrapServers("SASL_PLAINTEXT"),
                    "security.protocol",
                    "SASL_PLAINTEXT",
                    "sasl.mechanism",
                    "PLAIN",
                    "sasl.jaas.config",
                    login + "username=\"test\" password=\"pass\";"))) {
      broker.createTopic("orders", 2);

      assertThat(admin.listTopics().names().get()).containsExactly("orders");
    }
  }

  @Test
  void refusesAListenerWithNoLoopbackHost() {
    assertThatThrownBy(() -> EmbeddedBroker.start(Map.of("listeners", "SSL://:0")))
        .hasMessageContaining("loopback only");
  }

  @Test
  @Tag("long")
  void aKilledBrokerProcessResumesFromItsDirectory(@TempDir Path directory) throws IOException {
    try (BrokerProcess broker = new BrokerProcess(directory)) {
      Topics topics = new Topics(broker.bootstrapServers());
      String topic = topics.create("kept", 2);
      topics.produce(List.of(new ProducerRecord<>(topic, "before")));

      broker.kill();
      broker.restart();

      assertThat(topics.consume(topic, 1))
          .extracting(ConsumerRecord::value)
          .containsExactly("before");
    }
  }
}
