package dev.lakeferry.source.internal.format;

import dev.lakeferry.common.internal.Refusal;
import dev.lakeferry.source.internal.type.ColumnException;
import java.io.IOException;
import java.util.Objects;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.function.SupplierWithException;
import org.apache.iceberg.io.SeekableInputStream;
import org.jspecify.annotations.Nullable;

/** Opens data and delete files. */
@Internal
public final class FileReaders {
    /** A batch ends at this many rows, or once it has made about {@link #BATCH_BYTES} of values. */
    static final int BATCH_ROWS = 2048;

    static final int BATCH_BYTES = 4 << 20;

    private FileReaders() {}

    /**
     * Opens the rows of {@code slice} that are {@code wanted}. Here and in reading, a type or value that Flink cannot
     * hold is a {@code ColumnException}, a file that can never be read a {@link Refusal}, and any other failure an
     * {@link IOException}; the last two name the file.
     */
    public static FileRows open(FileSlice slice, Projection projection, Positions wanted) throws IOException {
        SeekableInputStream stream = namingFile(slice, () -> slice.file().newStream());
        try {
            FileRows rows = namingFile(slice, () -> switch (slice.format()) {
                case PARQUET -> new ParquetRows(stream, slice, projection, wanted);
                case ORC -> new OrcRows(stream, slice, projection, wanted);
                case AVRO -> new AvroRows(stream, slice, projection, wanted);
                default -> throw new IOException("Its format, %s, holds no rows.".formatted(slice.format()));
            });
            return new OpenFile(slice, stream, rows);
        } catch (IOException | RuntimeException | Error e) {
            IOUtils.closeQuietly(stream);
            throw e;
        }
    }

    private static <T extends @Nullable Object> T namingFile(
            FileSlice slice, SupplierWithException<T, IOException> read) throws IOException {
        try {
            return read.get();
        } catch (ColumnException e) {
            throw e;
        } catch (Refusal e) {
            throw new Refusal("Cannot read file %s: %s".formatted(slice.file().location(), e.getMessage()), e);
        } catch (IOException | RuntimeException e) {
            throw new IOException(
                    "Cannot read file %s: %s"
                            .formatted(slice.file().location(), Objects.toString(e.getMessage(), e.toString())),
                    e);
        }
    }

    /** Owns the stream, which the format's reader only borrows. */
    private record OpenFile(FileSlice slice, SeekableInputStream stream, FileRows rows) implements FileRows {
        @Override
        public @Nullable RowBatch next() throws IOException {
            return FileReaders.<@Nullable RowBatch>namingFile(slice, rows::next);
        }

        @Override
        public void close() throws IOException {
            try (stream) {
                rows.close();
            }
        }
    }
}
