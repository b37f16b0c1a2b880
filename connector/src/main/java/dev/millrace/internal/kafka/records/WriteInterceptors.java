package dev.millrace.internal.kafka.records;

import dev.millrace.internal.io.Interceptors;
import dev.millrace.internal.io.RecordWithCallback;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.beam.sdk.values.TypeDescriptor;
import org.apache.kafka.clients.producer.ProducerInterceptor;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * The interceptors of one write. One whose declared types admit byte arrays gets a record after it
 * is serialized. Any other gets it before, as under KafkaIO's own writer.
 */
final class WriteInterceptors<K, V> {
  private final List<ProducerInterceptor<?, ?>> all;
  private final RecordWithCallback.Listener listener;
  private final List<ProducerInterceptor<K, V>> ofElements = new ArrayList<>();
  private final List<ProducerInterceptor<byte[], byte[]>> ofBytes = new ArrayList<>();

  @SuppressWarnings("unchecked") // Kafka does not check an interceptor's types either.
  WriteInterceptors(Map<String, Object> settings) {
    all = Interceptors.open(settings, ProducerInterceptor.class);
    listener =
        (metadata, failure, headers) ->
            Interceptors.tell(all, each -> each.onAcknowledgement(metadata, failure, headers));
    for (ProducerInterceptor<?, ?> interceptor : all) {
      if (takesBytes(interceptor)) {
        ofBytes.add((ProducerInterceptor<byte[], byte[]>) interceptor);
      } else {
        ofElements.add((ProducerInterceptor<K, V>) interceptor);
      }
    }
  }

  private static boolean takesBytes(ProducerInterceptor<?, ?> interceptor) {
    TypeDescriptor<?> type = TypeDescriptor.of(interceptor.getClass());
    Type[] parameters = ProducerInterceptor.class.getTypeParameters();
    return Arrays.stream(parameters)
        .allMatch(
            parameter -> type.resolveType(parameter).getRawType().isAssignableFrom(byte[].class));
  }

  boolean isEmpty() {
    return all.isEmpty();
  }

  /** An interceptor may change the record's headers, so the record must not be an element. */
  ProducerRecord<K, V> beforeSerializing(ProducerRecord<K, V> record) {
    return Interceptors.onSend(ofElements, record);
  }

  ProducerRecord<byte[], byte[]> afterSerializing(ProducerRecord<byte[], byte[]> record) {
    return new RecordWithCallback(Interceptors.onSend(ofBytes, record), listener);
  }

  void close() {
    Interceptors.close(all);
  }
}
