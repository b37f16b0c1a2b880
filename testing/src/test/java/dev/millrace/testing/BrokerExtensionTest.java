package dev.millrace.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.support.Topics;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.logging.log4j.util.ProviderUtil;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(BrokerExtension.class)
class BrokerExtensionTest {
  @BeforeAll
  static void fillATopicAndClose(Broker broker) {
    broker.createTopic("greetings", 2);
    new Topics(broker.bootstrapServers())
        .produce(List.of(new ProducerRecord<>("greetings", "hello")));
    broker.close();
  }

  @Test
  void everyParameterIsTheSameRunningBroker(Broker broker) {
    assertThat(new Topics(broker.bootstrapServers()).readAll("greetings"))
        .extracting(ConsumerRecord::value)
        .containsExactly("hello");
  }

  @Test
  void log4jFindsAProviderThatAnyOtherOutranks() {
    assertThat(ProviderUtil.getProvider().getPriority()).isEqualTo(Integer.MIN_VALUE);
  }
}
