package dev.lakeferry.sink.internal.paimon;

import java.io.FileNotFoundException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.Snapshot;
import org.apache.paimon.utils.SnapshotManager;
import org.jspecify.annotations.Nullable;

/** Follows a table's snapshots, so that a writer or a bucket assigner can tell whether another job has committed. */
@Internal
public final class SnapshotWatch {

    /**
     * What has happened since the last look.
     *
     * @param snapshots oldest first
     * @param complete false if the table was rolled back, or some snapshots have expired unseen
     */
    @Internal
    public record Changes(List<Snapshot> snapshots, boolean complete) {}

    private final SnapshotManager snapshots;
    private @Nullable Snapshot seen;

    public SnapshotWatch(SnapshotManager snapshots) {
        this.snapshots = snapshots;
        this.seen = snapshots.latestSnapshotFromFileSystem();
    }

    /** The latest snapshot at the last look. */
    @Nullable
    public Snapshot seen() {
        return seen;
    }

    /** 0 for a table with no snapshot. */
    public long seenId() {
        return seen == null ? 0 : seen.id();
    }

    public Changes look() {
        Snapshot before = seen;
        long beforeId = seenId();
        // As Paimon's own writers do, this spares a catalog one call from every task.
        seen = snapshots.latestSnapshotFromFileSystem();
        List<Snapshot> found = new ArrayList<>();
        Snapshot next = seen;
        for (; next != null && next.id() > beforeId; next = find(snapshots, next.id() - 1)) {
            found.add(next);
        }
        Collections.reverse(found);
        // A rollback frees ids for other snapshots, so the id alone does not tell.
        return new Changes(found, Objects.equals(next, before) && found.size() == seenId() - beforeId);
    }

    /** Null if there is no such snapshot, or no longer. */
    static @Nullable Snapshot find(SnapshotManager snapshots, long id) {
        try {
            return id < Snapshot.FIRST_SNAPSHOT_ID ? null : snapshots.tryGetSnapshot(id);
        } catch (FileNotFoundException e) {
            return null;
        }
    }
}
