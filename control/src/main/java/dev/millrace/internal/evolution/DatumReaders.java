package dev.millrace.internal.evolution;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericArray;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.io.DatumReader;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.reflect.ReflectData;
import org.apache.avro.reflect.ReflectDatumReader;
import org.apache.avro.specific.SpecificDatumReader;
import org.apache.beam.sdk.extensions.avro.coders.AvroCoder;

/**
 * Makes Avro's readers do without the primitive arrays of Avro 1.12.0. Those round a double to a
 * float, and cannot hold a converted item, such as a date.
 */
public final class DatumReaders {
  private static final boolean ARRAYS_ARE_FAULTY = roundsDoubles();

  private DatumReaders() {}

  /** Returns a reader of what the given schema wrote, into the coder's Java types. */
  public static <T> DatumReader<T> of(Schema writer, AvroCoder<T> coder) {
    return withExactArrays(coder.getDatumFactory().apply(writer, coder.getSchema()));
  }

  /**
   * Returns a reader with the same schemas, conversions and trusted packages. A reader of a user's
   * own class is returned as it is, since it may do anything.
   */
  public static <T> DatumReader<T> withExactArrays(DatumReader<T> reader) {
    if (!ARRAYS_ARE_FAULTY || !(reader instanceof GenericDatumReader<T> own)) {
      return reader;
    }
    GenericDatumReader<T> exact;
    if (own.getClass() == GenericDatumReader.class) {
      exact = new Generic<>(own);
    } else if (own.getClass() == SpecificDatumReader.class) {
      exact = new Specific<>((SpecificDatumReader<T>) own);
    } else if (own.getClass() == ReflectDatumReader.class) {
      exact = new Reflect<>((ReflectDatumReader<T>) own);
    } else {
      return reader;
    }
    exact.setExpected(own.getExpected());
    exact.setSchema(own.getSchema());
    return exact;
  }

  private static boolean roundsDoubles() {
    Schema doubles = Schema.createArray(Schema.create(Schema.Type.DOUBLE));
    try {
      List<Double> read =
          new GenericDatumReader<List<Double>>(doubles)
              .read(null, DecoderFactory.get().jsonDecoder(doubles, "[0.1]"));
      return read.get(0) != 0.1;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static final class Generic<T> extends GenericDatumReader<T> {
    Generic(GenericDatumReader<T> own) {
      super(own.getData());
    }

    @Override
    protected Object newArray(Object old, int size, Schema schema) {
      return new GenericData.Array<>(size, schema);
    }
  }

  private static final class Specific<T> extends SpecificDatumReader<T> {
    Specific(SpecificDatumReader<T> own) {
      super(own.getSpecificData());
      getTrustedPackages().addAll(own.getTrustedPackages());
    }

    @Override
    protected Object newArray(Object old, int size, Schema schema) {
      return new GenericData.Array<>(size, schema);
    }
  }

  private static final class Reflect<T> extends ReflectDatumReader<T> {
    Reflect(ReflectDatumReader<T> own) {
      super((ReflectData) own.getData());
      getTrustedPackages().addAll(own.getTrustedPackages());
    }

    /** A schema may ask for a Java array or collection, which must stay. */
    @Override
    protected Object newArray(Object old, int size, Schema schema) {
      Object array = super.newArray(old, size, schema);
      return array instanceof GenericArray<?> ? new GenericData.Array<>(size, schema) : array;
    }
  }
}
