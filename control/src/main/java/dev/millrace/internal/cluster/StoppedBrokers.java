package dev.millrace.internal.cluster;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InvalidReplicationFactorException;
import org.apache.kafka.common.errors.NotEnoughReplicasException;

/**
 * Tells a replication factor that is too high for a cluster from one that is too high only while a
 * broker restarts. Kafka refuses a new topic in the same way in both cases.
 */
public record StoppedBrokers(Cluster cluster) {
  /** Only the refusal says what the cluster's default factor is. */
  private static final Pattern FACTOR = Pattern.compile("target replication factor of (\\d+)");

  /** Throws a retriable exception if the refusal ends once the stopped brokers are back. */
  void throwIfToBlame(InvalidReplicationFactorException refusal) {
    Matcher factor = FACTOR.matcher(String.valueOf(refusal.getMessage()));
    if (factor.find()) {
      throwIfToBlame(Integer.parseInt(factor.group(1)));
    }
  }

  /** Does the same for a factor that is higher than the count of running brokers. */
  public void throwIfToBlame(int replicas) {
    if (replicas <= registered()) {
      throw new NotEnoughReplicasException(
          "New topics need %d brokers, and one is stopped.".formatted(replicas));
    }
  }

  /** Brokers before Kafka 4.0 do not tell of those that are stopped. */
  private int registered() {
    DescribeClusterOptions all = new DescribeClusterOptions().includeFencedBrokers(true);
    return Cluster.awaitUnless(ApiException.class, cluster.admin().describeCluster(all).nodes())
        .map(nodes -> nodes.size())
        .orElse(0);
  }
}
