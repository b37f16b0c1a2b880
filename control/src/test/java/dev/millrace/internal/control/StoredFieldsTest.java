package dev.millrace.internal.control;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.progress.TaskProgress;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Jackson stores records by the names of their components, and enums by the names of their
 * constants. A field that is renamed would be read as missing, and nothing else would complain.
 */
class StoredFieldsTest {
  @Test
  void theFieldsOfAManifest() {
    assertThat(fields("", Manifest.class))
        .containsExactlyInAnyOrder(
            ".revision int",
            ".incarnation UUID",
            ".shufflePartitions int",
            ".inputPartitions{} Integer",
            ".reads.reads{}{}.topicId String",
            ".reads.reads{}{}.starts[] Long",
            ".reads.reads{}{}.startTime Long",
            ".reads.reads{}{}.stops[] Long",
            ".stages[].id String",
            ".stages[].name String",
            ".stages[].topics[] String",
            ".stages[].targets[] String",
            ".stages[].readers[] String",
            ".topics[] String",
            ".shape.steps[].name String",
            ".shape.steps[].storedName String",
            ".shape.steps[].kind [COMBINE, GROUP, IMPULSE, READ, RELAY, SPLITTABLE, STATEFUL, STATELESS, VIEW]",
            ".shape.steps[].source String",
            ".shape.steps[].family String",
            ".shape.steps[].topics[] String",
            ".shape.steps[].origins[] String",
            ".shape.steps[].parts{}.form String",
            ".shape.steps[].parts{}.schemas[][] Integer",
            ".shape.schemas[] String",
            ".shape.obeyed[] String",
            ".placement.generation int",
            ".placement.stages{}.generation int",
            ".placement.stages{}.rescales int",
            ".placement.stages{}.partitions int");
  }

  @Test
  void theFieldsOfAClaimAndAHandover() {
    assertThat(fields("", Claim.class))
        .containsExactlyInAnyOrder(
            ".id UUID",
            ".purpose String",
            ".topics[] String",
            ".first boolean",
            ".offsets[].topic String",
            ".offsets[].partition int",
            ".offsets[].offset long");
    assertThat(
            fields("", Proposal.Handover.class).filter(field -> !field.startsWith(".progress[].")))
        .containsExactlyInAnyOrder(".follows int", ".stages[] String", ".draining Boolean");
  }

  @Test
  void theFieldsOfATasksProgress() {
    String kinds = "kind [NOTHING, PARTITION, SENDER, STEP, VIEW]";
    assertThat(fields("", TaskProgress.class))
        .containsExactlyInAnyOrder(
            ".stage String",
            ".partition int",
            ".done boolean",
            ".elements long",
            ".backlog long",
            ".dropped long",
            ".inputWatermark long",
            ".outputWatermark long",
            ".heldBy." + kinds,
            ".heldBy.name String",
            ".heldBy.partition int",
            ".heldBy.detail String",
            ".writtenAt long",
            ".waiting[] String",
            ".instance String",
            ".flow.taken long",
            ".flow.behindAt long",
            ".flow.pause String",
            ".inputHeldBy." + kinds,
            ".inputHeldBy.name String",
            ".inputHeldBy.partition int",
            ".inputHeldBy.detail String",
            ".branches{}.watermark long",
            ".branches{}.heldBy." + kinds,
            ".branches{}.heldBy.name String",
            ".branches{}.heldBy.partition int",
            ".branches{}.heldBy.detail String");
  }

  /** Returns the path and type of each leaf. The names of records and enums are not stored. */
  private static Stream<String> fields(String path, Type type) {
    if (type instanceof ParameterizedType generic) {
      Type[] arguments = generic.getActualTypeArguments();
      String brackets = Map.of(List.class, "[]", Map.class, "{}").get(generic.getRawType());
      return fields(path + brackets, arguments[arguments.length - 1]);
    }
    Class<?> plain = (Class<?>) type;
    if (plain.isRecord()) {
      return Arrays.stream(plain.getRecordComponents())
          .flatMap(
              (RecordComponent each) -> fields(path + "." + each.getName(), each.getGenericType()));
    }
    Object leaf =
        plain.isEnum()
            ? Arrays.stream(plain.getEnumConstants())
                .map(constant -> ((Enum<?>) constant).name())
                .sorted()
                .toList()
            : plain.getSimpleName();
    return Stream.of(path + " " + leaf);
  }
}
