package dev.millrace.internal.instance;

import dev.millrace.internal.cluster.Cluster;
import dev.millrace.internal.cluster.MarkerRepair;
import java.time.Duration;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.TransactionalIdAuthorizationException;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A stream thread's producer, for which a transaction has ended only once each of its partitions
 * has its marker. That is the rule on which {@link MarkerRepair} rests. Like a send, the check
 * waits for as long as a partition is away.
 */
final class MarkerCheckingProducer extends WatchedProducer {
  private static final Logger LOG = LoggerFactory.getLogger(MarkerCheckingProducer.class);

  /** The coordinator answers first, and writes the markers a moment later. */
  private static final long FIRST_PAUSE_MILLIS = 2;

  private static final long LONGEST_PAUSE_MILLIS = 128;
  private static final Duration QUIET_WAIT = Duration.ofSeconds(5);

  private final MarkerRepair markers;
  private final String transactionalId;
  private final Listener listener;

  /** Filled by the producer's own thread, which is done with that when a transaction has ended. */
  private final Set<TopicPartition> written = ConcurrentHashMap.newKeySet();

  private OptionalLong producerId = OptionalLong.empty();
  private boolean supported = true;
  private volatile boolean closed;

  MarkerCheckingProducer(Map<String, Object> settings, Listener listener, MarkerRepair markers) {
    super(settings, listener);
    this.markers = markers;
    this.listener = listener;
    this.transactionalId = String.valueOf(settings.get(ProducerConfig.TRANSACTIONAL_ID_CONFIG));
  }

  @Override
  public void initTransactions() {
    // Registering makes the coordinator forget the last outcome, and aborts what is still open.
    awaitRepair(
        () -> {
          OptionalLong found = markers.repair(transactionalId, producerId);
          markers.requireUnsplit(transactionalId);
          return found;
        });
    boolean isNew = producerId.isEmpty();
    super.initTransactions();
    awaitRepair(
        () ->
            isNew
                ? markers.repair(transactionalId, producerId, Set.of())
                : markers.repair(transactionalId, producerId));
  }

  @Override
  public Future<RecordMetadata> send(
      ProducerRecord<byte[], byte[]> record, @Nullable Callback callback) {
    return super.send(
        record,
        (metadata, failure) -> {
          if (metadata != null && metadata.partition() != RecordMetadata.UNKNOWN_PARTITION) {
            written.add(new TopicPartition(metadata.topic(), metadata.partition()));
          }
          if (callback != null) {
            callback.onCompletion(metadata, failure);
          }
        });
  }

  @Override
  public void commitTransaction() {
    try {
      super.commitTransaction();
    } catch (TimeoutException e) {
      MarkerRepair.commitTimedOut(transactionalId);
      throw e;
    }
    awaitMarkers();
  }

  @Override
  public void abortTransaction() {
    super.abortTransaction();
    awaitMarkers();
  }

  private void awaitMarkers() {
    if (supported && !markersComeSoon()) {
      awaitRepair(() -> markers.repair(transactionalId, producerId, written));
    }
    written.clear();
  }

  private boolean markersComeSoon() {
    try {
      for (long pause = FIRST_PAUSE_MILLIS; pause <= LONGEST_PAUSE_MILLIS; pause *= 2) {
        Cluster.pause(pause);
        if (producerId.isPresent() && markers.areWritten(producerId.getAsLong(), written)) {
          return true;
        }
      }
    } catch (InterruptException e) {
      throw e;
    } catch (KafkaException e) {
      LOG.debug("Could not see the markers of {}.", transactionalId, e);
    }
    return false;
  }

  private void awaitRepair(Supplier<OptionalLong> repair) {
    long start = System.nanoTime();
    while (supported) {
      if (closed) {
        throw new KafkaException("The producer was closed while it waited for its markers.");
      }
      try {
        producerId = repair.get();
        return;
      } catch (UnsupportedVersionException | TransactionalIdAuthorizationException e) {
        LOG.info("Transaction markers are not checked: {}", e.toString());
        supported = false;
      } catch (InterruptException e) {
        throw e;
      } catch (KafkaException e) {
        if (System.nanoTime() - start > QUIET_WAIT.toNanos()) {
          listener.failed(new KafkaException("Waiting for the markers of " + transactionalId, e));
        }
        Cluster.pause(LONGEST_PAUSE_MILLIS);
      }
    }
  }

  @Override
  public void close(Duration timeout) {
    closed = true;
    super.close(timeout);
  }
}
