package dev.lakeferry.source.internal.plan;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.common.Secrets;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.hadoop.fs.ChecksumException;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestListFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.inmemory.InMemoryInputFile;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.jspecify.annotations.Nullable;

/**
 * The FileIO through which {@link Manifests} reads. It fetches a whole file into memory and checks that it ends where
 * an Avro block ends, before Iceberg decodes it. A failure to fetch is then worth a retry, and a failure to decode
 * means a damaged file.
 */
final class WholeFileIO implements FileIO {
    private static final long serialVersionUID = 1L;
    private static final int MAGIC_BYTES = 4;
    private static final int MARKER_BYTES = 16;

    private final transient Table table;
    private transient @Nullable InputFile fetched;

    WholeFileIO(Table table) {
        this.table = table;
    }

    static String damaged(Table table, String location, String fault) {
        return "Cannot read %s: its metadata file %s is damaged: %s. Restore the file from a backup or from the store's earlier versions, and run again."
                .formatted(table.name(), Secrets.withoutUserInfo(location), fault);
    }

    /** The snapshot keeps the list, so only the first call fetches it. */
    List<ManifestFile> manifests(Snapshot snapshot, ManifestContent content) {
        if (snapshot.manifestListLocation() == null) {
            // The oldest tables name their manifests in the table's metadata.
            return content == ManifestContent.DATA ? snapshot.dataManifests(table.io()) : List.of();
        }
        return decode(
                () -> content == ManifestContent.DATA ? snapshot.dataManifests(this) : snapshot.deleteManifests(this));
    }

    <T> T decode(Supplier<T> read) {
        try {
            return read.get();
        } catch (RuntimeException e) {
            if (fetched == null) {
                throw e;
            }
            throw new Refusal(damaged(table, fetched.location(), "it does not decode (%s)".formatted(e)), e);
        }
    }

    long length() {
        return requireNonNull(fetched).getLength();
    }

    Refusal refuse(String fault) {
        return new Refusal(damaged(table, requireNonNull(fetched).location(), fault));
    }

    @Override
    public InputFile newInputFile(ManifestListFile list) {
        return fetch(table.io().newInputFile(list));
    }

    @Override
    public InputFile newInputFile(ManifestFile manifest) {
        return fetch(table.io().newInputFile(manifest));
    }

    @Override
    public InputFile newInputFile(String location) {
        return fetch(table.io().newInputFile(location));
    }

    @Override
    public OutputFile newOutputFile(String location) {
        throw new UnsupportedOperationException("Cannot write " + location + ": the source only reads.");
    }

    @Override
    public void deleteFile(String location) {
        throw new UnsupportedOperationException("Cannot delete " + location + ": the source only reads.");
    }

    @Override
    public Map<String, String> properties() {
        return Map.of();
    }

    private InputFile fetch(InputFile file) {
        String location = file.location();
        byte[] bytes;
        try (InputStream in = file.newStream()) {
            bytes = in.readAllBytes();
        } catch (ChecksumException | EOFException e) {
            // Hadoop's local file system gives these for a file that no longer fits the .crc file beside it.
            if (e instanceof ChecksumException || location.startsWith("file:") || location.startsWith("/")) {
                throw new Refusal(damaged(table, location, "it does not match its checksum"), e);
            }
            throw new UncheckedIOException("Cannot read " + Secrets.withoutUserInfo(location), e);
        } catch (NotFoundException e) {
            // No refusal: the snapshot may have expired just now, which the next load of the table shows.
            throw new NotFoundException(
                    e,
                    "Cannot read %s: its metadata file %s is missing. Restore the file, and run again.",
                    table.name(),
                    Secrets.withoutUserInfo(location));
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot read " + Secrets.withoutUserInfo(location), e);
        }
        if (FileFormat.fromFileName(location) != FileFormat.PARQUET && !isWholeAvro(ByteBuffer.wrap(bytes))) {
            if (table.io().newInputFile(location).getLength() != bytes.length) {
                throw new UncheckedIOException(new EOFException(
                        "Cannot read %s: the store ended it early.".formatted(Secrets.withoutUserInfo(location))));
            }
            throw new Refusal(
                    damaged(table, location, "its %s bytes are not a whole Avro file".formatted(bytes.length)));
        }
        fetched = new InMemoryInputFile(location, bytes);
        return fetched;
    }

    /** Walks over the header and the blocks, each of which ends in the file's marker. */
    private static boolean isWholeAvro(ByteBuffer in) {
        try {
            in.position(MAGIC_BYTES);
            for (long pairs = readLong(in); pairs != 0; pairs = readLong(in)) {
                // A negative count is followed by the size of all its keys and values.
                for (long i = pairs < 0 ? 1 : Math.multiplyExact(pairs, 2); i > 0; i--) {
                    take(in, readLong(in));
                }
            }
            ByteBuffer marker = take(in, MARKER_BYTES);
            while (in.hasRemaining()) {
                long entries = readLong(in);
                take(in, readLong(in));
                if (entries < 0 || !take(in, MARKER_BYTES).equals(marker)) {
                    return false;
                }
            }
            return true;
        } catch (BufferUnderflowException | IllegalArgumentException | ArithmeticException e) {
            return false;
        }
    }

    private static ByteBuffer take(ByteBuffer in, long bytes) {
        if (bytes < 0 || bytes > in.remaining()) {
            throw new BufferUnderflowException();
        }
        ByteBuffer taken = in.slice(in.position(), (int) bytes);
        in.position(in.position() + (int) bytes);
        return taken;
    }

    /** Avro's long: seven bits a byte, with the sign in the lowest bit. */
    private static long readLong(ByteBuffer in) {
        long bits = 0;
        for (int shift = 0; ; shift += 7) {
            byte next = in.get();
            bits |= (next & 0x7FL) << shift;
            if (next >= 0) {
                return (bits >>> 1) ^ -(bits & 1);
            }
        }
    }
}
