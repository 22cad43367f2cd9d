package dev.lakeferry.sync.internal.job;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.Snapshot;
import org.apache.paimon.catalog.SnapshotCommit;
import org.apache.paimon.partition.PartitionStatistics;
import org.apache.paimon.table.CatalogEnvironment;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.FileStoreTableFactory;
import org.apache.paimon.utils.SnapshotManager;

/**
 * Makes the commit of {@link StepCommitter} a compare-and-set. Left alone, Paimon puts a commit on top of whatever is
 * the latest snapshot by then, and two syncs that had both checked the position would both add their rows.
 */
@SuppressWarnings("try") // Paimon's close() declares Exception.
final class ExactCommit extends CatalogEnvironment {
    private static final long serialVersionUID = 1L;

    private final long base;

    private ExactCommit(CatalogEnvironment real, long base) {
        super(
                real.identifier(),
                real.uuid(),
                real.catalogLoader(),
                real.lockFactory(),
                real.lockContext(),
                real.catalogContext(),
                real.supportsVersionManagement(),
                real.partitionModification() != null);
        this.base = base;
    }

    /** The table, whose next commit lands right after snapshot {@code base} or fails. */
    static FileStoreTable after(long base, FileStoreTable table) {
        Map<String, String> options = new HashMap<>(table.schema().options());
        options.put(CoreOptions.COMMIT_MAX_RETRIES.key(), "0");
        options.put(CoreOptions.DYNAMIC_PARTITION_OVERWRITE.key(), "false");
        options.put(CoreOptions.SNAPSHOT_EXPIRE_EXECUTION_MODE.key(), "sync");
        return FileStoreTableFactory.create(
                table.fileIO(),
                table.location(),
                table.schema().copy(options),
                new ExactCommit(table.catalogEnvironment(), base));
    }

    @Override
    public SnapshotCommit snapshotCommit(SnapshotManager snapshots) {
        SnapshotCommit real = super.snapshotCommit(snapshots);
        return new SnapshotCommit() {
            private long last = base;

            @Override
            public boolean commit(
                    String baseUuid, Snapshot snapshot, String branch, List<PartitionStatistics> statistics)
                    throws Exception {
                // The step's compaction repeats its position, so it must not land behind a later one either.
                boolean landed = snapshot.id() == last + 1 && real.commit(baseUuid, snapshot, branch, statistics);
                last += landed ? 1 : 0;
                return landed;
            }

            @Override
            public void close() throws Exception {
                real.close();
            }
        };
    }
}
