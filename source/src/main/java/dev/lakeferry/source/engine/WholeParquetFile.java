package dev.lakeferry.source.engine;

import dev.lakeferry.source.internal.format.FileReaders;
import dev.lakeferry.source.internal.format.FileRows;
import dev.lakeferry.source.internal.format.FileSlice;
import dev.lakeferry.source.internal.format.ParquetCopy;
import dev.lakeferry.source.internal.format.ParquetFooter;
import dev.lakeferry.source.internal.format.Projection;
import dev.lakeferry.source.internal.format.RowBatch;
import dev.lakeferry.source.internal.format.RowPositions;
import dev.lakeferry.source.internal.format.SourceFile;
import dev.lakeferry.source.model.ReadSpec;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.function.SupplierWithException;
import org.apache.iceberg.expressions.Expressions;

/** A Parquet file of the source that sync may copy as it is. {@link IcebergSplitReader#parquetFile} opens it. */
@Internal
public final class WholeParquetFile {
    private static final Set<String> CODECS = Set.of("UNCOMPRESSED", "SNAPPY", "GZIP", "ZSTD");
    private static final Set<String> ENCODINGS =
            Set.of("PLAIN", "PLAIN_DICTIONARY", "RLE_DICTIONARY", "RLE", "BIT_PACKED");
    private static final Pattern IDS_AND_MAP_MARKS = Pattern.compile("( \\(MAP_KEY_VALUE\\)| = \\d+)(?=(;| \\{)\\n)");

    private final SourceFile file;
    private final ReadSpec read;
    private final BooleanSupplier cancelled;
    private final ParquetFooter footer;

    WholeParquetFile(SourceFile file, ReadSpec read, BooleanSupplier cancelled) throws IOException {
        this.file = file;
        this.read = read;
        this.cancelled = cancelled;
        this.footer = ParquetFooter.read(file);
    }

    /**
     * Whether a reader that finds columns by name and type gets the rows that Iceberg gets by field id.
     *
     * @param schema the Parquet schema that this reader expects, as Parquet prints it
     */
    public boolean readableAs(String schema) {
        String columns = columns(footer.schema());
        return columns.equals(columns(ParquetFooter.schemaOf(read.output())))
                && IDS_AND_MAP_MARKS
                        .matcher(columns)
                        .replaceAll("")
                        .equals(IDS_AND_MAP_MARKS.matcher(columns(schema)).replaceAll(""))
                // A reader that sorts NaN last, as Paimon does, would skip a row group whose bounds leave it out.
                && !footer.mayHideNaN()
                // No checksum covers a Bloom filter, and a damaged one would make filters lose rows.
                && footer.chunks().stream().allMatch(chunk -> chunk.getBloomFilterOffset() < 0)
                && CODECS.containsAll(footer.codecs())
                && ENCODINGS.containsAll(footer.encodings());
    }

    /** The columns that lack a null count or bounds in some row group. */
    public Set<String> columnsWithPartialStatistics() {
        return footer.partialStatistics();
    }

    /** Copies the file and checks it on the way. If that gives false, drop the copy and read the file as rows. */
    public boolean copyTo(SupplierWithException<OutputStream, IOException> target) throws IOException {
        ParquetCopy.Result result;
        try (OutputStream out = target.get()) {
            result = ParquetCopy.copy(file, footer, out, cancelled);
        }
        if (result == ParquetCopy.Result.UNCHECKED) {
            decode();
        }
        return result != ParquetCopy.Result.UNSOUND;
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

    /** A printed schema without its first line, which names the message. */
    private static String columns(String schema) {
        return schema.substring(schema.indexOf('\n'));
    }
}
