package dev.lakeferry.sink.internal.commit;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.sink.engine.Commits;
import dev.lakeferry.sink.engine.StockSinkHandover;
import dev.lakeferry.sink.internal.state.Committable;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.ExceptionUtils;
import org.apache.paimon.Snapshot;
import org.apache.paimon.manifest.ManifestCommittable;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.TableCommitImpl;
import org.apache.paimon.utils.SnapshotManager;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Brings a table up to a restored checkpoint, or refuses before it changes anything. It may crash and run again.
 * The sink's committer calls it, or its pre-commit operator where the committer has no state.
 *
 * <p>Only new files are committed. Pending compactions are dropped: one may rest on another that a crash left out, or
 * conflict with another job's, and the new writers redo what is owed.
 */
@Internal
@SuppressWarnings("try") // Paimon's close() declares Exception.
public final class CommitRecovery {
    private static final Logger LOG = LoggerFactory.getLogger(CommitRecovery.class);
    static final String START_AFRESH =
            "give the sink a new uid and allow non-restored state, which drops its pending files and may repeat rows";

    private final FileStoreTable table;
    private final SnapshotManager snapshots;
    private final String tableId;
    private final String commitUser;
    private final long restoredId;
    private final String startAfresh;

    /** For the run that commits as {@code commitUser} and began from checkpoint {@code restoredId}. */
    public CommitRecovery(FileStoreTable table, String tableId, String commitUser, long restoredId) {
        this(table, tableId, commitUser, restoredId, START_AFRESH);
    }

    private CommitRecovery(
            FileStoreTable table, String tableId, String commitUser, long restoredId, String startAfresh) {
        this.table = table;
        this.snapshots = table.snapshotManager();
        this.tableId = tableId;
        this.commitUser = commitUser;
        this.restoredId = restoredId;
        this.startAfresh = startAfresh;
    }

    /**
     * Takes the restored committables, oldest first. After the last it writes the mark that opens the {@link
     * RestoreGate}.
     *
     * @return false if the table had the files already
     */
    public boolean recover(Committable pending) throws Exception {
        List<Snapshot> history = verifiedHistory(pending);
        boolean missing = pending.hasNewFiles() && committedUpTo(history) < pending.checkpointId();
        if (missing) {
            recommit(
                    pending.origin().commitUser(),
                    new ManifestCommittable(
                            pending.checkpointId(),
                            pending.watermark(),
                            Commits.newFiles(pending.messages()),
                            CommitHistory.commitProperties(pending.origin().job())),
                    new CommitGuard(table, pending.origin().job(), pending.baseSnapshot(), List.of()));
        }
        if ((pending.last() || pending.checkpointId() == restoredId) && !isMarked(history)) {
            mark(pending.origin());
            // A job that is still running may have committed between the check and the mark.
            verifiedHistory(pending);
        }
        return missing;
    }

    /** Commits what another sink left, under that sink's user, and then recovers {@code closing}. */
    public void takeOver(StockSinkHandover handover, Committable closing) throws Exception {
        long committed = committedOf(handover);
        if (verifiedHistory(closing).isEmpty()) {
            commitRest(handover, committed);
        }
        recover(closing);
    }

    /** Only commits what another sink left. {@code startAfresh} tells the user what to do if that cannot be. */
    public static void flush(FileStoreTable table, StockSinkHandover handover, String startAfresh) throws Exception {
        var recovery = new CommitRecovery(table, "", handover.commitUser(), handover.checkpointId(), startAfresh);
        recovery.commitRest(handover, recovery.committedOf(handover));
    }

    private long committedOf(StockSinkHandover handover) {
        Snapshot theirs = CommitHistory.latestOf(snapshots, handover.commitUser());
        long committed = theirs == null ? Committable.NONE : theirs.commitIdentifier();
        if (handover.isOutrunBy(committed)) {
            throw olderThanTable(committed);
        }
        return committed;
    }

    private void commitRest(StockSinkHandover handover, long committed) throws Exception {
        if (committed == Committable.NONE && CommitHistory.expiredUpTo(snapshots) > 0) {
            throw expired();
        }
        for (ManifestCommittable pending : handover.pending()) {
            var files = Commits.newFiles(pending.fileCommittables());
            if (pending.identifier() > committed && !files.isEmpty()) {
                recommit(
                        handover.commitUser(),
                        new ManifestCommittable(pending.identifier(), pending.watermark(), files),
                        new CommitGuard(table, List.of()));
            }
        }
    }

