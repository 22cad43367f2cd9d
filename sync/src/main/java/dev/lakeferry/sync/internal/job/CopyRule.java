package dev.lakeferry.sync.internal.job;

import dev.lakeferry.sink.engine.RowRouter;
import dev.lakeferry.source.engine.WholeParquetFile;
import dev.lakeferry.source.model.FileTask;
import dev.lakeferry.source.model.ReadSpec;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.iceberg.FileFormat;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.BucketMode;

/**
 * Tells the planner and {@link FileCopier} whether a source file is one that the target could have written for the same
 * rows, so that it can be copied and need not be decoded.
 */
final class CopyRule {
    // Smaller files are better merged on the way.
    private static final long SMALLEST = 1 << 20;

    private static final Pattern SHAPES_FILES = Pattern.compile(
            "(file\\.(compression|block-size|suffix)|file-index\\.|parquet\\.|metadata\\.iceberg\\.|data-file\\.|target-file-size).*");

    private final ReadSpec read;
    private final TableSchema schema;
    private final TargetPartitions partitions;
    private final boolean targetTakesCopies;

    CopyRule(ReadSpec read, TableSchema schema) {
        Map<String, String> options = schema.options();
        this.read = read;
        this.schema = schema;
        this.partitions = new TargetPartitions(read, schema);
        this.targetTakesCopies = !read.filtered()
                && RowRouter.mode(schema) == BucketMode.BUCKET_UNAWARE
                && CoreOptions.fromMap(options).fileFormatString().equalsIgnoreCase("parquet")
                && options.keySet().stream().noneMatch(SHAPES_FILES.asMatchPredicate());
    }

    /** What the manifest can tell. */
    boolean mayCopy(FileTask task) {
        return task.liveUnder().isEmpty() && mayCopyIgnoringPositionDeletes(task);
    }

    /** A copy keeps the file's row order, so a deletion vector on it can name the same positions. */
    boolean mayCopyIgnoringPositionDeletes(FileTask task) {
        return targetTakesCopies
                && task.file().format() == FileFormat.PARQUET
                && task.file().bytes() >= SMALLEST
                && task.wholeButForPositionDeletes()
                && partitions.of(task) != null;
    }

    /** What takes the footer: Iceberg finds each column by its id, and Paimon the same one by its name and type. */
    boolean fits(WholeParquetFile file) {
        return file.copyable() && NaturalColumns.match(read, schema);
    }

    TargetPartitions partitions() {
        return partitions;
    }
}
