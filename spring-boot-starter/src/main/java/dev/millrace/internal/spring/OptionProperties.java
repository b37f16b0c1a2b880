package dev.millrace.internal.spring;

import dev.millrace.MillraceOptions;
import dev.millrace.MillraceRunner;
import dev.millrace.internal.spring.PropertyNames.Shape;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.core.ResolvableType;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/** Reads each of Millrace's options from its property, such as {@code millrace.stream-threads}. */
final class OptionProperties {
  static final String AUTO_STARTUP = "millrace.auto-startup";
  static final String AFFECTS_READINESS = "millrace.affects-readiness";
  private static final String ARGS = "millrace.args";
  private static final String SERVERS = "millrace.bootstrap-servers";

  private OptionProperties() {}

  /**
   * Returns the options.
   *
   * @throws IllegalArgumentException if a property under {@code millrace} is no option
   */
  static MillraceOptions read(ConfigurableEnvironment environment) {
    Binder binder = Binder.get(environment);
    String[] args = binder.bind(ARGS, String[].class).orElse(new String[0]);
    MillraceOptions options = PipelineOptionsFactory.fromArgs(args).as(MillraceOptions.class);
    options.setRunner(MillraceRunner.class);

    binder
        .bind(SERVERS, Bindable.listOf(String.class))
        .ifBound(servers -> options.setBootstrapServers(String.join(",", servers)));

    Map<String, Shape> known =
        new TreeMap<>(
            Map.of(
                AUTO_STARTUP,
                Shape.VALUE,
                AFFECTS_READINESS,
                Shape.VALUE,
                ARGS,
                Shape.LIST,
                SERVERS,
                Shape.LIST));
    for (Method setter : MillraceOptions.class.getDeclaredMethods()) {
      if (setter.getName().startsWith("set")) {
        String option = StringUtils.uncapitalize(setter.getName().substring("set".length()));
        String property = "millrace." + DataObjectPropertyName.toDashedForm(option);
        if (property.equals(SERVERS)) {
          continue;
        }
        known.put(property, Shape.of(setter.getParameterTypes()[0]));
        binder
            .bind(property, Bindable.of(ResolvableType.forMethodParameter(setter, 0)))
            .ifBound(value -> ReflectionUtils.invokeMethod(setter, options, value));
      }
    }
    Set<String> unknown = PropertyNames.unknown(environment, "millrace", known);
    if (!unknown.isEmpty()) {
      throw new IllegalArgumentException(
          ("Millrace has no option for %s. Its properties are %s, and only a list or a map has entries."
                  + " Beam's own options go in %s.")
              .formatted(String.join(" or ", unknown), known.keySet(), ARGS));
    }
    return options;
  }
}
