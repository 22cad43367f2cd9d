package dev.lakeferry.sink.internal.commit;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.Snapshot;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.utils.SnapshotManager;
import org.jspecify.annotations.Nullable;

/**
 * Holds a restored job's rows back until the table has the restored checkpoint. The sink's first operator that reads
 * the table waits here. A writer that opened sooner would reuse the sequence numbers of the files still on their way,
 * and an older value could win.
 */
@Internal
public final class RestoreGate {
    private static final long POLL_MILLIS = 50;

    private final FileStoreTable table;
    private final String commitUser;
    private long seen;

    /** This run's snapshots all come after {@code startSnapshot}. */
    public RestoreGate(FileStoreTable table, String commitUser, long startSnapshot) {
        this.table = table;
        this.commitUser = commitUser;
        this.seen = startSnapshot;
    }

    /** Blocks until this run's committer has marked the restore of the checkpoint. */
    public void await(long checkpointId, Duration timeout) throws IOException, InterruptedException {
        long start = System.nanoTime();
        for (Snapshot mark = newMark(); mark == null || mark.commitIdentifier() != checkpointId; mark = newMark()) {
            if (System.nanoTime() - start > timeout.toNanos()) {
                throw new IOException(
                        "Cannot write to %s: its committer has not restored checkpoint %s within %s seconds. See the committer's log, and restore all of the sink's state or none."
                                .formatted(table.name(), checkpointId, timeout.toSeconds()));
            }
            TimeUnit.MILLISECONDS.sleep(POLL_MILLIS);
        }
    }

    /** Whether this run began with a restore. For callers behind the gate. */
    public boolean wasRestored() {
        return newMark() != null;
    }

    private @Nullable Snapshot newMark() {
        SnapshotManager snapshots = table.snapshotManager();
        long after = seen;
        seen = CommitHistory.latestId(snapshots);
        return CommitHistory.newest(
                snapshots,
                after,
                seen,
                snapshot -> snapshot.commitUser().equals(commitUser) && CommitHistory.restoredFrom(snapshot) != null);
    }
}
