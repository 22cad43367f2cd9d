package dev.lakeferry.source.internal.format;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.source.internal.type.ColumnException;
import dev.lakeferry.source.model.StoredFile;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.function.SupplierWithException;
import org.apache.hadoop.fs.ChecksumException;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.inmemory.InMemoryInputFile;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.parquet.crypto.ParquetCryptoRuntimeException;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.jspecify.annotations.Nullable;

/**
 * A data or delete file, checked against the length and row count in its manifest. Every read of one runs in {@link
 * #reading}, which tells an outage of the store from a file that no retry can read. Used by one thread at a time.
 */
@Internal
public final class SourceFile {
    /** The remedy for a whole file that is written in a way that cannot be read here. */
    static final String REWRITE =
            "Rewrite the file with an engine that can read it, then read the table afresh (sync --resync).";

    private static final String RESTORE = "Put the file back as it was written, and run again."
            + " If it is lost, take it out of the table, then read the table afresh (sync --resync).";

    private final String table;
    private final FileIO io;
    private final long listedBytes;
    private StoredFile listed;
    private long foundBytes;
    private boolean equalityKeys;
    private boolean storeFailed;
    private @Nullable Future<byte[]> fetched;

    public SourceFile(String table, FileIO io, StoredFile listed) {
        this.table = table;
        this.io = io;
        this.listed = listed;
        this.listedBytes = listed.bytes();
        this.foundBytes = listed.bytes();
    }

    /** The file as its manifest lists it, but for a length that {@link #opening} has corrected. */
    public StoredFile listed() {
        return listed;
    }

    /** Says that this is an equality delete that is read to its end, so that no position is worked out from its count. */
    public SourceFile asEqualityKeys() {
        equalityKeys = true;
        return this;
    }

    /** Slices tile the length in the manifest, so the last one takes whatever lies beyond it. */
    long sliceOffset(long offset) {
        return Math.min(offset, listedBytes - 1);
    }

    /**
     * Runs the first read of this file. Impala has listed sound Parquet files with a wrong length, so a file that it wrote is opened
     * once more at its real length. It must still have the listed row count, unless it holds {@link #asEqualityKeys keys}.
     */
    <T> T opening(SupplierWithException<T, IOException> open) throws IOException {
        try {
            return open.get();
        } catch (Refusal e) {
            if (foundBytes == listed.bytes() || listed.format() != FileFormat.PARQUET) {
                throw e;
            }
            long rows = new SourceFile(table, io, found(listed.rows()))
                    .rowsIfImpalas()
                    .orElseThrow(() -> e);
            if (rows != listed.rows() && !equalityKeys) {
                throw e;
            }
            listed = found(rows);
            storeFailed = false;
            return open.get();
        }
    }

    private StoredFile found(long rows) {
        return new StoredFile(listed.path(), listed.format(), foundBytes, rows, listed.sequence());
    }

    private OptionalLong rowsIfImpalas() throws IOException {
        try (SeekableInputStream stream = newStream()) {
            return reading(() -> {
                try (ParquetFileReader reader = new ParquetInput(stream, listed.bytes()).open()) {
                    return String.valueOf(reader.getFileMetaData().getCreatedBy())
                                    .startsWith("impala version ")
                            ? OptionalLong.of(reader.getRecordCount())
                            : OptionalLong.empty();
                }
            });
        } catch (Refusal e) {
            return OptionalLong.empty();
        }
    }

    /** Has another thread begin to fetch the file, if it is small. */
    public SourceFile fetchOn(ExecutorService threads) {
        if (listedBytes > 0 && listedBytes <= MeasuredStream.SMALL_FILE_BYTES) {
            fetched = threads.submit(() -> {
                try (var in = new MeasuredStream(
                        io.newInputFile(listed.path(), listedBytes).newStream(), listedBytes, false, () -> {})) {
                    byte[] whole = new byte[(int) listedBytes];
                    in.readNBytes(whole, 0, whole.length);
                    return whole;
                }
            });
        }
        return this;
    }

