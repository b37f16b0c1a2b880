package dev.millrace.faults;

import dev.millrace.testing.support.ChildJvm;
import dev.millrace.testing.support.Topics;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * What runs of the harness share, also at the same time: the brokers, and the workers that are
 * idle.
 */
final class Rig implements AutoCloseable {
  /** Checking each class as it loads is a good part of a JVM's start. */
  static final List<String> JVM_OPTIONS =
      Stream.concat(
              ChildJvm.FRUGAL.stream(),
              Stream.of("-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote"))
          .toList();

  private final Path directory;
  private final Brokers brokers;
  private final Supplier<List<String>> moreJvmOptions;
  private final Queue<Worker> idle = new ConcurrentLinkedQueue<>();

  Rig(Path directory, Brokers brokers) {
    this(directory, brokers, List::of);
  }

  Rig(Path directory, Brokers brokers, Supplier<List<String>> moreJvmOptions) {
    this.moreJvmOptions = moreJvmOptions;
    this.directory = directory;
    this.brokers = brokers;
  }

  Site newSite(String name) throws IOException {
    return brokers.whileWhole(
        () -> Site.create(new Topics(brokers.bootstrapServers()), directory, name));
  }

  Path directory() {
    return directory;
  }

  Worker worker() throws IOException {
    Worker worker = idle.poll();
    return worker != null
        ? worker
        : new Worker(
            directory, Stream.concat(JVM_OPTIONS.stream(), moreJvmOptions.get().stream()).toList());
  }

  void release(Worker worker) {
    idle.add(worker);
  }

  Brokers brokers() {
    return brokers;
  }

  @Override
  public void close() {
    idle.forEach(Worker::close);
    brokers.close();
  }
}
