package dev.millrace.internal.evolution;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import dev.millrace.internal.state.ValueCoders;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.extensions.avro.coders.AvroCoder;
import org.apache.beam.sdk.extensions.avro.coders.AvroGenericCoder;

/** Swaps the coders of Avro and Beam schemas, however deep in another, for ones that can evolve. */
public final class EvolvingCoders implements ValueCoders {
  /**
   * The cache compares coders by identity. It stores an empty value for an unchanged coder, which
   * would otherwise keep its own entry alive.
   */
  private final LoadingCache<Coder<?>, Optional<Coder<?>>> swapped;

  private EvolvingCoders(WriterSchemas schemas, RowCoders rows) {
    boolean hasAvro = !schemas.toJson().isEmpty();
    swapped =
        Caffeine.newBuilder()
            .weakKeys()
            .executor(Runnable::run)
            .build(
                coder -> {
                  Coder<?> arranged = rows.swap(coder);
                  Optional<Coder<?>> numbered =
                      hasAvro ? swap(arranged, schemas) : Optional.empty();
                  return numbered.or(
                      () -> arranged == coder ? Optional.empty() : Optional.of(arranged));
                });
  }

  /** The schemas must include those of every coder that will write. */
  public static ValueCoders of(List<String> writerSchemas) {
    return of(writerSchemas, Map.of());
  }

  /**
   * Also lets Beam schemas evolve.
   *
   * @param rowLayouts the stored {@link RowText} of each schema whose own differs, by that text
   */
  public static ValueCoders of(List<String> writerSchemas, Map<String, String> rowLayouts) {
    return writerSchemas.isEmpty() && rowLayouts.isEmpty()
        ? UNCHANGED
        : new EvolvingCoders(new WriterSchemas(writerSchemas), new RowCoders(rowLayouts));
  }

  /**
   * Returns whether the coder is one of Beam's own Avro coders. A user's subclass may write
   * anything.
   */
  public static boolean isPlainAvro(Coder<?> coder) {
    return coder.getClass() == AvroCoder.class || coder.getClass() == AvroGenericCoder.class;
  }

  /** Returns whether the coder has Avro coders that get swapped. Their schemas may then change. */
  public static boolean evolves(Coder<?> coder) {
    return swap(coder, new WriterSchemas(List.of())).isPresent();
  }

  private static Optional<Coder<?>> swap(Coder<?> coder, WriterSchemas schemas) {
    return CoderGraph.replace(
        coder,
        EvolvingCoders::isPlainAvro,
        avro -> new NumberedAvroCoder<>((AvroCoder<?>) avro, schemas));
  }

  @Override
  @SuppressWarnings("unchecked") // A swap keeps the encoded type.
  public <T> Coder<T> stored(Coder<T> coder) {
    return (Coder<T>) swapped.get(coder).orElse(coder);
  }
}
