package dev.millrace.internal.runner;

import dev.millrace.MillraceOptions;
import dev.millrace.internal.describe.SetupFormat;
import dev.millrace.internal.flow.FlowLimits;
import dev.millrace.internal.rewrite.PartitionCounts;
import dev.millrace.internal.start.InstanceOptions;
import dev.millrace.internal.start.StreamsSettings;
import dev.millrace.internal.status.StatusOptions;
import dev.millrace.internal.upgrade.UpgradeRequests;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Checks the user's options, and copies them into the records that the control module takes. A
 * wrong option gives an {@link IllegalArgumentException} that names it.
 */
public final class ControlOptions {
  /** The limit leaves room, within a topic name's 249 characters, for a stage's id and a suffix. */
  private static final Pattern APPLICATION_ID = Pattern.compile("(?!\\.+$)[a-zA-Z0-9._-]{1,160}");

  private ControlOptions() {}

  public static InstanceOptions instance(MillraceOptions options) {
    StreamsSettings streams = streams(options);
    checkRanges(options);
    String setup = options.getPrintSetup();
    return new InstanceOptions(
        streams,
        new StatusOptions(
            options.getStatusHost(),
            options.getStatusPort(),
            options.getStatusAdvertisedAddress(),
            Objects.requireNonNullElse(options.getQueryable(), List.of())),
        new PartitionCounts(options.getShufflePartitions(), options.getStepPartitions()),
        options.getStallTimeoutSeconds(),
        options.getRocksDbMemoryMb(),
        options.getMaxElementBytes(),
        options.getSkipInputGaps(),
        new FlowLimits(
            (long) options.getShuffleBacklogMb() << 20, (long) options.getReadAheadMb() << 20),
        setup == null ? null : SetupFormat.named(setup),
        options.getCheckUpgrade() || setup != null);
  }

  static StreamsSettings streams(MillraceOptions options) {
    return new StreamsSettings(
        applicationId(options),
        instanceId(options),
        options.getStateDir(),
        options.getStreamThreads(),
        options.getStandbyReplicas(),
        options.getTransactionTimeoutSeconds());
  }

  public static UpgradeRequests upgrade(MillraceOptions options) {
    Map<String, String> mapping =
        Objects.requireNonNullElse(options.getTransformNameMapping(), Map.of());
    if (mapping.values().stream().anyMatch(Objects::isNull)) {
      throw new IllegalArgumentException(
          "--transformNameMapping has a null. To discard a step, map it to \"\".");
    }
    return new UpgradeRequests(
        mapping, Objects.requireNonNullElse(options.getRebuildViews(), List.of()));
  }

  /** Returns the application's id, if it has a legal one. */
  public static String applicationId(MillraceOptions options) {
    String id = options.getApplicationId();
    if (id == null || id.isEmpty()) {
      throw new IllegalArgumentException(
          "Millrace needs --applicationId, which names the application's consumer group and"
              + " topics. Give every instance the same one, for example --applicationId=orders.");
    }
    if (!APPLICATION_ID.matcher(id).matches()) {
      throw new IllegalArgumentException(
          "--applicationId='%s' cannot name a topic. Use up to 160 of a-z, A-Z, 0-9, '.', '_' and '-'."
              .formatted(id));
    }
    return id;
  }

  private static @Nullable String instanceId(MillraceOptions options) {
    String id = options.getInstanceId();
    if (id != null && !APPLICATION_ID.matcher(id).matches()) {
      throw new IllegalArgumentException(
          "--instanceId='%s' cannot name a member of a group. Use 1 to 160 of a-z, A-Z, 0-9, '.', '_' and '-'."
              .formatted(id));
    }
    return id;
  }

  private static void checkRanges(MillraceOptions options) {
    atLeast(1, "shufflePartitions", options.getShufflePartitions());
    Objects.requireNonNullElse(options.getStepPartitions(), Map.<String, Integer>of())
        .forEach(
            (step, count) ->
                atLeast(
                    1, "stepPartitions of '" + step + "'", Objects.requireNonNullElse(count, 0)));
    atLeast(1, "streamThreads", options.getStreamThreads());
    atLeast(0, "standbyReplicas", options.getStandbyReplicas());
    atLeast(1, "transactionTimeoutSeconds", options.getTransactionTimeoutSeconds());
    atLeast(1, "stallTimeoutSeconds", options.getStallTimeoutSeconds());
    atLeast(16, "rocksDbMemoryMb", options.getRocksDbMemoryMb());
    atLeast(1, "shuffleBacklogMb", options.getShuffleBacklogMb());
    atLeast(1, "readAheadMb", options.getReadAheadMb());
    atLeast(1, "maxElementBytes", options.getMaxElementBytes());
  }

  private static void atLeast(long least, String option, @Nullable Number value) {
    if (value != null && value.longValue() < least) {
      throw new IllegalArgumentException(
          "--%s must be at least %d, not %s.".formatted(option, least, value));
    }
  }
}
