package dev.millrace.internal.kafka.steps;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.joda.time.Instant;
import org.junit.jupiter.api.Test;

class FatesTest {
  @Test
  void everyOptionOfReadHasAFate() {
    assertThat(Fate.getters(KafkaIO.Read.class))
        .extracting(Method::getName)
        .containsExactlyInAnyOrderElementsOf(Fates.READ.keySet());
  }

  @Test
  void everyOptionOfWriteRecordsHasAFate() {
    assertThat(Fate.getters(KafkaIO.WriteRecords.class))
        .extracting(Method::getName)
        .containsExactlyInAnyOrderElementsOf(Fates.WRITE.keySet());
  }

  @Test
  void anOptionFromALaterBeamIsRefusedOnceItIsSet() {
    Map<String, Fate> older = new HashMap<>(Fates.READ);
    older.remove("getStopReadTime");
    KafkaIO.Read<?, ?> blank = KafkaIO.read();

    assertThat(Fate.ofChanged(KafkaIO.Read.class, KafkaIO.read(), blank, older)).isEmpty();
    assertThat(
            Fate.ofChanged(KafkaIO.Read.class, blank.withStopReadTime(Instant.EPOCH), blank, older))
        .singleElement()
        .returns(Fate.Kind.REFUSED, Fate::kind)
        .returns("getStopReadTime", Fate::option);
  }

  @Test
  void theManualGivesEachOptionItsFate() throws IOException {
    String manual = Files.readString(Path.of("../docs/kafka.md"));
    Map.of("Read options", Fates.READ, "Write options", Fates.WRITE)
        .forEach(
            (heading, fates) -> {
              List<String> rows =
                  manual.split("## " + heading)[1].split("\n## ")[0].lines().toList();
              for (Fate fate : fates.values()) {
                String kind = "| " + fate.kind().name().toLowerCase(Locale.ROOT) + " |";
                assertThat(rows)
                    .as(fate.option())
                    .anyMatch(row -> row.contains("`" + fate.option() + "`") && row.contains(kind));
              }
            });
  }
}
