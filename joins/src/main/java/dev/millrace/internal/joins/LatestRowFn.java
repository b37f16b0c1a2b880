package dev.millrace.internal.joins;

import static dev.millrace.internal.joins.EventTime.NEVER;
import static dev.millrace.internal.joins.EventTime.START;

import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.state.OrderedListState;
import org.apache.beam.sdk.state.StateSpec;
import org.apache.beam.sdk.state.StateSpecs;
import org.apache.beam.sdk.state.TimeDomain;
import org.apache.beam.sdk.state.TimerMap;
import org.apache.beam.sdk.state.TimerSpec;
import org.apache.beam.sdk.state.TimerSpecs;
import org.apache.beam.sdk.state.ValueState;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.TimestampedValue;
import org.joda.time.Duration;
import org.joda.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Joins each element with the row that its key has now. Once the table is loaded, that is one read
 * and no write.
 *
 * <p>A table's watermark stays at the start of time until it is loaded. Elements wait until a timer
 * shows that the watermark has moved. That holds for all keys, so an instance remembers it in a
 * field, and a new instance finds it out again from its first timer.
 */
final class LatestRowFn<K, L, R> extends JoinFn<K, L, Change<R>, R> {
  private static final String RELEASE = "release";
  private static final String LOADED = "loaded";
  private static final String FORGET = "forget";

  /** This is after every timer that releases elements, so that no new element overtakes those. */
  private static final long LOADED_AT = START + Duration.standardDays(1).getMillis();

  /** A runner may give a timer to another instance, so one in this many waiting keys sets it. */
  private static final int KEYS_PER_LOADED_TIMER = 1024;

  @StateId("row")
  private final StateSpec<ValueState<Change<R>>> rowSpec;

  /** The times of this timeline only count the elements, which keeps them in their order. */
  @StateId("waiting")
  private final StateSpec<ValueState<Head<TimestampedValue<L>>>> waitingSpec;

  @StateId("waitingList")
  private final StateSpec<OrderedListState<TimestampedValue<L>>> waitingListSpec;

  @TimerFamily("timers")
  @SuppressWarnings("UnusedVariable") // Beam reads it by reflection.
  private final TimerSpec timersSpec = TimerSpecs.timerMap(TimeDomain.EVENT_TIME);

  private final JoinKind kind;
  private transient boolean loaded;
  private transient long waitingKeys;

  LatestRowFn(JoinKind kind, Coder<L> elements, ChangeCoder<R> changes) {
    this.kind = kind;
    Coder<TimestampedValue<L>> stamped = TimestampedValue.TimestampedValueCoder.of(elements);
    rowSpec = StateSpecs.value(changes);
    waitingSpec = StateSpecs.value(new HeadCoder<>(stamped));
    waitingListSpec = StateSpecs.orderedList(stamped);
  }

  @ProcessElement
  public void process(
      @Element KV<K, KV<L, Change<R>>> element,
      @Timestamp Instant timestamp,
      @StateId("row") ValueState<Change<R>> row,
      @StateId("waiting") ValueState<Head<TimestampedValue<L>>> head,
      @StateId("waitingList") OrderedListState<TimestampedValue<L>> list,
      @TimerFamily("timers") TimerMap timers,
      OutputReceiver<KV<K, KV<L, R>>> out) {
    L value = element.getValue().getKey();
    if (value == null) {
      apply(element.getValue().getValue(), timestamp, row, timers);
    } else if (loaded) {
      R found = valueOf(row.read());
      if (found != null || kind.keepsLeft()) {
        out.output(KV.of(element.getKey(), KV.of(value, found)));
      }
    } else {
      Timeline<TimestampedValue<L>> waiting = new Timeline<>(Head.orEmpty(head.read()), list);
      if (waiting.head().isEmpty()) {
        EventTime.set(timers.get(RELEASE), START + 1, NEVER);
        if (waitingKeys++ % KEYS_PER_LOADED_TIMER == 0) {
          EventTime.set(timers.get(LOADED), LOADED_AT, NEVER);
        }
      }
      waiting.add(Math.max(0, waiting.newest() + 1), TimestampedValue.of(value, timestamp));
      waiting.head().writeTo(head);
    }
  }

  /** Stores a change. A deletion is kept for as long as an older change may be on its way. */
  private void apply(Change<R> change, Instant sent, ValueState<Change<R>> row, TimerMap timers) {
    Change<R> old = row.read();
    if (old == null || change.replaces(old)) {
      row.write(change);
      if (change.value() == null) {
        EventTime.set(timers.get(FORGET), Math.max(sent.getMillis(), START + 1), NEVER);
      }
    }
  }

  @OnTimerFamily("timers")
  public void onTimer(
      OnTimerContext context,
      @TimerId String id,
      @Key K key,
      @StateId("row") ValueState<Change<R>> row,
      @StateId("waiting") ValueState<Head<TimestampedValue<L>>> head,
      @StateId("waitingList") OrderedListState<TimestampedValue<L>> list,
      @TimerFamily("timers") TimerMap timers) {
    if (id.equals(LOADED)) {
      loaded = true;
      return;
    }
    R found = valueOf(row.read());
    if (id.equals(FORGET)) {
      if (found == null) {
        row.clear();
      }
      return;
    }
    Timeline<TimestampedValue<L>> waiting = new Timeline<>(Head.orEmpty(head.read()), list);
    long last = waiting.oldest() + Timeline.BATCH;
    if (found != null || kind.keepsLeft()) {
      for (Entry<TimestampedValue<L>> entry : waiting.between(0, last)) {
        TimestampedValue<L> element = entry.value();
        context.outputWithTimestamp(
            KV.of(key, KV.of(element.getValue(), found)), element.getTimestamp());
      }
    }
    waiting.removeUpTo(last);
    waiting.head().writeTo(head);
    if (!waiting.head().isEmpty()) {
      EventTime.setAgain(timers.get(RELEASE), context.fireTimestamp(), START, NEVER);
    }
  }

  private @Nullable R valueOf(@Nullable Change<R> row) {
    return row == null ? null : row.value();
  }
}
