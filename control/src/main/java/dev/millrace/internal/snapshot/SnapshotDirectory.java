package dev.millrace.internal.snapshot;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.internal.bytes.ByteWriter;
import dev.millrace.internal.bytes.Formats;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.file.NoSuchFileException;
import java.security.DigestInputStream;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.function.DoubleConsumer;
import org.apache.beam.sdk.io.FileSystems;
import org.apache.beam.sdk.io.fs.ResolveOptions;
import org.apache.beam.sdk.io.fs.ResourceId;
import org.apache.beam.sdk.util.MimeTypes;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/**
 * Reads and writes the two files of a snapshot.
 *
 * <p>The file {@code records} is a version byte and then records. Each is the index of its topic
 * among the manifest's, its partition, its offset, its key and its value. The file {@code snapshot}
 * is a version byte, a {@link Snapshot} as JSON, and the SHA-256 of those. It is written last, so a
 * directory without it has no snapshot.
 */
public final class SnapshotDirectory {
  private static final int VERSION = 1;
  private static final String DESCRIPTION = "snapshot";
  private static final String UNFINISHED = "snapshot.unfinished";
  private static final String RECORDS = "records";
  private static final int DIGEST_BYTES = 32;
  private static final int BUFFER_BYTES = 1 << 20;
  private static final int MOST_DESCRIPTION_BYTES = 128 << 20;

  /** No record of Millrace's comes near this length. */
  private static final int MOST_FIELD_BYTES = 64 << 20;

