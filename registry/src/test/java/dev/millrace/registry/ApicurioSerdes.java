package dev.millrace.registry;

import io.apicurio.registry.serde.SerdeConfig;
import java.util.HashMap;
import java.util.Map;

/** The settings with which Apicurio's serializers use Confluent's wire format. */
final class ApicurioSerdes {
  private ApicurioSerdes() {}

  static Map<String, Object> settings() {
    return new HashMap<>(
        Map.of(
            SerdeConfig.ENABLE_CONFLUENT_ID_HANDLER, true,
            SerdeConfig.ENABLE_HEADERS, false,
            SerdeConfig.USE_ID, "contentId"));
  }
}
