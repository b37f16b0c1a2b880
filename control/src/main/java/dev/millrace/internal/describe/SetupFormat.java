package dev.millrace.internal.describe;

import java.util.Arrays;
import java.util.Locale;

/** The forms in which a {@link Setup} is written. */
public enum SetupFormat {
  TEXT,
  JSON,
  SHELL;

  /** Returns the format that the user has named, or throws an IllegalArgumentException. */
  public static SetupFormat named(String name) {
    return Arrays.stream(values())
        .filter(format -> format.name().equals(name.toUpperCase(Locale.ROOT)))
        .findAny()
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "--printSetup must be text, json or shell, not '" + name + "'."));
  }

  public String write(Setup setup) {
    return switch (this) {
      case TEXT -> SetupText.of(setup);
      case JSON -> SetupJson.of(setup);
      case SHELL -> SetupScript.of(setup);
    };
  }
}
