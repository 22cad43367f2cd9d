package dev.lakeferry.sink.internal.commit;

import dev.lakeferry.sink.engine.Commits;
import java.io.FileNotFoundException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.Snapshot;
import org.apache.paimon.utils.SnapshotManager;
import org.jspecify.annotations.Nullable;

/**
 * Reads what a job has left in a table's snapshots, for the committer and for a restore.
 *
 * <p>Each of its snapshots names the job. A restore also leaves a
 * <i>mark</i>: an empty snapshot, under the new run's user and the restored checkpoint's id, which says that the table
 * holds that checkpoint whole and that this run now owns the job.
 */
@Internal
public final class CommitHistory {
    private static final String JOB = "lakeferry.sink.job";
    private static final String RESTORED_FROM = "lakeferry.sink.restored-from";

    private CommitHistory() {}

    static Map<String, String> commitProperties(String job) {
        return new HashMap<>(Map.of(JOB, job));
    }

    static Map<String, String> markProperties(String job, String restoredUser) {
        return new HashMap<>(Map.of(JOB, job, RESTORED_FROM, restoredUser));
    }

    static boolean isOf(Snapshot snapshot, String job) {
        return job.equals(property(snapshot, JOB));
    }

    /** For a mark, the user of the run that took the restored checkpoint; for any other snapshot, null. */
    static @Nullable String restoredFrom(Snapshot snapshot) {
        return property(snapshot, RESTORED_FROM);
    }

    /** The job's snapshots that still exist, newest first, as far as the first that is not a mark. */
    static List<Snapshot> recent(SnapshotManager snapshots, String job) {
        List<Snapshot> history = new ArrayList<>();
        newest(snapshots, 0, latestId(snapshots), snapshot -> {
            if (!isOf(snapshot, job)) {
                return false;
            }
            history.add(snapshot);
            return restoredFrom(snapshot) == null;
        });
        return history;
    }

    /** The job's newest snapshot that has nothing from after the checkpoint, or null. */
    public static @Nullable Snapshot asOf(SnapshotManager snapshots, String job, long checkpointId) {
        return newest(
                snapshots,
                0,
                latestId(snapshots),
                snapshot -> isOf(snapshot, job) && snapshot.commitIdentifier() <= checkpointId);
    }

    /** The newest match with an id above {@code after} and up to {@code upTo}. Expiry takes the oldest first. */
    static @Nullable Snapshot newest(SnapshotManager snapshots, long after, long upTo, Predicate<Snapshot> match) {
        for (long id = upTo; id > after; id--) {
            try {
                Snapshot snapshot = snapshots.tryGetSnapshot(id);
                if (match.test(snapshot)) {
                    return snapshot;
                }
            } catch (FileNotFoundException e) {
                if (id <= expiredUpTo(snapshots)) {
                    return null;
                }
                throw new UncheckedIOException(
                        "snapshot %s is missing though it has not expired, so what was committed cannot be told."
                                .formatted(id),
                        e);
            }
        }
        return null;
    }

    /** 0 for a table with no snapshot. */
    static long latestId(SnapshotManager snapshots) {
        Long id = snapshots.latestSnapshotId();
        return id == null ? 0 : id;
    }

    /** The newest snapshot of a commit user, or null. */
    static @Nullable Snapshot latestOf(SnapshotManager snapshots, String user) {
        return newest(
                snapshots,
                0,
                latestId(snapshots),
                snapshot -> snapshot.commitUser().equals(user));
    }

    /** The id of that snapshot, or 0. */
    static long latestIdOf(SnapshotManager snapshots, String user) {
        Snapshot snapshot = latestOf(snapshots, user);
        return snapshot == null ? 0 : snapshot.id();
    }

    /** The newest snapshot that has expired, or 0. */
    public static long expiredUpTo(SnapshotManager snapshots) {
        Long earliest = snapshots.earliestSnapshotId();
        return earliest == null ? 0 : earliest - 1;
    }

    private static @Nullable String property(Snapshot snapshot, String key) {
        return Commits.ownProperties(snapshot).get(key);
    }
}
