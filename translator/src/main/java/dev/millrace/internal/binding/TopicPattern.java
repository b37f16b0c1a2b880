package dev.millrace.internal.binding;

import java.io.Serializable;
import java.time.Duration;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Says which topics a read takes, where it does not name them.
 *
 * @param mayMatchNothing whether a first start may find no topic, which otherwise counts as a
 *     mistake
 * @param deadLetterTopics the topics that the read leaves out, since what failed would come back
 */
public record TopicPattern(Pattern regex, boolean mayMatchNothing, Set<String> deadLetterTopics)
    implements Serializable {
  /** A running read looks for new topics at this interval. */
  public static final Duration INTERVAL = Duration.ofSeconds(5);

  /** Returns whether the read takes a topic. It takes none of the application's own. */
  public boolean matches(String topic, String applicationId) {
    boolean own =
        topic.startsWith(applicationId + "-")
            && (topic.endsWith("-changelog")
                || topic.endsWith("-shuffle")
                || topic.contains("-millrace-"));
    return !own && !EmptyTopic.is(topic) && matches(topic);
  }

  /** Returns whether the read takes a topic that is known to be none of the application's own. */
  public boolean matches(String topic) {
    return !deadLetterTopics.contains(topic) && regex.matcher(topic).matches();
  }

  /** Returns the refusal of a read whose pattern matches nothing. */
  public UnsupportedOperationException unmatched(String read) {
    return new UnsupportedOperationException(
        ("Millrace cannot run '%s': withTopicPattern(\"%s\") matches no known topic. Create one,"
                + " or use withTopics.")
            .formatted(read, regex));
  }

  @Override
  public String toString() {
    return "/" + regex + "/";
  }
}
