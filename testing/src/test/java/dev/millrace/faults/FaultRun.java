package dev.millrace.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.kafka.common.utils.Utils;

/**
 * One run of the harness. The seed fixes the input, the settings, and each fault's victim and
 * moment; how those meet the threads of the instances is up to the machine.
 *
 * <p>Each fault has its share of the input, and strikes while that is flowing. Most wait until the
 * application has caught up after the last one. The others hit it while it recovers, as does every
 * fault that follows one of a cluster's.
 */
final class FaultRun implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofMinutes(5);
  private static final long TICK_MILLIS = 500;
  private static final int EVENTS_PER_TICK = 30;
  private static final int EVENTS_PER_FAULT = 150;

  private final Rig rig;
  private final Random random;
  private final List<Fault> faults;
  private final Sabotage sabotage;
  private final Site site;
  private final Feed feed;
  private final List<String> options;

  /** By the name of its state directory. */
  private final NavigableMap<String, Worker> instances = new TreeMap<>();

  private final List<String> history = new ArrayList<>();
  private final long startedNanos = System.nanoTime();
  private int named;
  private int allowed;

  FaultRun(Rig rig, long seed, Function<Random, List<Fault>> choice, Sabotage sabotage)
      throws IOException {
    this.rig = rig;
    this.sabotage = sabotage;
    random = randomOf(seed);
    faults = choice.apply(random);
    options =
        List.of(
            "--shufflePartitions=2",
            // So that a frozen instance wakes to find its shuffles purged.
            "--kafkaSettings={\"repartition.purge.interval.ms\":\"1000\"}",
            "--streamThreads=" + (random.nextInt(5) == 0 ? 2 : 1),
            "--standbyReplicas=" + (random.nextInt(3) == 0 ? 1 : 0));
    site = rig.newSite("seed" + seed);
    feed = new Feed(site, Event.generate(random, (faults.size() + 1) * EVENTS_PER_FAULT));
  }

  /** The first draws of {@link Random} are alike for seeds that are close. */
  static Random randomOf(long seed) {
    return new Random(new SplittableRandom(seed).nextLong());
  }

  /** Returns a line that says what happened, or throws {@link Model.Violation}. */
  String run() throws IOException, InterruptedException {
    boolean overlaps = faults.indexOf(Fault.LAGGING_METADATA) == 0;
    if (overlaps) {
      history.add(Fault.LAGGING_METADATA + "@0");
      strikeBrokers(Fault.LAGGING_METADATA);
    }
    start("i" + named++, rig.worker());
    start("i" + named++, rig.worker());
    allowed = EVENTS_PER_TICK;
    for (Fault fault : faults.subList(history.size(), faults.size())) {
      boolean patient = (random.nextInt(3) > 0 || history.isEmpty()) && !overlaps;
      overlaps = Fault.OF_A_CLUSTER.contains(fault);
      await("the input to flow", () -> feed.sent() == allowed && (!patient || feed.isCaughtUp()));
      int strikeAt = allowed + EVENTS_PER_TICK + random.nextInt(EVENTS_PER_FAULT / 2);
      allowed += EVENTS_PER_FAULT;
      await("the next fault", () -> feed.sent() >= strikeAt && !awake().isEmpty());
      Thread.sleep(random.nextLong(TICK_MILLIS));
      history.add(fault + "@" + elapsed().toSeconds());
      strike(fault);
    }
    await("the last fault's input", () -> feed.sent() == allowed);
    feed.end();
    await("every instance to be done", instances::isEmpty);
    Ledger.TRAPS.forEach(trap -> assertThat(site.file(trap)).doesNotExist());
    int lines =
        rig.brokers()
            .whileWhole(
                () -> {
                  int checked = feed.checkAll();
                  site.deleteTopics();
                  return checked;
                });
    return "%d lines, each once, in %d s; %s".formatted(lines, elapsed().toSeconds(), this);
  }

  private void strike(Fault fault) throws IOException, InterruptedException {
    List<String> awake = awake();
    String name = awake.get((int) (random.nextDouble() * awake.size()));
    Worker victim = instances.get(name);
    switch (fault) {
      case KILL, WIPE -> {
        victim.close();
        if (fault == Fault.WIPE) {
          Utils.delete(site.file(name).toFile());
        }
        start(name, rig.worker());
      }
      case FREEZE -> victim.jvm().freeze(7 + random.nextInt(6));
      case JOIN -> start("i" + named++, rig.worker());
      case TERMINATE -> {
        victim.jvm().terminate();
        left(name);
      }
      case CANCEL -> victim.cancel();
      case EXCEPTION ->
          Files.createFile(site.file(Ledger.TRAPS.get(random.nextInt(Ledger.TRAPS.size()))));
      default -> {
        // The commit that the broker dies in should have records to lose.
        feed.sendUpTo(Math.min(allowed, feed.sent() + EVENTS_PER_TICK));
        strikeBrokers(fault);
      }
    }
  }

  private void strikeBrokers(Fault fault) throws IOException, InterruptedException {
    CompletableFuture<Void> begun = rig.brokers().strike(fault, site, random.nextLong());
    await("the brokers' fault to begin", begun::isDone);
    begun.join();
  }

  private void left(String name) throws IOException {
    instances.remove(name);
    if (instances.isEmpty()) {
      start(name, rig.worker());
    }
  }

  private List<String> awake() {
    return instances.keySet().stream()
        .filter(name -> !instances.get(name).jvm().isFrozen() && !instances.get(name).isLeaving())
        .toList();
  }

  private void start(String name, Worker worker) throws IOException {
    instances.put(name, worker);
    worker.start(site, Ledger.class.getSimpleName(), sabotage, name, options);
  }

  private void await(String what, BooleanSupplier condition)
      throws IOException, InterruptedException {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() - deadline > 0) {
        throw new AssertionError("Still waiting for " + what + " after " + PATIENCE);
      }
      Thread.sleep(TICK_MILLIS);
      feed.check();
      for (String name : List.copyOf(instances.keySet())) {
        tend(name);
      }
      feed.sendUpTo(Math.min(allowed, feed.sent() + EVENTS_PER_TICK));
    }
  }

  /**
   * An instance may end only as done or cancelled, by the harness's exception, or for want of a
   * broker at its start.
   */
  private void tend(String name) throws IOException {
    Worker worker = instances.get(name);
    String outcome = worker.outcome().orElse(null);
    if (outcome == null || worker.jvm().isFrozen()) {
      return;
    }
    if (outcome.equals(Worker.DONE)) {
      rig.release(instances.remove(name));
    } else if (outcome.equals(Worker.CANCELLED)) {
      rig.release(worker);
      left(name);
    } else if (outcome.contains(Ledger.TRAP_MESSAGE)) {
      start(name, worker);
    } else if (outcome.startsWith(Worker.REFUSED) && outcome.contains("TimeoutException")) {
      history.add("(start without a broker)");
      start(name, worker);
    } else {
      throw new AssertionError("Instance " + name + " has ended: " + outcome);
    }
  }

  private Duration elapsed() {
    return Duration.ofNanos(System.nanoTime() - startedNanos);
  }

  /** The logs of the instances that are left. */
  String logs() {
    return instances.values().stream().map(w -> w.jvm().log()).collect(Collectors.joining("\n"));
  }

  @Override
  public String toString() {
    return site.id() + " " + options.subList(2, options.size()) + " " + history;
  }

  @Override
  public void close() {
    instances.values().forEach(Worker::close);
    feed.close();
  }
}
