package dev.millrace.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.introspect.Annotated;
import com.fasterxml.jackson.databind.introspect.JacksonAnnotationIntrospector;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.PodTemplateSpec;
import io.fabric8.kubernetes.api.model.Probe;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.VolumeMount;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import picocli.CommandLine;
import picocli.CommandLine.Model.OptionSpec;

/** Reads the manifests into classes that are generated from Kubernetes' schemas. */
class KubernetesTest {
  /** The classes would collect the fields that the schemas do not have. */
  private static final ObjectMapper STRICT =
      JsonMapper.builder()
          .disable(MapperFeature.ALLOW_COERCION_OF_SCALARS)
          .annotationIntrospector(
              new JacksonAnnotationIntrospector() {
                @Override
                public Boolean hasAnySetter(Annotated member) {
                  return false;
                }
              })
          .build();

  private record Manifests(Service service, StatefulSet set, PodDisruptionBudget budget) {}

  private static String text() throws IOException {
    return Files.readString(Path.of("..", "docker", "kubernetes.yaml"));
  }

  private static Manifests parse(String text) {
    LoaderOptions options = new LoaderOptions();
    options.setAllowDuplicateKeys(false);
    List<Object> documents = new ArrayList<>();
    new Yaml(options).loadAll(text).forEach(documents::add);
    assertThat(documents).hasSize(3);
    return new Manifests(
        as(Service.class, documents.get(0)),
        as(StatefulSet.class, documents.get(1)),
        as(PodDisruptionBudget.class, documents.get(2)));
  }

  private static <T extends HasMetadata> T as(Class<T> type, Object document) {
    JsonNode json = STRICT.valueToTree(document);
    assertThat(json.path("kind").asText()).isEqualTo(HasMetadata.getKind(type));
    assertThat(json.path("apiVersion").asText()).isEqualTo(HasMetadata.getApiVersion(type));
    return STRICT.convertValue(json, type);
  }

  @Test
  void theManifestsFitTheSchemasAndEachOther() throws IOException {
    Manifests all = parse(text());
    PodTemplateSpec pod = all.set().getSpec().getTemplate();
    Container container = pod.getSpec().getContainers().get(0);

    assertThat(
            List.of(
                all.service().getSpec().getSelector(),
                all.set().getSpec().getSelector().getMatchLabels(),
                all.budget().getSpec().getSelector().getMatchLabels()))
        .containsOnly(pod.getMetadata().getLabels());
    assertThat(all.set().getSpec().getServiceName())
        .isEqualTo(all.service().getMetadata().getName());
    assertThat(
            List.of(
                container.getStartupProbe(),
                container.getLivenessProbe(),
                container.getReadinessProbe()))
        .extracting(Probe::getHttpGet)
        .allSatisfy(
            get ->
                assertThat(get.getPort().getStrVal())
                    .isEqualTo(container.getPorts().get(0).getName()));
    assertThat(container.getVolumeMounts())
        .extracting(VolumeMount::getName)
        .containsExactly(
            all.set().getSpec().getVolumeClaimTemplates().get(0).getMetadata().getName(),
            pod.getSpec().getVolumes().get(0).getName());
    assertThat(container.getEnv())
        .filteredOn(variable -> variable.getName().endsWith("STATE_DIR"))
        .singleElement()
        .satisfies(
            variable ->
                assertThat(variable.getValue())
                    .startsWith(container.getVolumeMounts().get(0).getMountPath() + "/"));
  }

  @Test
  void theImagesCommandTakesEachArgumentAndVariable() throws IOException {
    Container container =
        parse(text()).set().getSpec().getTemplate().getSpec().getContainers().get(0);

    CommandLine.ParseResult command =
        Main.commandLine().parseArgs(container.getArgs().toArray(String[]::new)).subcommand();

    String defaults =
        command.commandSpec().interpolateVariables(false).options().stream()
            .map(OptionSpec::defaultValue)
            .toList()
            .toString();
    assertThat(container.getEnv())
        .extracting(EnvVar::getName)
        .allSatisfy(name -> assertThat(defaults).contains("${env:" + name + "}"));
  }

  @ParameterizedTest
  @CsvSource({
    "failureThreshold, failureTreshold",
    "'replicas: 3', 'replicas: \"3\"'",
    "'drop: [ALL]', 'drop: ALL'"
  })
  void aMistakeIsFound(String right, String wrong) {
    assertThatThrownBy(() -> parse(text().replace(right, wrong)))
        .hasMessageContaining(wrong.split(":")[0]);
  }
}
