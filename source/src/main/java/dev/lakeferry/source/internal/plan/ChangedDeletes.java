package dev.lakeferry.source.internal.plan;

import dev.lakeferry.source.model.DeleteRef;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Table;

/**
 * The delete files that only one of two snapshots has. {@link SnapshotDiff} asks which of the files in both snapshots
 * they can take rows from, or give rows back to.
 */
final class ChangedDeletes {
    private final Table table;
    private final ManifestStats stats;
    private final List<DeleteEntry> deletes;
    private final DeleteIndex index;

    ChangedDeletes(Table table, ManifestStats stats, List<DeleteEntry> deletes) {
        this.stats = stats;
        this.table = table;
        this.deletes = deletes;
        this.index = DeleteIndex.of(stats, deletes);
    }

    boolean mayReach(ManifestFile manifest) {
        PartitionSpec spec = Partitions.spec(table, manifest.partitionSpecId());
        return deletes.stream()
                .filter(delete -> delete.ref().file().sequence() >= manifest.minSequenceNumber())
                .anyMatch(delete -> delete.file().specId() == spec.specId()
                        ? stats.mayHold(manifest, delete.file(), spec)
                        : delete.global() || delete.dataPath() != null);
    }

    /** The most rows of the file that these deletes can touch. */
    long rowsOf(DataFile file) {
        long rows = 0;
        for (DeleteRef delete : index.reaching(file)) {
            rows += delete.kind() == DeleteRef.Kind.EQUALITY
                    ? file.recordCount()
                    : delete.file().rows();
        }
        return Math.min(rows, file.recordCount());
    }
}
