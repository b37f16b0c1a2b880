package dev.millrace.internal.kafka.records;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.internal.io.Backlog;
import java.util.List;
import java.util.Optional;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.apache.beam.sdk.io.kafka.CustomTimestampPolicyWithLimitedDelay;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.io.kafka.KafkaRecord;
import org.apache.beam.sdk.io.kafka.TimestampPolicy;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.values.KV;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.record.TimestampType;
import org.joda.time.Duration;
import org.joda.time.Instant;
import org.junit.jupiter.api.Test;

class EventTimeTest {
  private static final TopicPartition PARTITION = new TopicPartition("in", 0);
  private static final Duration DELAY = Duration.standardSeconds(5);
  private static final Instant CHECKED = Instant.now().minus(1000);
  private static final Backlog IDLE = new Lag(0, CHECKED);
  private static final Backlog BEHIND = new Lag(3, CHECKED);

  private record Lag(long records, Instant checkedAt) implements Backlog {}

  private static Instant stamp(EventTime<byte[], byte[]> time, long millis, TimestampType type) {
    ConsumerRecord<byte[], byte[]> record =
        new ConsumerRecord<>(
            "in", 0, 4, millis, type, 0, 0, null, null, new RecordHeaders(), Optional.empty());
    return time.of(record, Records.withMetadata(record, KV.of(null, null)), BEHIND);
  }

  private static KafkaIO.Read<byte[], byte[]> limitedDelay() {
    return KafkaIO.readBytes()
        .withTimestampPolicyFactory(
            (partition, previous) ->
                new CustomTimestampPolicyWithLimitedDelay<>(
                    r -> new Instant(r.getTimestamp()), DELAY, previous));
  }

  @Test
  void anEmptyPartitionMovesOnlyOnceItIsKnownToBeCaughtUp() {
    for (KafkaIO.Read<byte[], byte[]> read :
        List.of(KafkaIO.readBytes().withCreateTime(DELAY), limitedDelay())) {
      EventTime<byte[], byte[]> time = EventTime.of(read, PARTITION, null);

      assertThat(time.watermark(new Lag(Backlog.UNKNOWN, CHECKED)).getMillis()).isNegative();
      assertThat(time.watermark(BEHIND).getMillis()).isNegative();
      assertThat(time.watermark(IDLE)).isEqualTo(CHECKED.minus(DELAY));
    }
  }

  @Property(tries = 100, seed = "5")
  void createTimeAgreesWithBeamsPolicyOnceThereIsARecord(
      @ForAll List<@net.jqwik.api.constraints.LongRange(min = 0, max = 20_000) Long> ages,
      @ForAll boolean restored) {
    Instant before = restored ? CHECKED.minus(15_000) : null;
    EventTime<byte[], byte[]> ours =
        EventTime.of(KafkaIO.readBytes().withCreateTime(DELAY), PARTITION, before);
    EventTime<byte[], byte[]> beams = EventTime.of(limitedDelay(), PARTITION, before);
    assertThat(ours).isInstanceOf(CreateTime.class);

    for (long age : ages) {
      long millis = CHECKED.getMillis() - age;
      assertThat(stamp(ours, millis, TimestampType.CREATE_TIME))
          .isEqualTo(stamp(beams, millis, TimestampType.CREATE_TIME));
      assertThat(ours.watermark(BEHIND)).isEqualTo(beams.watermark(BEHIND));
      assertThat(ours.watermark(IDLE)).isEqualTo(beams.watermark(IDLE));
    }
  }

  @Test
  void createTimeNamesARecordOfAnotherTimestampType() {
    EventTime<byte[], byte[]> time =
        EventTime.of(KafkaIO.readBytes().withCreateTime(DELAY), PARTITION, null);

    assertThatThrownBy(() -> stamp(time, 1, TimestampType.LOG_APPEND_TIME))
        .hasMessageContainingAll("topic in, partition 0, offset 4", "withLogAppendTime");
  }

  @Test
  void processingTimeIsNeverBehindTheWatermarkOrTheRecord() throws InterruptedException {
    EventTime<byte[], byte[]> time = EventTime.of(KafkaIO.readBytes(), PARTITION, null);
    stamp(time, 0, TimestampType.CREATE_TIME);
    Thread.sleep(3);
    long written = System.currentTimeMillis();
    assertThat(stamp(time, written, TimestampType.CREATE_TIME).getMillis())
        .isGreaterThanOrEqualTo(written);

    Instant ahead = Instant.now().plus(60_000);
    assertThat(
            stamp(
                EventTime.of(KafkaIO.readBytes(), PARTITION, ahead), 0, TimestampType.CREATE_TIME))
        .isEqualTo(ahead);
  }

  @Test
  void aUsersOwnPolicyIsNotMovedAlongWhenIdle() {
    KafkaIO.Read<byte[], byte[]> read =
        KafkaIO.readBytes().withTimestampPolicyFactory((p, w) -> new Still());

    assertThat(EventTime.of(read, PARTITION, null).watermark(IDLE)).isEqualTo(new Instant(-7));
  }

  @Test
  @SuppressWarnings("deprecation")
  void aWatermarkFunctionSeesTheLastRecord() {
    KafkaIO.Read<byte[], byte[]> read =
        KafkaIO.readBytes()
            .withTimestampFn2(r -> new Instant(r.getTimestamp() + 1))
            .withWatermarkFn2(r -> new Instant(r.getTimestamp() - 1));
    EventTime<byte[], byte[]> time = EventTime.of(read, PARTITION, null);

    assertThat(time.watermark(IDLE)).isEqualTo(BoundedWindow.TIMESTAMP_MIN_VALUE);
    assertThat(stamp(time, 50, TimestampType.CREATE_TIME)).isEqualTo(new Instant(51));
    assertThat(time.watermark(IDLE)).isEqualTo(new Instant(49));
  }

  private static final class Still extends TimestampPolicy<byte[], byte[]> {
    @Override
    public Instant getTimestampForRecord(
        PartitionContext context, KafkaRecord<byte[], byte[]> record) {
      return Instant.EPOCH;
    }

    @Override
    public Instant getWatermark(PartitionContext context) {
      return new Instant(-7);
    }
  }
}
