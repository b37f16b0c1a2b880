package dev.millrace.internal.runtime;

import dev.millrace.internal.bytes.ByteReader;
import dev.millrace.internal.bytes.ByteWriter;
import dev.millrace.internal.io.RecordWithCallback;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * Turns a producer's records into bytes and back. Topics and listeners become numbers that only
 * this object knows, so the bytes are never stored and have no version.
 */
final class RecordPacker {
  private record Target(String topic, RecordWithCallback.@Nullable Listener listener) {}

  private final List<Target> targets = new ArrayList<>();
  private final Map<Target, Integer> numbers = new HashMap<>();
  private @Nullable Target last;
  private int lastNumber;

  void pack(ProducerRecord<byte[], byte[]> record, ByteWriter out) {
    Integer partition = record.partition();
    Long timestamp = record.timestamp();
    out.varint(numberOf(record));
    out.varint(partition == null ? 0 : partition + 1L);
    out.varint(timestamp == null ? 0 : timestamp + 1);
    packNullable(record.key(), out);
    packNullable(record.value(), out);
    for (Header header : record.headers()) {
      packNullable(header.value(), out.u8(1).text(header.key()));
    }
    out.u8(0);
  }

  private int numberOf(ProducerRecord<byte[], byte[]> record) {
    RecordWithCallback.Listener listener =
        record instanceof RecordWithCallback watched ? watched.listener() : null;
    if (last == null || !last.topic.equals(record.topic()) || last.listener != listener) {
      last = new Target(record.topic(), listener);
      lastNumber = numbers.computeIfAbsent(last, this::add);
    }
    return lastNumber;
  }

  private int add(Target target) {
    targets.add(target);
    return targets.size() - 1;
  }

  private static void packNullable(byte @Nullable [] bytes, ByteWriter out) {
    if (bytes == null) {
      out.varint(0);
    } else {
      out.varint(bytes.length + 1L).raw(bytes);
    }
  }

  ProducerRecord<byte[], byte[]> unpack(ByteReader in) {
    Target target = targets.get((int) in.varint());
    long partition = in.varint();
    long timestamp = in.varint();
    ProducerRecord<byte[], byte[]> record =
        new ProducerRecord<>(
            target.topic,
            partition == 0 ? null : (int) (partition - 1),
            timestamp == 0 ? null : timestamp - 1,
            unpackNullable(in),
            unpackNullable(in));
    while (in.u8() != 0) {
      record.headers().add(in.text(), unpackNullable(in));
    }
    return target.listener == null ? record : new RecordWithCallback(record, target.listener);
  }

  private static byte @Nullable [] unpackNullable(ByteReader in) {
    long length = in.varint();
    return length == 0 ? null : in.raw((int) (length - 1));
  }

  /** Forgets the numbers, once all that was packed has been unpacked. */
  void clear() {
    targets.clear();
    numbers.clear();
    last = null;
  }
}
