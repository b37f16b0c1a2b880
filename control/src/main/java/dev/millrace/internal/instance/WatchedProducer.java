package dev.millrace.internal.instance;

import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Future;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.TransactionAbortedException;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/**
 * Serves as a stream thread's producer, and tells why its transactions fail and whether one hangs.
 */
class WatchedProducer extends KafkaProducer<byte[], byte[]> {
  private static final long IDLE = Long.MIN_VALUE;

  /** Hears from producers, on any thread. */
  interface Listener {
    void failed(Exception cause);

    void closed(WatchedProducer producer);
  }

  private final Listener listener;
  private volatile @Nullable EarlyRegistration early;
  private boolean registered;
  private volatile long busySince = IDLE;

  /** This holds the exception of the last transactional call, if that call timed out. */
  private @Nullable TimeoutException unfinished;

  private record Watched(String topic, @Nullable Callback given, Callback wrapped) {}

  /** Records that come in a row with one callback also share its wrapper. */
  private @Nullable Watched last;

  WatchedProducer(Map<String, Object> settings, Listener listener) {
    super(settings, new ByteArraySerializer(), new ByteArraySerializer());
    this.listener = listener;
  }

  /**
   * Returns how long the transaction has been open, or how long the producer has been trying to
   * register for transactions.
   */
  Duration busyFor() {
    long since = busySince;
    return since == IDLE ? Duration.ZERO : Duration.ofNanos(System.nanoTime() - since);
  }

  /** Starts an {@link EarlyRegistration}. */
  final WatchedProducer prepareFor(Set<String> topics) {
    early = new EarlyRegistration(this::registerEarly, () -> topics.forEach(this::partitionsFor));
    return this;
  }

  private void registerEarly() {
    try {
      register();
    } finally {
      busySince = IDLE; // A thread that gets no task never tries again, and waits for nothing.
    }
  }

  @Override
  public final void initTransactions() {
    EarlyRegistration attempt = early;
    if (attempt == null || !attempt.await()) {
      register();
    }
  }

  /** Registers for transactions, unless an earlier attempt got that far. */
  void register() {
    if (!registered) {
      busySince = System.nanoTime();
      watch(super::initTransactions);
      busySince = IDLE;
      registered = true;
    }
  }

  @Override
  public void beginTransaction() {
    watch(super::beginTransaction);
    busySince = System.nanoTime();
  }

  @Override
  @SuppressWarnings("ReferenceEquality") // Identity is only a shortcut.
  public Future<RecordMetadata> send(
      ProducerRecord<byte[], byte[]> record, @Nullable Callback callback) {
    Watched same = last;
    if (same == null || same.given != callback || !same.topic.equals(record.topic())) {
      same = new Watched(record.topic(), callback, watched(record.topic(), callback));
      last = same;
    }
    try {
      return super.send(record, same.wrapped);
    } catch (IllegalStateException e) {
      throw withCause(e);
    }
  }

  /** Wraps the callback of records for a topic. */
  Callback watched(String topic, @Nullable Callback callback) {
    return (metadata, failure) -> {
      if (failure != null && !(failure instanceof TransactionAbortedException)) {
        listener.failed(new KafkaException("Writing to " + topic + " failed", failure));
      }
      if (callback != null) {
        callback.onCompletion(metadata, failure);
      }
    };
  }

  @Override
  public void sendOffsetsToTransaction(
      Map<TopicPartition, OffsetAndMetadata> offsets, ConsumerGroupMetadata group) {
    watch(() -> super.sendOffsetsToTransaction(offsets, group));
  }

  @Override
  public void commitTransaction() {
    watch(super::commitTransaction);
    busySince = IDLE;
  }

  @Override
  public void abortTransaction() {
    watch(super::abortTransaction);
    busySince = IDLE;
  }

  @Override
  public void close(Duration timeout) {
    EarlyRegistration attempt = early;
    if (attempt != null) {
      attempt.stop();
    }
    try {
      super.close(timeout);
    } finally {
      listener.closed(this);
    }
  }

  private void watch(Runnable call) {
    try {
      call.run();
      unfinished = null;
    } catch (RuntimeException e) {
      if (e instanceof TimeoutException timeout) {
        unfinished = timeout;
      }
      listener.failed(withCause(e));
      throw e;
    }
  }

  /**
   * Adds the earlier timeout to a refusal, as its cause. After a timeout, a producer refuses every
   * call but a repeat of the one that timed out. Kafka Streams makes a different call and dies of
   * the refusal, so the cause must show that a restart will mend it.
   */
  private RuntimeException withCause(RuntimeException failure) {
    if (unfinished != null
        && failure instanceof IllegalStateException
        && failure.getCause() == null) {
      failure.initCause(unfinished);
    }
    return failure;
  }
}
