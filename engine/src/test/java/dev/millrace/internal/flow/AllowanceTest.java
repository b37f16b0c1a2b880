package dev.millrace.internal.flow;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class AllowanceTest {
  @Test
  void whatWasSettledLatelyMayBeSpentAgainOnTopOfTheFixedPart() {
    Allowance allowance = new Allowance(100, 3000);
    allowance.spend(101);
    assertThat(allowance.isUsedUp(0)).isTrue();

    allowance.settle(101, 1000);
    allowance.spend(201);

    assertThat(allowance.isUsedUp(3900)).isFalse();
    assertThat(allowance.isUsedUp(4000)).isTrue();
  }

  @Property(seed = "1", tries = 200)
  void bytesAreNeverSettledBeforeTheirMarkAndAllAreAtTheLast(
      @ForAll List<@IntRange(max = 50) Integer> marks,
      @ForAll @IntRange(max = 50) int reached,
      @ForAll @IntRange(max = 5) int grain) {
    PendingBytes pending = new PendingBytes(grain);
    marks.forEach(mark -> pending.add(mark, 1));

    long first = pending.removeThrough(reached);

    assertThat(first).isLessThanOrEqualTo(marks.stream().filter(mark -> mark <= reached).count());
    assertThat(first + pending.removeThrough(marks.stream().reduce(0, Math::max)))
        .isEqualTo(marks.size());
  }
}
