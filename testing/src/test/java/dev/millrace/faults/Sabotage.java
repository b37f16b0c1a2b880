package dev.millrace.faults;

import dev.millrace.MillraceTopology;
import dev.millrace.internal.task.Untyped;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.beam.sdk.Pipeline;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.streams.KafkaClientSupplier;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler;

/** Ways to break the guarantee from outside the product, so as to show that the harness sees it. */
enum Sabotage {
  NONE,

  /**
   * Records go through a plain producer, so none is ever aborted. They are sent only just before
   * their commit, a moment that a crash seldom hits, so every tenth commit is also refused.
   */
  NO_TRANSACTIONS,

  /**
   * What the pre-commit hook sends is kept back for the next transaction. So it would be if bundles
   * ended at any other time than just before the commit.
   */
  NO_HOOK;

  /** Runs the pipeline as a plugin, with this sabotage in its producers, until it is done. */
  void run(Pipeline pipeline) throws InterruptedException, ExecutionException {
    CompletableFuture<Void> death = new CompletableFuture<>();
    try (MillraceTopology millrace = MillraceTopology.of(pipeline);
        KafkaStreams streams =
            new KafkaStreams(millrace.topology(), millrace.settings(), wrap(millrace.clients()))) {
      streams.setUncaughtExceptionHandler(
          cause -> {
            death.completeExceptionally(cause);
            return StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
          });
      streams.start();
      while (!millrace.isDone() && !death.isDone()) {
        Thread.sleep(100);
      }
      death.complete(null);
      death.get();
    }
  }

  private KafkaClientSupplier wrap(KafkaClientSupplier clients) {
    return proxy(
        KafkaClientSupplier.class,
        (proxy, method, arguments) -> {
          if (!method.getName().equals("getProducer")) {
            return call(clients, method, arguments);
          }
          Map<String, Object> settings = Untyped.cast(arguments[0]);
          Producer<byte[], byte[]> real = clients.getProducer(settings);
          return proxy(Producer.class, this == NO_HOOK ? late(real) : plain(real, settings));
        });
  }

  private static InvocationHandler plain(Producer<byte[], byte[]> real, Map<String, Object> given) {
    Producer<byte[], byte[]> plain =
        new KafkaProducer<>(
            Map.of("bootstrap.servers", given.get("bootstrap.servers")),
            new ByteArraySerializer(),
            new ByteArraySerializer());
    AtomicInteger commits = new AtomicInteger();
    return (proxy, method, arguments) ->
        switch (method.getName()) {
          case "send", "flush" -> call(plain, method, arguments);
          case "sendOffsetsToTransaction" -> {
            if (commits.incrementAndGet() % 10 == 0) {
              throw new CommitFailedException();
            }
            yield call(real, method, arguments);
          }
          case "close" -> {
            plain.close();
            yield call(real, method, arguments);
          }
          default -> call(real, method, arguments);
        };
  }

  private static InvocationHandler late(Producer<byte[], byte[]> real) {
    List<Runnable> kept = new ArrayList<>();
    return (proxy, method, arguments) -> {
      if (method.getName().equals("send") && isInHook()) {
        kept.add(() -> real.send(Untyped.cast(arguments[0]), (Callback) arguments[1]));
        return new CompletableFuture<>();
      }
      Object result = call(real, method, arguments);
      if (method.getName().equals("beginTransaction")) {
        kept.forEach(Runnable::run);
        kept.clear();
      }
      return result;
    };
  }

  private static boolean isInHook() {
    return StackWalker.getInstance()
        .walk(frames -> frames.anyMatch(frame -> frame.getMethodName().equals("flushCache")));
  }

  private static <T> T proxy(Class<T> type, InvocationHandler handler) {
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
  }

  private static Object call(Object target, Method method, Object[] arguments) throws Throwable {
    try {
      return method.invoke(target, arguments);
    } catch (InvocationTargetException e) {
      throw e.getCause();
    }
  }
}