  private static final ObjectMapper JSON =
      new ObjectMapper().disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);

  /** Takes a snapshot's records, in the order in which each partition had them. */
  interface RecordReader {
    void accept(
        int topic, int partition, long offset, byte @Nullable [] key, byte @Nullable [] value);
  }

  private final ResourceId directory;

  /** The name is a path, or a URL of any file system that Beam has been told of. */
  public SnapshotDirectory(String name) {
    directory = FileSystems.matchNewResource(name, true);
  }

  private ResourceId file(String name) {
    return directory.resolve(name, ResolveOptions.StandardResolveOptions.RESOLVE_FILE);
  }

  private InputStream open(String name) throws IOException {
    return Channels.newInputStream(FileSystems.open(file(name)));
  }

  private OutputStream create(String name) throws IOException {
    return Channels.newOutputStream(FileSystems.create(file(name), MimeTypes.BINARY));
  }

  private Optional<byte[]> description() throws IOException {
    try (InputStream in = open(DESCRIPTION)) {
      return Optional.of(in.readNBytes(MOST_DESCRIPTION_BYTES));
    } catch (FileNotFoundException | NoSuchFileException e) {
      return Optional.empty();
    }
  }

  /**
   * Starts a snapshot, in place of any that broke off here.
   *
   * @throws IllegalStateException if the directory has one
   */
  Writer write() throws IOException {
    if (description().isPresent()) {
      throw new IllegalStateException(
          "%s already holds a snapshot. Choose another directory.".formatted(this));
    }
    return new Writer(create(RECORDS));
  }

  /** Makes the records that were written a snapshot. */
  void describe(Snapshot snapshot) throws IOException {
    byte[] body = new ByteWriter().u8(VERSION).raw(JSON.writeValueAsBytes(snapshot)).toArray();
    try (OutputStream out = create(UNFINISHED)) {
      out.write(body);
      out.write(newDigest().digest(body));
    }
    // Half a description, as a full disk leaves it, would keep the directory from being used again.
    FileSystems.rename(List.of(file(UNFINISHED)), List.of(file(DESCRIPTION)));
  }

  /**
   * Reads both files to their ends, and returns the snapshot if it is whole.
   *
   * @param progress hears the share that has been read, from 0 to 1
   * @throws IllegalStateException with the cause, if it is not
   */
  public Snapshot verify(DoubleConsumer progress) throws IOException {
    byte[] stored =
        description()
            .orElseThrow(
                () ->
                    refusal(
                        "it has no file '%s', so it was never finished, or is no snapshot"
                            .formatted(DESCRIPTION)));
    int length = stored.length - DIGEST_BYTES;
    if (stored.length > 0) {
      Formats.check("The snapshot in " + this, stored[0] & 0xFF, VERSION);
    }
    if (length <= 0
        || !Arrays.equals(
            newDigest().digest(Arrays.copyOf(stored, length)),
            Arrays.copyOfRange(stored, length, stored.length))) {
      throw refusal("its file '%s' has been cut short or changed".formatted(DESCRIPTION));
    }
    Snapshot snapshot = JSON.readValue(stored, 1, length - 1, Snapshot.class);
    MessageDigest digest = newDigest();
    long bytes = 0;
    try (InputStream in = open(RECORDS)) {
      byte[] buffer = new byte[BUFFER_BYTES];
      for (int count; (count = in.read(buffer)) >= 0; ) {
        digest.update(buffer, 0, count);
        bytes += count;
        progress.accept((double) bytes / snapshot.bytes());
      }
    } catch (FileNotFoundException | NoSuchFileException e) {
      throw refusal("its file '%s' is missing or may not be read".formatted(RECORDS));
    }
    if (bytes < snapshot.bytes()) {
      throw refusal(
          "its file '%s' has been cut short, to %d of %d bytes"
              .formatted(RECORDS, bytes, snapshot.bytes()));
    }
    requireUnchanged(snapshot, digest);
    return snapshot;
  }

  /** Reads the records of a verified snapshot, and throws at the end if they have changed since. */
  void read(Snapshot snapshot, RecordReader reader, DoubleConsumer progress) throws IOException {
    MessageDigest digest = newDigest();
    try (DataInputStream in =
        new DataInputStream(
            new BufferedInputStream(new DigestInputStream(open(RECORDS), digest), BUFFER_BYTES))) {
      Formats.check("The records in " + this, in.readUnsignedByte(), VERSION);
      for (long bytes = 1; bytes < snapshot.bytes(); ) {
        int topic = in.readInt();
        int partition = in.readInt();
        long offset = in.readLong();
        byte[] key = field(in);
        byte[] value = field(in);
        reader.accept(topic, partition, offset, key, value);
        bytes += size(key, value);
        progress.accept((double) bytes / snapshot.bytes());
      }
    } catch (EOFException e) {
      throw changed();
    }
    requireUnchanged(snapshot, digest);
  }

  private byte @Nullable [] field(DataInputStream in) throws IOException {
    int length = in.readInt();
    if (length > MOST_FIELD_BYTES) {
      throw changed();
    } else if (length < 0) {
      return null;
    }
    byte[] bytes = new byte[length];
    in.readFully(bytes);
    return bytes;
  }

  private static long size(byte @Nullable [] key, byte @Nullable [] value) {
    return 4L * Integer.BYTES
        + Long.BYTES
        + (key == null ? 0 : key.length)
        + (value == null ? 0 : value.length);
  }

  private void requireUnchanged(Snapshot snapshot, MessageDigest digest) {
    if (!HexFormat.of().formatHex(digest.digest()).equals(snapshot.sha256())) {
      throw changed();
    }
  }

  private IllegalStateException changed() {
    return refusal("its file '%s' has been changed".formatted(RECORDS));
  }

  private IllegalStateException refusal(String cause) {
    return new IllegalStateException(
        "The snapshot in %s cannot be restored: %s. The application is as it was."
            .formatted(this, cause));
  }

  private static MessageDigest newDigest() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }

  @Override
  public String toString() {
    return directory.toString();
  }

  /** Writes the file of records. */
  static final class Writer implements AutoCloseable {
    private final MessageDigest digest = newDigest();
    private final DataOutputStream out;
    private long bytes = 1;

    private Writer(OutputStream file) throws IOException {
      out =
          new DataOutputStream(
              new BufferedOutputStream(new DigestOutputStream(file, digest), BUFFER_BYTES));
      out.write(VERSION);
    }

    void add(int topic, ConsumerRecord<byte[], byte[]> record) {
      try {
        out.writeInt(topic);
        out.writeInt(record.partition());
        out.writeLong(record.offset());
        field(record.key());
        field(record.value());
      } catch (IOException e) {
        throw new UncheckedIOException("The snapshot cannot be written: " + e.getMessage(), e);
      }
      bytes += size(record.key(), record.value());
    }

    private void field(byte @Nullable [] field) throws IOException {
      out.writeInt(field == null ? -1 : field.length);
      if (field != null) {
        out.write(field);
      }
    }

    long bytes() {
      return bytes;
    }

    /** Returns the digest. Call it once, after {@link #close}. */
    String sha256() {
      return HexFormat.of().formatHex(digest.digest());
    }

    @Override
    public void close() throws IOException {
      out.close();
    }
  }
}
