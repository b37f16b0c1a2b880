package dev.millrace.formats;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.Field;
import com.google.protobuf.Type;
import dev.millrace.protobuf.ProtobufDeserializer;
import dev.millrace.protobuf.ProtobufSerializer;
import dev.millrace.testing.MillraceTestDriver;
import java.io.File;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.extensions.protobuf.ProtoCoder;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.beam.sdk.state.StateSpec;
import org.apache.beam.sdk.state.StateSpecs;
import org.apache.beam.sdk.state.ValueState;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.TestInputTopic;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The messages are two that Protobuf ships, so that the build needs no protoc. */
class ProtobufTest {
  private static final Field ID = Field.newBuilder().setName("id").build();
  private static final Field NOTE = Field.newBuilder().setName("note").setNumber(2).build();

  @Test
  void messagesAreElementsAndStateUnderAnInferredCoder() {
    Pipeline pipeline =
        Pipeline.create(PipelineOptionsFactory.fromArgs("--runner=TestMillraceRunner").create());
    PCollection<KV<String, Type>> types =
        pipeline
            .apply(
                KafkaIO.<String, Field>read()
                    .withBootstrapServers("unused:9092")
                    .withTopic("fields")
                    .withKeyDeserializer(StringDeserializer.class)
                    .withValueDeserializer(ProtobufDeserializer.of(Field.class))
                    .withoutMetadata())
            .apply(ParDo.of(new AddField()));
    types.apply(
        KafkaIO.<String, Type>write()
            .withBootstrapServers("unused:9092")
            .withTopic("types")
            .withKeySerializer(StringSerializer.class)
            .withValueSerializer(ProtobufSerializer.type()));
    assertThat(types.getCoder().getCoderArguments().get(1)).isEqualTo(ProtoCoder.of(Type.class));

    try (MillraceTestDriver driver = MillraceTestDriver.start(pipeline)) {
      TestInputTopic<String, Field> in =
          driver.createInputTopic("fields", new StringSerializer(), new ProtobufSerializer<>());
      in.pipeInput("order", ID);
      in.pipeInput("order", NOTE);
      in.pipeInput("order", (Field) null);
      in.pipeInput("order", Field.getDefaultInstance());

      assertThat(
              driver
                  .createOutputTopic(
                      "types", new StringDeserializer(), ProtobufDeserializer.of(Type.class))
                  .readValuesToList())
          .extracting(Type::getFieldsList)
          .containsExactly(
              List.of(ID), List.of(ID, NOTE), List.of(), List.of(Field.getDefaultInstance()));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"000000000700", "0000000007040200"})
  void aRegistrysHeaderIsSkippedOnRequest(String header) {
    byte[] bytes = HexFormat.of().parseHex(header + HexFormat.of().formatHex(NOTE.toByteArray()));

    assertThat(ProtobufDeserializer.ofRegistryFormat(Field.class).deserialize("t", bytes))
        .isEqualTo(NOTE);
    assertThatThrownBy(() -> ProtobufDeserializer.of(Field.class).deserialize("t", bytes))
        .isInstanceOf(SerializationException.class)
        .hasMessageContaining("use ofRegistryFormat");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "22026964", "000000", "000000000701", "00000000077e"})
  void aDamagedHeaderIsTheRecordsFault(String hex) {
    assertThatThrownBy(
            () ->
                ProtobufDeserializer.ofRegistryFormat(Field.class)
                    .deserialize("t", HexFormat.of().parseHex(hex)))
        .isInstanceOf(SerializationException.class);
  }

  @Test
  void noLibraryOfGoogleCloudComesAlong() {
    assertThat(System.getProperty("java.class.path").replace(File.separatorChar, '/'))
        .contains("beam-sdks-java-extensions-protobuf")
        .doesNotContain("com/google/cloud/", "com/google/auth/", "com/google/api/");
  }

  private static final class AddField extends DoFn<KV<String, Field>, KV<String, Type>> {
    @StateId("type")
    private final StateSpec<ValueState<Type>> type = StateSpecs.value();

    @ProcessElement
    public void add(
        @Element KV<String, Field> field,
        @StateId("type") ValueState<Type> type,
        OutputReceiver<KV<String, Type>> out) {
      Type before = Objects.requireNonNullElse(type.read(), Type.getDefaultInstance());
      type.write(
          field.getValue() == null
              ? Type.getDefaultInstance()
              : before.toBuilder().addFields(field.getValue()).build());
      out.output(KV.of(field.getKey(), type.read()));
    }
  }
}
