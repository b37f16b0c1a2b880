package dev.millrace.kafka;

import dev.millrace.avro.AvroSerializer;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.coders.KvCoder;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.extensions.avro.coders.AvroCoder;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.beam.sdk.transforms.MapValues;
import org.apache.beam.sdk.transforms.Redistribute;
import org.apache.beam.sdk.values.TypeDescriptor;
import org.apache.kafka.common.serialization.StringSerializer;

/** Takes a reflected class through a shuffle. Arguments: servers, input, output, id, state. */
final class ShuffleNotes {
  private ShuffleNotes() {}

  public static void main(String[] args) {
    Pipeline pipeline =
        Pipeline.create(
            PipelineOptionsFactory.fromArgs(
                    "--runner=MillraceRunner",
                    "--stopAtEnd",
                    "--streamThreads=1",
                    "--shufflePartitions=2",
                    "--applicationId=" + args[3],
                    "--stateDir=" + args[4])
                .create());
    pipeline
        .apply(Job.readAt(args[0]).withTopic(args[1]).withoutMetadata())
        .apply(MapValues.into(TypeDescriptor.of(Note.class)).via(Note::of))
        .setCoder(KvCoder.of(StringUtf8Coder.of(), AvroCoder.reflect(Note.class)))
        .apply("Shuffle", Redistribute.byKey())
        .apply(
            KafkaIO.<String, Note>write()
                .withBootstrapServers(args[0])
                .withTopic(args[2])
                .withKeySerializer(StringSerializer.class)
                .withValueSerializer(AvroSerializer.type()));
    try {
      System.out.println("outcome " + pipeline.run().waitUntilFinish());
    } catch (Pipeline.PipelineExecutionException e) {
      System.out.println("outcome " + e.getMessage());
    }
  }
}