    /** Opens the file. A read fails if the file ends early, or if it reaches the listed end and more follows. */
    public SeekableInputStream newStream() throws IOException {
        Future<byte[]> whole = fetched;
        fetched = null;
        try {
            return whole == null
                    ? fromStore()
                    : new MeasuredStream(
                            new InMemoryInputFile(listed.path(), whole.get()).newStream(),
                            listedBytes,
                            false,
                            () -> {});
        } catch (ExecutionException e) {
            // A fault that lasts is met again, and then explained.
            return fromStore();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("Stopped waiting for " + listed.path());
        }
    }

    private SeekableInputStream fromStore() throws IOException {
        SeekableInputStream stream = reading(() -> {
            try {
                return io.newInputFile(listed.path(), listed.bytes()).newStream();
            } catch (RuntimeException e) {
                storeFailed = true;
                throw e;
            }
        });
        return new MeasuredStream(
                stream, listed.bytes(), listed.format() != FileFormat.PUFFIN, () -> storeFailed = true);
    }

    /**
     * Runs a read of this file's stream. A failure comes out naming the table and the file: as a {@link Refusal} if it
     * would only come again, and else as an {@link IOException}.
     */
    public <T extends @Nullable Object> T reading(SupplierWithException<T, IOException> read) throws IOException {
        try {
            return read.get();
        } catch (CancellationException e) {
            throw e;
        } catch (ColumnException e) {
            throw e.in(table, listed.path());
        } catch (IOException | RuntimeException e) {
            throw explain(e);
        }
    }

    /** Call it within {@link #reading}. */
    void checkRows(long rows) {
        if (rows != listed.rows()) {
            throw new Refusal("it holds %s rows, but its manifest says %s. %s".formatted(rows, listed.rows(), RESTORE));
        }
    }

    static Refusal encrypted() {
        return new Refusal("it is encrypted, and Lakeferry takes no keys. " + REWRITE);
    }

    static Refusal lacksCodec(String codec) {
        return new Refusal("it is compressed with %s, for which there is no codec here, as there is for zstd. %s"
                .formatted(codec, REWRITE));
    }

    private IOException explain(Exception failure) {
        Optional<Refusal> refusal = ExceptionUtils.findThrowable(failure, Refusal.class);
        if (refusal.isPresent()) {
            throw new Refusal(message(textOf(refusal.get())), failure);
        } else if (has(failure, ParquetCryptoRuntimeException.class)) {
            throw new Refusal(message(textOf(encrypted())), failure);
        }

        // The store is asked for the length only now, which spares every sound file a request.
        boolean exists;
        long length;
        try {
            InputFile file = io.newInputFile(listed.path());
            exists = file.exists();
            length = exists ? file.getLength() : 0;
        } catch (RuntimeException e) {
            if (e != failure) {
                failure.addSuppressed(e);
            }
            return new IOException(message(textOf(failure)), failure);
        }
        if (!exists) {
            // No refusal: it may be back soon, as after a lost mount, or the next plan may not need it.
            return new FileNotFoundException(message("it is missing. " + RESTORE
                    + " If snapshot expiry removed it during the read, start afresh, and keep snapshots for longer."));
        } else if (length != listed.bytes()) {
            foundBytes = length;
            throw new Refusal(message(
                    "it has %s bytes, but its manifest says %s. %s".formatted(length, listed.bytes(), RESTORE)));
        } else if (storeFailed && !has(failure, ChecksumException.class)) {
            return new IOException(message(textOf(failure)), failure);
        }
        throw new Refusal(
                message("it is damaged (%s). %s".formatted(textOf(failure).replaceFirst("\\.$", ""), RESTORE)),
                failure);
    }

    private String message(String reason) {
        return "Cannot read file %s of %s: %s".formatted(listed.path(), table, reason);
    }

    private static boolean has(Exception failure, Class<? extends Exception> cause) {
        return ExceptionUtils.findThrowable(failure, cause).isPresent();
    }

    private static String textOf(Exception failure) {
        return Objects.toString(failure.getMessage(), failure.toString());
    }
}
