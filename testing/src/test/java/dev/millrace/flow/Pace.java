package dev.millrace.flow;

import dev.millrace.internal.cluster.Cluster;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.values.KV;

/** A step that counts its elements, and sleeps after every so many until a test releases it. */
final class Pace implements AutoCloseable {
  /** A DoFn is copied by serializing it, so it can reach the test only through a constant. */
  private static final Map<UUID, Pace> OPEN = new ConcurrentHashMap<>();

  private final UUID id = UUID.randomUUID();
  private final AtomicLong passed = new AtomicLong();
  private final int elements;
  private volatile long millis;

  Pace(int elements, long millis) {
    this.elements = elements;
    this.millis = millis;
    OPEN.put(id, this);
  }

  static Pace unhindered() {
    return new Pace(1, 0);
  }

  ParDo.SingleOutput<KV<String, String>, KV<String, String>> step() {
    return ParDo.of(new Step(id));
  }

  long passed() {
    return passed.get();
  }

  void release() {
    millis = 0;
  }

  @Override
  public void close() {
    OPEN.remove(id);
  }

  private static final class Step extends DoFn<KV<String, String>, KV<String, String>> {
    private final UUID id;

    Step(UUID id) {
      this.id = id;
    }

    @ProcessElement
    public void pass(@Element KV<String, String> element, OutputReceiver<KV<String, String>> out) {
      Pace pace = OPEN.get(id);
      if (pace.passed.incrementAndGet() % pace.elements == 0 && pace.millis > 0) {
        Cluster.pause(pace.millis);
      }
      out.output(element);
    }
  }
}
