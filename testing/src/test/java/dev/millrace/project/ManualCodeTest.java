package dev.millrace.project;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Compiles each block of Java in the manual, unless it is quoted from the starter. */
class ManualCodeTest {
  private static final Pattern JAVA = Pattern.compile("(?s)```java\n(.*?)```");

  /** What a snippet takes for granted. */
  private static final String SURROUNDINGS =
      """
      import static org.apache.beam.sdk.values.TypeDescriptors.*;
      import static org.junit.jupiter.api.Assertions.*;
      import dev.millrace.*;
      import dev.millrace.avro.*;
      import dev.millrace.micrometer.*;
      import dev.millrace.query.*;
      import dev.millrace.joins.*;
      import dev.millrace.protobuf.*;
      import dev.millrace.registry.*;
      import dev.millrace.spring.*;
      import dev.millrace.testing.*;
      import java.util.*;
      import org.apache.avro.Schema;
      import org.apache.avro.generic.GenericRecord;
      import org.apache.beam.sdk.*;
      import org.apache.beam.sdk.extensions.avro.coders.AvroCoder;
      import org.apache.beam.sdk.extensions.avro.io.AvroDatumFactory;
      import org.apache.beam.sdk.io.kafka.KafkaIO;
      import org.apache.beam.sdk.options.*;
      import org.apache.beam.sdk.state.*;
      import org.apache.beam.sdk.state.Timer;
      import org.apache.beam.sdk.testing.*;
      import org.apache.beam.sdk.transforms.*;
      import org.apache.beam.sdk.transforms.join.*;
      import org.apache.beam.sdk.transforms.windowing.*;
      import org.apache.beam.sdk.values.*;
      import org.apache.kafka.common.serialization.*;
      import org.apache.kafka.streams.*;
      import org.apache.kafka.streams.processor.api.Processor;
      import org.joda.time.*;
      import org.junit.jupiter.api.Test;
      import org.junit.jupiter.api.extension.ExtendWith;
      import org.springframework.beans.factory.ObjectProvider;
      import org.springframework.context.annotation.*;

      abstract class Manual {
        static Schema SCHEMA, PAYMENT_V1, PAYMENT_V3;
        String servers, url;
        Pipeline pipeline;
        io.micrometer.core.instrument.MeterRegistry registry;
        PCollection<String> orders;
        PCollectionView<Map<String, String>> names;
        PCollectionView<Map<String, Double>> prices;
        PCollection<KV<String, String>> ordersByCustomer, ordersByCurrency, ordersById, paymentsById;
        PCollection<KV<String, String>> clicks, views;
        PCollection<KV<String, Long>> amounts;
        Table<String, Double> rates;
        BoundedWindow window;
        AvroCoder<Payment> coder;
        java.util.concurrent.CountDownLatch stop;

        abstract Pipeline build(MillraceOptions options);
        static Schema readFromSharedDirectory(long fingerprint) { return null; }

        abstract static class Payment extends org.apache.avro.specific.SpecificRecordBase {}
        abstract static class Reading extends com.google.protobuf.AbstractMessage {}
        interface Translator { String translate(String text); }
        static class MyDatumFactory extends AvroDatumFactory.GenericDatumFactory {}
        static class AddName extends DoFn<String, String> {
          AddName(PCollectionView<Map<String, String>> names) {}
        }
        static class ReadAllRates extends DoFn<Instant, KV<String, Double>> {}
        static class Alert implements Processor<String, String, Void, Void> {
          public void process(org.apache.kafka.streams.processor.api.Record<String, String> record) {}
        }
      """;

  @TempDir Path directory;

  @Test
  void everyBlockOfJavaCompiles() throws IOException {
    String starter =
        squeezed(
            Project.read("starter/src/main/java/com/example/WordCount.java")
                + Project.read("starter/src/test/java/com/example/WordCountTest.java"));
    List<String> blocks = new ArrayList<>();
    for (String page : Project.pages()) {
      for (MatchResult block : JAVA.matcher(Project.read(page)).results().toList()) {
        if (!starter.contains(squeezed(block.group(1)))) {
          blocks.add(
              "class Block%d { %s }"
                  .formatted(blocks.size(), asMember(block.group(1)))
                  .replace("\n", " // " + page + "\n"));
        }
      }
    }
    assertThat(blocks).isNotEmpty();
    Path source = directory.resolve("Manual.java");
    Files.writeString(source, SURROUNDINGS + String.join("\n", blocks) + "\n}\n");

    ByteArrayOutputStream errors = new ByteArrayOutputStream();
    int status =
        ToolProvider.getSystemJavaCompiler()
            .run(null, null, errors, "-proc:none", "-encoding", "UTF-8", source.toString());

    assertThat(status).as(errors.toString(UTF_8)).isZero();
  }

  /** A block is a class, or else statements, of which a paragraph's last may lack its semicolon. */
  private static String asMember(String block) {
    return block.matches("(?s)(@|public |class ).*")
        ? block
        : "void run() throws Exception {\n" + block.replaceAll("\\)\n(\n|\\z)", ");\n") + "}";
  }

  private static String squeezed(String code) {
    return code.replaceAll("\\s", "");
  }
}
