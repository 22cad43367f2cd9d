package dev.lakeferry.source.engine;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.source.internal.format.FileReaders;
import dev.lakeferry.source.internal.format.FileRows;
import dev.lakeferry.source.internal.format.FileSlice;
import dev.lakeferry.source.internal.format.ParquetCopy;
import dev.lakeferry.source.internal.format.ParquetFooter;
import dev.lakeferry.source.internal.format.ParquetLayout;
import dev.lakeferry.source.internal.format.Projection;
import dev.lakeferry.source.internal.format.RowBatch;
import dev.lakeferry.source.internal.format.RowPositions;
import dev.lakeferry.source.internal.format.SourceFile;
import dev.lakeferry.source.model.ReadSpec;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.function.BooleanSupplier;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.function.SupplierWithException;
import org.apache.iceberg.expressions.Expressions;
import org.jspecify.annotations.Nullable;

/** A Parquet file of the source that sync may copy with no decoding. {@link IcebergSplitReader#parquetFile} opens it. */
@Internal
public final class WholeParquetFile {
    private final SourceFile file;
    private final ReadSpec read;
    private final BooleanSupplier cancelled;
    private final ParquetFooter footer;
    private final @Nullable ParquetLayout layout;

    /** @param constants the ids of the fields whose values the file's partition gives */
    WholeParquetFile(SourceFile file, Set<Integer> constants, ReadSpec read, BooleanSupplier cancelled)
            throws IOException {
        this.file = file;
        this.read = read;
        this.cancelled = cancelled;
        this.footer = ParquetFooter.read(file);
        this.layout = ParquetLayout.of(footer, read.output(), constants);
    }

    /**
     * Whether there is a copy in which a reader that finds the read's columns by name gets the rows that Iceberg gets by
     * field id. The other methods need that.
     */
    public boolean copyable() {
        return layout != null;
    }

    /** Whether the copy is the file, byte for byte. */
    public boolean unchanged() {
        return requireNonNull(layout).unchanged();
    }

    /** The copy's columns that lack a null count or bounds in some row group. */
    public Set<String> columnsWithPartialStatistics() {
        return requireNonNull(layout).partialStatistics();
    }

    /**
     * Copies the file, checks it on the way, and gives the copy's length. Its rows keep their positions. If there is no
     * length, drop the copy and read the file as rows.
     */
    public OptionalLong copyTo(SupplierWithException<OutputStream, IOException> target) throws IOException {
        ParquetLayout columns = requireNonNull(layout);
        ParquetCopy copy;
        try (OutputStream out = target.get()) {
            copy = columns.unchanged()
                    ? ParquetCopy.copy(file, footer, out, cancelled)
                    : ParquetCopy.splice(file, columns, out, cancelled);
        }
        if (copy.result() == ParquetCopy.Result.UNCHECKED) {
            decode();
        }
        return copy.result() == ParquetCopy.Result.UNSOUND ? OptionalLong.empty() : OptionalLong.of(copy.bytes());
    }

    /** Reads every value and drops it, which shows all the damage that a file with no checksums can show. */
    private void decode() throws IOException {
        var whole = new FileSlice(file, 0, file.listed().bytes(), Map.of());
        var columns = new Projection(read.output(), null, read.time(), Expressions.alwaysTrue());
        try (FileRows rows = FileReaders.open(whole, columns, RowPositions.ALL)) {
            for (RowBatch batch = rows.next(); batch != null; batch = rows.next()) {
                batch.recycle();
                if (cancelled.getAsBoolean()) {
                    throw new CancellationException();
                }
            }
        }
    }
}
