package dev.millrace.internal.plan;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The steps between two shuffles, which run as one Kafka Streams sub-topology with one processor
 * and one store.
 *
 * @param id the name that its store and topics are named after
 * @param topics the user's topics that it reads, if it is a source stage
 * @param steps its steps, in an order in which each follows its inputs
 */
public record Stage(String name, String id, List<String> topics, List<Step> steps) {
  /** This is both the name and the id of the stage that holds every Impulse. */
  public static final String START = "start";

  /**
   * Returns the shuffle that feeds this stage. A stage that reads the user's topics or starts the
   * pipeline has none.
   */
  public Optional<Shuffle> shuffle() {
    return steps.get(0) instanceof Step.Receiving receiving
        ? Optional.of(receiving.shuffle())
        : Optional.empty();
  }

  public <S extends Step> List<S> steps(Class<S> kind) {
    return steps.stream().filter(kind::isInstance).map(kind::cast).toList();
  }

  /**
   * Returns the shuffles to which this stage sends elements or, as a view's reader, its progress.
   */
  public List<Shuffle> targets() {
    return Stream.concat(
            steps(Step.Send.class).stream().map(Step.Send::shuffle),
            steps.stream()
                .flatMap(step -> step.views().stream())
                .filter(ViewSpec::expires)
                .map(ViewSpec::shuffle))
        .distinct()
        .toList();
  }
}
