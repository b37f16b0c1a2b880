package dev.millrace.internal.host;

import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.plan.Step;
import dev.millrace.internal.task.StepFailure;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.errors.RecordBatchTooLargeException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.jspecify.annotations.Nullable;

/** Hears how the sending of a record ended, and names the step if Kafka refused it for its size. */
record Delivery(Instance instance, Pacer pacer, String topic, @Nullable Callback next)
    implements Callback {
  @Override
  public void onCompletion(RecordMetadata metadata, @Nullable Exception failure) {
    if ((failure instanceof RecordTooLargeException
            || failure instanceof RecordBatchTooLargeException)
        && !isInternal()) {
      String message =
          ("A record is too large for topic '%s'. Write smaller records, or raise both the topic's"
                  + " max.message.bytes and max.request.size in --kafkaSettings. Kafka says: %s")
              .formatted(topic, failure.getMessage());
      instance.fail(new StepFailure(writers(), new IllegalStateException(message, failure)));
    }
    if (next != null) {
      next.onCompletion(metadata, failure);
    }
    if (failure != null) {
      pacer.sendFailed();
    }
  }

  private boolean isInternal() {
    Layout layout = instance.layout();
    return topic.equals(Layout.controlTopic(layout.applicationId()))
        || layout.internalTopics(instance.plan()).stream().anyMatch(t -> t.name().equals(topic));
  }

  /** The steps that name the topic, or else all that write, since a record may choose its own. */
  private String writers() {
    List<Step.Write> writes =
        instance.plan().stages().stream()
            .flatMap(stage -> stage.steps(Step.Write.class).stream())
            .toList();
    boolean named =
        writes.stream().anyMatch(step -> step.write().topic().equals(Optional.of(topic)));
    return writes.stream()
        .filter(step -> !named || step.write().topic().equals(Optional.of(topic)))
        .map(Step.Write::name)
        .distinct()
        .collect(Collectors.joining("' or '"));
  }
}
