package dev.millrace.internal.describe;

import static org.apache.kafka.common.acl.AclOperation.ALTER;
import static org.apache.kafka.common.acl.AclOperation.DELETE;
import static org.apache.kafka.common.acl.AclOperation.DESCRIBE;
import static org.apache.kafka.common.acl.AclOperation.DESCRIBE_CONFIGS;
import static org.apache.kafka.common.acl.AclOperation.READ;
import static org.apache.kafka.common.acl.AclOperation.WRITE;
import static org.apache.kafka.common.resource.ResourceType.CLUSTER;
import static org.apache.kafka.common.resource.ResourceType.GROUP;
import static org.apache.kafka.common.resource.ResourceType.TOPIC;
import static org.apache.kafka.common.resource.ResourceType.TRANSACTIONAL_ID;

import dev.millrace.internal.binding.TopicRead;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.plan.Plan;
import dev.millrace.internal.plan.Step;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.Resource;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;

/** Works out the least rights with which a plan runs. Read and Write each imply Describe. */
final class Rights {
  private final Plan plan;
  private final Layout layout;

  Rights(Plan plan, Layout layout) {
    this.plan = plan;
    this.layout = layout;
  }

  /** Returns the rights that are needed, and then the optional ones. */
  List<Right> all() {
    return Stream.concat(needed(), optional()).filter(r -> !r.resources().isEmpty()).toList();
  }

  private Stream<Right> needed() {
    String id = layout.applicationId();
    Stream<String> inputs = plan.stages().stream().flatMap(stage -> stage.topics().stream());
    ResourcePattern transactions =
        new ResourcePattern(TRANSACTIONAL_ID, id + "-", PatternType.PREFIXED);
    return Stream.of(
        new Right(List.of(READ), named(TOPIC, inputs), null),
        new Right(List.of(WRITE), named(TOPIC, outputs()), null),
        new Right(List.of(READ, WRITE), named(TOPIC, ownTopics()), null),
        new Right(List.of(READ), named(GROUP, Stream.of(id)), null),
        new Right(List.of(DESCRIBE), named(GROUP, groups(TopicRead::startingGroup)), null),
        new Right(List.of(WRITE), List.of(transactions), null));
  }

  private Stream<Right> optional() {
    Stream<String> shuffles =
        layout.internalTopics(plan).stream()
            .filter(topic -> topic.kind() == Layout.Kind.SHUFFLE)
            .map(Layout.Topic::name);
    return Stream.of(
        new Right(
            List.of(DELETE),
            named(TOPIC, shuffles),
            "Shuffle topics grow without limit, unless 'millrace purge' is run under another login."),
        new Right(
            List.of(DESCRIBE_CONFIGS),
            named(TOPIC, ownTopics()),
            "A topic setting that loses state goes unnoticed."),
        new Right(
            List.of(READ),
            named(TOPIC, Stream.concat(outputs(), Stream.of("__consumer_offsets"))),
            "A transaction marker that a broker loses in these topics goes unnoticed, and results"
                + " can then be lost or repeated."),
        new Right(
            List.of(ALTER),
            named(CLUSTER, Stream.of(Resource.CLUSTER_NAME)),
            "A thread stops at a lost transaction marker, until this is granted. It also allows"
                + " changes to ACLs, so it may wait until the log asks for it."),
        new Right(
            List.of(READ),
            named(GROUP, groups(TopicRead::followingGroup)),
            "The offsets of these groups do not follow the application."));
  }

  private Stream<String> ownTopics() {
    return Stream.concat(
        Stream.of(Layout.controlTopic(layout.applicationId())),
        layout.internalTopics(plan).stream().map(Layout.Topic::name));
  }

  private Stream<String> outputs() {
    return plan.steps(Step.class).stream().flatMap(step -> step.outputTopic().stream());
  }

  private Stream<String> groups(Function<TopicRead, Optional<String>> which) {
    return plan.steps(Step.Read.class).stream()
        .flatMap(step -> which.apply(step.read()).stream())
        .filter(group -> !group.isEmpty() && !group.equals(layout.applicationId()));
  }

  private static List<ResourcePattern> named(ResourceType type, Stream<String> names) {
    return names
        .distinct()
        .map(name -> new ResourcePattern(type, name, PatternType.LITERAL))
        .toList();
  }
}
