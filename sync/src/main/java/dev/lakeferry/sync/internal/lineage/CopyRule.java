package dev.lakeferry.sync.internal.lineage;

import dev.lakeferry.source.engine.WholeParquetFile;
import dev.lakeferry.source.model.ReadSpec;
import dev.lakeferry.source.model.StoredFile;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.iceberg.FileFormat;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.schema.TableSchema;

/**
 * Tells {@link GroupWriter} whether a source file is one that the target could have written for the same
 * rows, so that it can be copied and need not be decoded.
 */
final class CopyRule {

    private static final Pattern SHAPES_FILES = Pattern.compile(
            "(file\\.(compression|block-size|suffix)|file-index\\.|parquet\\.|metadata\\.iceberg\\.|data-file\\.|target-file-size).*");

    private final ReadSpec read;
    private final TableSchema schema;

    private final boolean targetTakesCopies;

    CopyRule(ReadSpec read, TableSchema schema) {
        Map<String, String> options = schema.options();
        this.read = read;
        this.schema = schema;

        this.targetTakesCopies = !read.filtered()
                && CoreOptions.fromMap(options).fileFormatString().equalsIgnoreCase("parquet")
                && options.keySet().stream().noneMatch(SHAPES_FILES.asMatchPredicate());
    }

    /** What the manifest can tell. Small files are better merged on the way. */
    boolean mayCopy(StoredFile file) {
        return targetTakesCopies && file.format() == FileFormat.PARQUET && file.bytes() >= GroupPlan.SMALL_FILE;
    }

    /** What takes the footer: Iceberg finds each column by its id, and Paimon the same one by its name and type. */
    boolean fits(WholeParquetFile file) {
        return file.copyable() && NaturalColumns.match(read, schema);
    }
}
