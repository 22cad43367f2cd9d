package dev.lakeferry.source.internal.format;

import dev.lakeferry.common.Refusal;
import java.io.IOException;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.IOUtils;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.io.SeekableInputStream;
import org.jspecify.annotations.Nullable;

/** Opens a slice of a data or delete file with the reader of its format. All reads of rows start here. */
@Internal
public final class FileReaders {
    /** A batch ends at this many rows, or once it has made about {@link #BATCH_BYTES} of values. */
    static final int BATCH_ROWS = 2048;

    static final int BATCH_BYTES = 4 << 20;

    private FileReaders() {}

    /**
     * Opens the rows of {@code slice} that are {@code wanted}. Here and in reading, a type or value that Flink cannot
     * hold is a {@code ColumnException}, a file that can never be read a {@link Refusal}, and any other failure an
     * {@link IOException}. All three name the table and the file.
     */
    public static FileRows open(FileSlice slice, Projection projection, RowPositions wanted) throws IOException {
        return slice.file().opening(() -> openRows(slice, projection, wanted));
    }

    private static FileRows openRows(FileSlice slice, Projection projection, RowPositions wanted) throws IOException {
        SourceFile file = slice.file();
        FileFormat format = file.listed().format();
        SeekableInputStream stream = file.newStream();
        try {
            FileRows rows = file.reading(() -> switch (format) {
                case PARQUET -> new ParquetRows(stream, slice, projection, wanted);
                case ORC -> new OrcRows(stream, slice, projection, wanted);
                case AVRO -> new AvroRows(stream, slice, projection, wanted);
                default -> throw new Refusal("its format, %s, holds no rows. %s".formatted(format, SourceFile.REWRITE));
            });
            return new OpenFile(file, stream, rows);
        } catch (IOException | RuntimeException | Error e) {
            IOUtils.closeQuietly(stream);
            throw e;
        }
    }

    /** Owns the stream, which the format's reader only borrows. */
    private record OpenFile(SourceFile file, SeekableInputStream stream, FileRows rows) implements FileRows {
        @Override
        public @Nullable RowBatch next() throws IOException {
            return file.<@Nullable RowBatch>reading(rows::next);
        }

        @Override
        public void close() throws IOException {
            try (stream) {
                rows.close();
            }
        }
    }
}
