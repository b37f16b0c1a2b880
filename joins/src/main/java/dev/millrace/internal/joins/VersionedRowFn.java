package dev.millrace.internal.joins;

import static dev.millrace.internal.joins.EventTime.NEVER;

import java.util.Iterator;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.state.OrderedListState;
import org.apache.beam.sdk.state.StateSpec;
import org.apache.beam.sdk.state.StateSpecs;
import org.apache.beam.sdk.state.TimeDomain;
import org.apache.beam.sdk.state.Timer;
import org.apache.beam.sdk.state.TimerSpec;
import org.apache.beam.sdk.state.TimerSpecs;
import org.apache.beam.sdk.state.ValueState;
import org.apache.beam.sdk.values.KV;
import org.joda.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Joins each element with the row that its key had at the element's time. An element waits until
 * the watermark has passed it and the grace. A key has at most one version for each time.
 */
final class VersionedRowFn<K, L, R> extends JoinFn<K, L, Change<R>, R> {
  @StateId("versions")
  private final StateSpec<ValueState<Head<Change<R>>>> versionsSpec;

  @StateId("versionsList")
  private final StateSpec<OrderedListState<Change<R>>> versionsListSpec;

  @StateId("elements")
  private final StateSpec<ValueState<Head<L>>> elementsSpec;

  @StateId("elementsList")
  private final StateSpec<OrderedListState<L>> elementsListSpec;

  @TimerId("release")
  private final TimerSpec releaseSpec = TimerSpecs.timer(TimeDomain.EVENT_TIME);

  @TimerId("expire")
  private final TimerSpec expireSpec = TimerSpecs.timer(TimeDomain.EVENT_TIME);

  private final JoinKind kind;
  private final History history;

  VersionedRowFn(JoinKind kind, History history, Coder<L> elements, ChangeCoder<R> changes) {
    this.kind = kind;
    this.history = history;
    versionsSpec = StateSpecs.value(new HeadCoder<>(changes));
    versionsListSpec = StateSpecs.orderedList(changes);
    elementsSpec = StateSpecs.value(new HeadCoder<>(elements));
    elementsListSpec = StateSpecs.orderedList(elements);
  }

  @ProcessElement
  public void process(
      @Element KV<K, KV<L, Change<R>>> element,
      @Timestamp Instant timestamp,
      @StateId("versions") ValueState<Head<Change<R>>> versionsHead,
      @StateId("versionsList") OrderedListState<Change<R>> versionsList,
      @StateId("elements") ValueState<Head<L>> elementsHead,
      @StateId("elementsList") OrderedListState<L> elementsList,
      @TimerId("release") Timer release,
      @TimerId("expire") Timer expire,
      OutputReceiver<KV<K, KV<L, R>>> out) {
    L value = element.getValue().getKey();
    long time = timestamp.getMillis();
    long passed = EventTime.passed(release);
    if (value != null && time + history.grace() > passed) {
      Timeline<L> waiting = new Timeline<>(Head.orEmpty(elementsHead.read()), elementsList);
      if (time < waiting.oldest()) {
        EventTime.set(release, time + history.grace(), time);
      }
      waiting.add(time, value);
      waiting.head().writeTo(elementsHead);
      return;
    }
    Timeline<Change<R>> versions = new Timeline<>(Head.orEmpty(versionsHead.read()), versionsList);
    if (value == null) {
      store(element.getValue().getValue(), versions, expire);
      versions.head().writeTo(versionsHead);
    } else if (time + history.retention() < passed
        && (versions.head().isEmpty() || time < versions.newest())) {
      Dropped.LATE.inc();
    } else {
      emit(element.getKey(), new Entry<>(time, value), versions, out);
    }
  }

  private void store(Change<R> change, Timeline<Change<R>> versions, Timer expire) {
    Iterator<Entry<Change<R>>> same = versions.between(change.time(), change.time()).iterator();
    if (!same.hasNext()) {
      versions.add(change.time(), change);
    } else if (change.replaces(same.next().value())) {
      versions.replace(change.time(), change);
    }
    long due = expiry(versions);
    if (due < NEVER) {
      EventTime.set(expire, due, NEVER);
    }
  }

  /** Returns when the oldest version is of no more use, which is never for a key's only row. */
  private long expiry(Timeline<Change<R>> versions) {
    long oldest = versions.oldest();
    long replaced = versions.firstFrom(oldest + 1);
    return (replaced == NEVER && valueAt(oldest, versions) == null ? oldest : replaced)
        + history.retention();
  }

  private @Nullable R valueAt(long time, Timeline<Change<R>> versions) {
    Entry<Change<R>> version = versions.lastUpTo(time);
    return version == null ? null : version.value().value();
  }

  private void emit(
      K key, Entry<L> element, Timeline<Change<R>> versions, OutputReceiver<KV<K, KV<L, R>>> out) {
    R found = valueAt(element.time(), versions);
    if (found != null || kind.keepsLeft()) {
      out.outputWithTimestamp(
          KV.of(key, KV.of(element.value(), found)), Instant.ofEpochMilli(element.time()));
    }
  }

  @OnTimer("release")
  public void release(
      OnTimerContext context,
      @Key K key,
      @StateId("versions") ValueState<Head<Change<R>>> versionsHead,
      @StateId("versionsList") OrderedListState<Change<R>> versionsList,
      @StateId("elements") ValueState<Head<L>> elementsHead,
      @StateId("elementsList") OrderedListState<L> elementsList,
      @TimerId("release") Timer release,
      OutputReceiver<KV<K, KV<L, R>>> out) {
    Timeline<Change<R>> versions = new Timeline<>(Head.orEmpty(versionsHead.read()), versionsList);
    Timeline<L> waiting = new Timeline<>(Head.orEmpty(elementsHead.read()), elementsList);
    Instant fired = context.fireTimestamp();
    long ready = EventTime.passed(release, fired) - history.grace();
    long last = EventTime.isLast(fired) ? ready : waiting.batchEnd(ready);
    for (Entry<L> element : waiting.between(waiting.oldest(), last)) {
      emit(key, element, versions, out);
    }
    waiting.removeUpTo(last);
    waiting.head().writeTo(elementsHead);
    EventTime.setAgain(release, fired, waiting.oldest() + history.grace(), waiting.oldest());
  }

  @OnTimer("expire")
  public void expire(
      OnTimerContext context,
      @StateId("versions") ValueState<Head<Change<R>>> versionsHead,
      @StateId("versionsList") OrderedListState<Change<R>> versionsList,
      @StateId("elements") ValueState<Head<L>> elementsHead,
      @TimerId("expire") Timer expire) {
    Timeline<Change<R>> versions = new Timeline<>(Head.orEmpty(versionsHead.read()), versionsList);
    long passed = EventTime.passed(expire, context.fireTimestamp());
    long needed = Math.min(passed - history.retention(), Head.orEmpty(elementsHead.read()).oldest);
    Entry<Change<R>> inForce = versions.lastUpTo(needed);
    if (inForce != null) {
      long last = inForce.value().value() == null ? inForce.time() : inForce.time() - 1;
      versions.removeUpTo(versions.batchEnd(last));
      versions.head().writeTo(versionsHead);
    }
    EventTime.setAgain(expire, context.fireTimestamp(), expiry(versions), NEVER);
  }
}