    private List<Snapshot> verifiedHistory(Committable pending) {
        Committable.Origin origin = pending.origin();
        if (!origin.tableId().isEmpty() && !origin.tableId().equals(tableId)) {
            throw refusal("its state is from another table, or from one that was dropped and made again."
                    + " Point the sink at that table, or " + startAfresh);
        }
        List<Snapshot> history = CommitHistory.recent(snapshots, origin.job());
        long expiredUpTo = CommitHistory.expiredUpTo(snapshots);
        if (history.isEmpty() && expiredUpTo > pending.baseSnapshot()) {
            throw expired();
        }
        if (!history.isEmpty() && !leadsToRestoredCheckpoint(history.get(0), origin)) {
            throw refusal("another job from the same savepoint has written to the table, as commit user "
                    + history.get(0).commitUser() + ". Go on with that job, or restore its latest savepoint");
        }
        if (committedUpTo(history) > restoredId) {
            throw olderThanTable(committedUpTo(history));
        }
        if (committedUpTo(history) < pending.previous() && (!history.isEmpty() || expiredUpTo == 0)) {
            throw refusal("the table lacks the files of checkpoint " + pending.previous()
                    + ", so it was rolled back. Restore a savepoint from before that");
        }
        return history;
    }

    /** The snapshot is by the run that took the checkpoint, or marks an earlier restore of that same checkpoint. */
    private boolean leadsToRestoredCheckpoint(Snapshot newest, Committable.Origin origin) {
        return newest.commitUser().equals(origin.commitUser())
                || (origin.commitUser().equals(CommitHistory.restoredFrom(newest))
                        && newest.commitIdentifier() == restoredId);
    }

    private boolean isMarked(List<Snapshot> history) {
        return !history.isEmpty()
                && CommitHistory.restoredFrom(history.get(0)) != null
                && history.get(0).commitUser().equals(commitUser)
                && history.get(0).commitIdentifier() == restoredId;
    }

    private static long committedUpTo(List<Snapshot> history) {
        return history.stream().mapToLong(Snapshot::commitIdentifier).max().orElse(Committable.NONE);
    }

    /** This call also checks that the files still exist, and are not in the table yet. */
    private void recommit(String user, ManifestCommittable files, CommitGuard guard) throws Exception {
        try (TableCommitImpl commit = table.newCommit(user)) {
            guard.during(commit, () -> commit.filterAndCommitMultiple(List.of(files), true));
        } catch (RuntimeException e) {
            if (ExceptionUtils.findThrowableWithMessage(e, "need to be resubmitted have been deleted")
                    .isPresent()) {
                throw refusal("the pending files of checkpoint " + files.identifier()
                        + " are not in its folder: they were removed as orphans, or belong to another table."
                        + " Restore a later savepoint, or " + startAfresh);
            }
            throw e;
        }
        LOG.info(
                "Committed the pending files of checkpoint {} to {} as snapshot {}.",
                files.identifier(),
                table.name(),
                CommitHistory.latestIdOf(snapshots, user));
    }

    private void mark(Committable.Origin origin) throws Exception {
        try (TableCommitImpl commit = table.newCommit(commitUser).ignoreEmptyCommit(false)) {
            commit.commit(new ManifestCommittable(
                    restoredId, null, List.of(), CommitHistory.markProperties(origin.job(), origin.commitUser())));
        }
        LOG.info(
                "Restored checkpoint {} into {}, which snapshot {} marks. The job goes on as commit user {}.",
                restoredId,
                table.name(),
                CommitHistory.latestIdOf(snapshots, commitUser),
                commitUser);
    }

    private Refusal olderThanTable(long committed) {
        return refusal("it is older than the table, which has this job's rows up to "
                + (committed == Long.MAX_VALUE ? "the end of its input" : "checkpoint " + committed)
                + ". Restore the latest checkpoint or savepoint, or roll the table back first");
    }

    private Refusal expired() {
        return refusal("the snapshots that would show what this job committed have expired."
                + " Raise snapshot.time-retained to outlast a stop. To go on now, " + startAfresh);
    }

    private Refusal refusal(String reason) {
        return new Refusal("Cannot restore checkpoint %s into %s: %s.".formatted(restoredId, table.name(), reason));
    }
}
