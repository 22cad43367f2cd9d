package dev.lakeferry.sync.internal.lineage;

import dev.lakeferry.sink.engine.RowRouter;
import dev.lakeferry.source.engine.IcebergSplitReader;
import dev.lakeferry.source.engine.SnapshotFiles.Listed;
import dev.lakeferry.source.engine.StepPlanner;
import dev.lakeferry.source.model.FileTask;
import dev.lakeferry.source.model.IcebergSplit;
import dev.lakeferry.source.model.ReadSpec;
import dev.lakeferry.source.model.TableAddress;
import java.io.IOException;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.BucketMode;
import org.jspecify.annotations.Nullable;

/** Tells {@code plan} how much of a load {@link GroupWriter} would copy, and not decode. */
@Internal
public final class CopyEstimate {
    // Past this many files, only so often is a footer read. Neighbours in a manifest tend to come from one writer.
    private static final int SAMPLE = 100;

    private CopyEstimate() {}

    /** The bytes of such files. A file with deletes counts as having lost rows. */
    public static long bytes(
            TableAddress address, Table source, @Nullable Long snapshotId, ReadSpec read, TableSchema target)
            throws IOException {
        if (RowRouter.mode(target) != BucketMode.BUCKET_UNAWARE) {
            return 0;
        }
        var rule = new CopyRule(read, target);
        var partitions = new TargetPartitions(read, target);
        boolean vectors = CoreOptions.fromMap(target.options()).deletionVectorsEnabled();
        long bytes = 0;
        long candidates = 0;
        boolean fits = false;
        try (var reads = new IcebergSplitReader(address);
                CloseableIterable<Listed> files =
                        new StepPlanner(1).files(source, read, null, snapshotId).additions()) {
            for (Listed file : files) {
                FileTask task = file.task();
                if (rule.mayCopy(task.file())
                        && (vectors || task.liveUnder().isEmpty())
                        && partitions.of(file) != null) {
                    if (candidates < SAMPLE || candidates % SAMPLE == 0) {
                        fits = rule.fits(reads.parquetFile(
                                IcebergSplit.of(source, List.of(task), false, IcebergSplit.NO_TIME), read));
                    }
                    candidates++;
                    bytes += fits ? task.file().bytes() : 0;
                }
            }
        }
        return bytes;
    }
}
