package dev.millrace.internal.sql;

import org.apache.beam.sdk.extensions.sql.meta.provider.UdfUdafProvider;
import org.slf4j.LoggerFactory;

/**
 * Warns if Beam's own base of Kafka tables is first on the class path. It provides no functions,
 * and is a provider because Beam SQL makes those before it plans a query.
 */
public final class ClassPathCheck implements UdfUdafProvider {
  private static final String TABLE =
      "org.apache.beam.sdk.extensions.sql.meta.provider.kafka.BeamKafkaTable";

  public ClassPathCheck() throws ClassNotFoundException {
    if (!KafkaTable.class.isAssignableFrom(Class.forName(TABLE))) {
      LoggerFactory.getLogger(ClassPathCheck.class)
          .error(
              "A table of TYPE kafka will fail, since beam-sdks-java-extensions-sql is ahead of"
                  + " millrace-sql on the class path. Remove it from your dependencies: millrace-sql"
                  + " brings it.");
    }
  }
}
