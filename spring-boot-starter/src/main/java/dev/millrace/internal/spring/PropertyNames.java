package dev.millrace.internal.spring;

import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/** Finds properties that nothing reads, so that a misspelt one is not passed over. */
final class PropertyNames {
  private PropertyNames() {}

  /**
   * Returns the names under the prefix that are neither one of the known names nor under one.
   * Variables of the environment do not count, since Kubernetes adds some for each service.
   */
  static Set<String> unknown(
      ConfigurableEnvironment environment, String prefix, Collection<String> known) {
    ConfigurationPropertyName root = ConfigurationPropertyName.of(prefix);
    List<ConfigurationPropertyName> read =
        known.stream().map(ConfigurationPropertyName::of).toList();
    Set<String> unknown = new TreeSet<>();
    for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
      if (source instanceof IterableConfigurationPropertySource names
          && !(source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource)) {
        names.stream()
            .filter(root::isAncestorOf)
            .filter(
                name -> read.stream().noneMatch(one -> one.equals(name) || one.isAncestorOf(name)))
            .forEach(name -> unknown.add(name.toString()));
      }
    }
    return unknown;
  }
}
