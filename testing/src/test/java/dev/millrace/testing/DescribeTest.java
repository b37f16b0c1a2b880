package dev.millrace.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Describe;
import java.util.function.UnaryOperator;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.transforms.Create;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.View;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionView;
import org.junit.jupiter.api.Test;

class DescribeTest {
  private static Pipeline counting(String... flags) {
    return Visits.write(Visits.count(Visits.read(flags), UnaryOperator.identity()));
  }

  @Test
  void namesTheStagesTopicsAndStores() {
    String text = Describe.text(counting("--applicationId=site", "--shufflePartitions=6"));

    assertThat(text)
        .containsSubsequence(
            "(read)",
            "reads      visits",
            "Pages",
            "sends to   'Count",
            "(combine)",
            "tasks      6",
            "reads      site-count-",
            "-shuffle",
            "writes     counts",
            "store      count-",
            "changelog  site-count-",
            "control    site-millrace-control")
        .doesNotContain("millrace-views");
  }

  @Test
  void drawsTopicsAndStages() {
    assertThat(Describe.mermaid(counting()))
        .startsWith("flowchart TD\n")
        .endsWith(
            """
              t0(["visits"]) --> s0
              s0 --> s1
              s1 --> t1(["counts"])
            """);
  }

  @Test
  void showsSideInputsAndKeepsNamesText() {
    PCollection<String> pages = Visits.read();
    PCollectionView<Iterable<String>> view =
        pages.getPipeline().apply(Create.of("a")).apply("<b>\"]\n`#", View.asIterable());
    pages.apply(ParDo.of(new Ignore()).withSideInputs(view));

    assertThat(Describe.mermaid(pages.getPipeline()))
        .contains("[\"#60;b#62;#34;#93;#10;#96;#35;", " -.-> ");
    assertThat(Describe.text(pages.getPipeline())).contains("views      APP-millrace-views");
  }

  private static final class Ignore extends DoFn<String, String> {
    @ProcessElement
    public void ignore() {}
  }
}
