package dev.millrace.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.support.BrokerProcess;
import java.io.IOException;
import java.nio.file.Path;

/** A cluster of one broker, whose death stops everything. */
final class OneBroker extends Brokers {
  private final BrokerProcess broker;

  OneBroker(Path directory) throws IOException {
    broker = new BrokerProcess(directory);
  }

  @Override
  public String bootstrapServers() {
    return broker.bootstrapServers();
  }

  @Override
  void suffer(Strike strike) throws IOException {
    assertThat(strike.fault()).isEqualTo(Fault.BROKER);
    broker.killDuringCommit();
    broker.restart();
  }

  @Override
  void killAll() {
    broker.kill();
  }
}
