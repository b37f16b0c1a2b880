package dev.millrace.internal.cluster;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.ApiVersions;
import org.apache.kafka.clients.ClientRequest;
import org.apache.kafka.clients.ClientUtils;
import org.apache.kafka.clients.DefaultHostResolver;
import org.apache.kafka.clients.ManualMetadataUpdater;
import org.apache.kafka.clients.NetworkClient;
import org.apache.kafka.clients.NetworkClientUtils;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.errors.NetworkException;
import org.apache.kafka.common.metrics.Metrics;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.AbstractRequest;
import org.apache.kafka.common.requests.AbstractResponse;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.internals.LogContext;

/**
 * Sends the requests that Kafka's admin client lacks, through the network client below it. Each has
 * a connection of its own, so they are for rare events. Thread-safe.
 */
public final class BrokerRequests {
  private static final int TIMEOUT_MILLIS = 5_000;

  private final Map<String, Object> adminSettings;

  BrokerRequests(Map<String, Object> adminSettings) {
    this.adminSettings = adminSettings;
  }

  /** Returns the broker's answer, or throws an error that the answer holds. */
  public AbstractResponse send(Node broker, AbstractRequest.Builder<?> body) {
    try (Metrics metrics = new Metrics();
        NetworkClient client = open(broker, metrics)) {
      if (!NetworkClientUtils.awaitReady(client, broker, Time.SYSTEM, TIMEOUT_MILLIS)) {
        throw new NetworkException("No connection to " + broker);
      }
      ClientRequest request =
          client.newClientRequest(broker.idString(), body, Time.SYSTEM.milliseconds(), true);
      AbstractResponse answer =
          NetworkClientUtils.sendAndReceive(client, request, Time.SYSTEM).responseBody();
      answer.errorCounts().keySet().forEach(Errors::maybeThrow);
      return answer;
    } catch (IOException e) {
      throw new NetworkException("No answer from " + broker, e);
    }
  }

  private NetworkClient open(Node broker, Metrics metrics) {
    AdminClientConfig config = new AdminClientConfig(adminSettings);
    return ClientUtils.createNetworkClient(
        config,
        config.getList(AdminClientConfig.BOOTSTRAP_SERVERS_CONFIG),
        "millrace-repair",
        metrics,
        "repair",
        new LogContext(),
        new ApiVersions(),
        Time.SYSTEM,
        /* maxInFlightRequestsPerConnection= */ 1,
        TIMEOUT_MILLIS,
        /* metadata= */ null,
        new ManualMetadataUpdater(List.of(broker)),
        new DefaultHostResolver(),
        /* throttleTimeSensor= */ null,
        /* clientTelemetrySender= */ null);
  }
}
