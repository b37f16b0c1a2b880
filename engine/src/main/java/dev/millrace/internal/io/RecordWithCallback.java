package dev.millrace.internal.io;

import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/** A record whose encoder wants to hear how its sending has ended. */
public final class RecordWithCallback extends ProducerRecord<byte[], byte[]> {
  /** Hears of many records. It runs on the producer's own thread, and must not throw. */
  public interface Listener {
    void sent(RecordMetadata metadata, @Nullable Exception failure, Headers headers);
  }

  private final Listener listener;

  public RecordWithCallback(ProducerRecord<byte[], byte[]> record, Listener listener) {
    super(
        record.topic(),
        record.partition(),
        record.timestamp(),
        record.key(),
        record.value(),
        record.headers());
    this.listener = listener;
  }

  public Listener listener() {
    return listener;
  }

  public Callback callback() {
    Headers headers = headers();
    return (metadata, failure) -> listener.sent(metadata, failure, headers);
  }
}
