package dev.millrace.internal.spring;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/** Finds properties that nothing reads, so that a misspelt one is not passed over. */
final class PropertyNames {
  /** Says what a property holds, and so which names under it are read. */
  enum Shape {
    VALUE,
    LIST,
    MAP;

    static Shape of(Class<?> type) {
      if (Map.class.isAssignableFrom(type)) {
        return MAP;
      }
      return Collection.class.isAssignableFrom(type) ? LIST : VALUE;
    }

    private boolean reads(ConfigurationPropertyName property, ConfigurationPropertyName name) {
      return property.equals(name)
          || switch (this) {
            case VALUE -> false;
            case LIST ->
                property.isParentOf(name) && name.getLastElement(Form.UNIFORM).matches("\\d+");
            case MAP -> property.isAncestorOf(name);
          };
    }
  }

  private PropertyNames() {}

  /**
   * Returns the names under the prefix, or under a known property, that no known property reads.
   * Variables of the environment do not count, since Kubernetes adds some for each service.
   */
  static Set<String> unknown(
      ConfigurableEnvironment environment, String prefix, Map<String, Shape> known) {
    ConfigurationPropertyName root = ConfigurationPropertyName.of(prefix);
    Map<ConfigurationPropertyName, Shape> read = new HashMap<>();
    known.forEach((name, shape) -> read.put(ConfigurationPropertyName.of(name), shape));
    Set<String> unknown = new TreeSet<>();
    for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
      if (source instanceof IterableConfigurationPropertySource names
          && !(source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource)) {
        names.stream()
            .filter(
                name ->
                    root.isAncestorOf(name)
                        || read.keySet().stream().anyMatch(one -> one.isAncestorOf(name)))
            .filter(
                name ->
                    read.entrySet().stream()
                        .noneMatch(one -> one.getValue().reads(one.getKey(), name)))
            .forEach(name -> unknown.add(name.toString()));
      }
    }
    return unknown;
  }
}
