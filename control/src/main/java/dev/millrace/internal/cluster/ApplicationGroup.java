package dev.millrace.internal.cluster;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.admin.DescribeConsumerGroupsOptions;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.clients.consumer.internals.ConsumerProtocol;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.message.DescribeGroupsRequestData;
import org.apache.kafka.common.message.DescribeGroupsResponseData.DescribedGroupMember;
import org.apache.kafka.common.message.LeaveGroupRequestData.MemberIdentity;
import org.apache.kafka.common.requests.DescribeGroupsRequest;
import org.apache.kafka.common.requests.DescribeGroupsResponse;
import org.apache.kafka.common.requests.LeaveGroupRequest;

/** Knows which stream threads are members of an application's group, and removes some. */
public final class ApplicationGroup {
  private static final String PROCESS = "([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})";
  private static final String THREAD = "-StreamThread-(\\d+)-consumer";
  private static final Pattern ANY_CLIENT_ID = Pattern.compile(".*" + THREAD);

  /** A subscription of Kafka Streams has two version numbers, and then the id of its process. */
  private static final int PROCESS_ID_POSITION = 2 * Integer.BYTES;

  private final Cluster cluster;
  private final String applicationId;
  private final Pattern transactionalId;
  private final Pattern defaultClientId;

  public ApplicationGroup(Cluster cluster, String applicationId) {
    this.cluster = cluster;
    this.applicationId = applicationId;
    String process = Pattern.quote(applicationId + "-") + PROCESS;
    this.transactionalId = Pattern.compile(process + "-\\d+");
    this.defaultClientId = Pattern.compile(process + THREAD);
  }

  /** Returns whether the transactional id is one of this application's. */
  boolean owns(String id) {
    return transactionalId.matcher(id).matches();
  }

  /** Returns the transactional ids of the members that are not silent, if those can be told now. */
  public Optional<Set<String>> transactionalIds(Predicate<String> isSilent) {
    Set<String> ids = new HashSet<>();
    for (ConsumerGroupDescription group : describe().stream().toList()) {
      for (MemberDescription member : group.members()) {
        Matcher id = defaultClientId.matcher(member.clientId());
        if (!id.matches()) {
          return fromSubscriptions(group.coordinator(), isSilent);
        }
        if (!isSilent.test(member.consumerId())) {
          ids.add(transactionalId(id.group(1), id.group(2)));
        }
      }
    }
    return Optional.of(ids);
  }

  /**
   * A user's own client id hides the process. The coordinator shows no subscription in a rebalance.
   */
  private Optional<Set<String>> fromSubscriptions(Node coordinator, Predicate<String> isSilent) {
    DescribeGroupsRequest.Builder request =
        new DescribeGroupsRequest.Builder(
            new DescribeGroupsRequestData().setGroups(List.of(applicationId)));
    DescribeGroupsResponse answer =
        (DescribeGroupsResponse) cluster.requests().send(coordinator, request);
    Set<String> ids = new HashSet<>();
    for (DescribedGroupMember member : answer.data().groups().get(0).members()) {
      Matcher thread = ANY_CLIENT_ID.matcher(member.clientId());
      if (!thread.matches() || member.memberMetadata().length == 0) {
        return Optional.empty();
      }
      ByteBuffer data =
          ConsumerProtocol.deserializeSubscription(ByteBuffer.wrap(member.memberMetadata()))
              .userData();
      data.position(data.position() + PROCESS_ID_POSITION);
      UUID process = new UUID(data.getLong(), data.getLong());
      if (!isSilent.test(member.memberId())) {
        ids.add(transactionalId(process.toString(), thread.group(1)));
      }
    }
    return Optional.of(ids);
  }

  private String transactionalId(String process, String thread) {
    return applicationId + "-" + process + "-" + thread;
  }

  /** Returns whether the group has a member with such an id. */
  public boolean hasMember(Predicate<String> withId) {
    return describe().stream()
        .flatMap(group -> group.members().stream())
        .anyMatch(member -> withId.test(member.consumerId()));
  }

  /** Makes the members with the chosen ids leave, and returns their client ids. */
  public List<String> remove(Predicate<String> chosen) {
    ConsumerGroupDescription group = describe().orElse(null);
    if (group == null) {
      return List.of();
    }
    List<MemberDescription> members =
        group.members().stream().filter(member -> chosen.test(member.consumerId())).toList();
    if (!members.isEmpty()) {
      // Kafka's admin client removes either static members or all.
      List<MemberIdentity> leaving =
          members.stream()
              .map(member -> new MemberIdentity().setMemberId(member.consumerId()))
              .toList();
      cluster
          .requests()
          .send(group.coordinator(), new LeaveGroupRequest.Builder(applicationId, leaving));
    }
    return members.stream().map(MemberDescription::clientId).toList();
  }

  private Optional<ConsumerGroupDescription> describe() {
    DescribeConsumerGroupsOptions options =
        new DescribeConsumerGroupsOptions().timeoutMs(WrittenPartitions.TIMEOUT_MILLIS);
    return Cluster.awaitUnless(
        GroupIdNotFoundException.class,
        requireNonNull(
            cluster
                .admin()
                .describeConsumerGroups(List.of(applicationId), options)
                .describedGroups()
                .get(applicationId)));
  }
}
