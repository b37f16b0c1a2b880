package dev.millrace.internal.start;

import dev.millrace.internal.describe.SetupFormat;
import dev.millrace.internal.flow.FlowLimits;
import dev.millrace.internal.rewrite.PartitionCounts;
import dev.millrace.internal.status.StatusOptions;
import org.jspecify.annotations.Nullable;

/**
 * Holds the user's options that govern an instance's start and life cycle. Each has the name and
 * the meaning of its command-line option, and the caller has checked its range.
 *
 * @param streams the options that become settings of Kafka Streams
 * @param checkUpgrade whether the start changes nothing, which {@code printSetup} implies
 * @param partitions {@code --shufflePartitions} and {@code --stepPartitions}
 */
public record InstanceOptions(
    StreamsSettings streams,
    StatusOptions status,
    PartitionCounts partitions,
    int stallTimeoutSeconds,
    int rocksDbMemoryMb,
    long maxElementBytes,
    boolean skipInputGaps,
    FlowLimits flow,
    @Nullable SetupFormat printSetup,
    boolean checkUpgrade) {}
