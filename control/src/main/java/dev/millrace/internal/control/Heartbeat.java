package dev.millrace.internal.control;

import dev.millrace.internal.bytes.ByteReader;
import dev.millrace.internal.bytes.ByteWriter;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Tells the other instances that this one is alive.
 *
 * @param sender a random number, which a restart changes
 * @param silence how long the others should wait for the next heartbeat
 * @param removable whether they may then take its tasks, or only end its transactions
 * @param members the hash code of each of its member ids, which are long
 */
public record Heartbeat(long sender, Duration silence, boolean removable, Set<Integer> members) {
  private static final int VERSION = 1;

  public Heartbeat withMembers(Collection<String> memberIds) {
    return new Heartbeat(
        sender,
        silence,
        removable,
        memberIds.stream().map(String::hashCode).collect(Collectors.toSet()));
  }

  public boolean isOf(String memberId) {
    return members.contains(memberId.hashCode());
  }

  byte[] encode() {
    ByteWriter out =
        new ByteWriter()
            .u8(VERSION)
            .sortable(sender)
            .varint(silence.toMillis())
            .u8(removable ? 1 : 0);
    members.forEach(out::zigzag);
    return out.toArray();
  }

  /** One of another version is skipped, which leaves its sender to the session timeout. */
  static Optional<Heartbeat> decode(byte[] value) {
    ByteReader in = new ByteReader(value);
    if (in.u8() != VERSION) {
      return Optional.empty();
    }
    long sender = in.sortable();
    Duration silence = Duration.ofMillis(in.varint());
    boolean removable = in.u8() == 1;
    Set<Integer> members = new HashSet<>();
    while (in.hasMore()) {
      members.add((int) in.zigzag());
    }
    return Optional.of(new Heartbeat(sender, silence, removable, members));
  }
}
