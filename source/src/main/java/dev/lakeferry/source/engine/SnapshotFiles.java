package dev.lakeferry.source.engine;

import dev.lakeferry.source.internal.plan.FileChange;
import dev.lakeferry.source.internal.plan.ManifestPosition;
import dev.lakeferry.source.internal.plan.Partitions;
import dev.lakeferry.source.internal.plan.SnapshotDiff;
import dev.lakeferry.source.model.DeleteRef;
import dev.lakeferry.source.model.FileTask;
import dev.lakeferry.source.model.StoredFile;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.UUID;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.CloseableIterable;

/**
 * The data files that differ between two snapshots, each whole, for a reader that keeps a copy file by file. {@link
 * StepPlanner#files} makes it. Each call reads the manifests again, so nothing grows with the table.
 */
@Internal
public final class SnapshotFiles {
    private final Table table;
    private final SnapshotDiff diff;

    /**
     * One file. Sync stores both ids in the names of its files, so they must never be worked out in another way.
     *
     * @param id the same in every snapshot that lists the file
     * @param partitionId the same for all files of one partition of one spec
     * @param task its live rows: in the later snapshot, unless only the earlier one has the file
     * @param kept whether both snapshots have it, with other deletes
     */
    public record Listed(
            UUID id, long partitionId, FileTask task, boolean kept, PartitionSpec spec, StructLike partition) {}

    SnapshotFiles(Table table, SnapshotDiff diff) {
        this.table = table;
        this.diff = diff;
    }

    /** The files that rows may have left. */
    public CloseableIterable<Listed> removals() {
        return CloseableIterable.transform(diff.removals(ManifestPosition.START), this::listed);
    }

    /** The files that rows may have come into. */
    public CloseableIterable<Listed> additions() {
        return CloseableIterable.transform(diff.additions(ManifestPosition.START), this::listed);
    }

    private Listed listed(FileChange change) {
        FileTask task = change.task();
        StoredFile file = task.file();
        List<DeleteRef> other = task.deadUnder();
        String partition = Partitions.key(change.file());
        String identity =
                file.sequence() + " " + file.bytes() + " " + file.rows() + " " + partition + " " + file.path();
        return new Listed(
                UUID.nameUUIDFromBytes(identity.getBytes(StandardCharsets.UTF_8)),
                UUID.nameUUIDFromBytes(partition.getBytes(StandardCharsets.UTF_8))
                        .getLeastSignificantBits(),
                FileTask.whole(
                        FileTask.Side.LOADED,
                        file,
                        task.constants(),
                        other != null && task.side().removes() ? other : task.liveUnder(),
                        null),
                other != null,
                Partitions.spec(table, change.file().specId()),
                change.file().partition());
    }
}
