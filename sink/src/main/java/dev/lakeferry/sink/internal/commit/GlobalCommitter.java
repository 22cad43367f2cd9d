package dev.lakeferry.sink.internal.commit;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.sink.engine.Commits;
import dev.lakeferry.sink.engine.TableAccess;
import dev.lakeferry.sink.internal.paimon.Bucket;
import dev.lakeferry.sink.internal.state.Committable;
import dev.lakeferry.sink.internal.state.WriteResult;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.ExceptionUtils;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.CoreOptions.TagCreationMode;
import org.apache.paimon.Snapshot;
import org.apache.paimon.manifest.ManifestCommittable;
import org.apache.paimon.metrics.MetricRegistry;
import org.apache.paimon.operation.PartitionExpire;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.TableCommitImpl;
import org.apache.paimon.utils.IOUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Turns each of a run's committables into one Paimon commit, in order, for the sink's {@code PaimonCommitter}. A run is
 * one submission of the job. Before every attempt it reads from the table how far the run has got, so an attempt whose
 * outcome is unknown is never applied twice.
 */
@Internal
@SuppressWarnings("try") // Paimon's close() declares Exception.
public final class GlobalCommitter implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(GlobalCommitter.class);
    private static final int ATTEMPTS = 3;

    private final TableAccess access;
    private final FileStoreTable table;
    private final String commitUser;
    private final @Nullable Map<String, String> overwrite;
    private final LastCompaction lastCompaction;
    private final MetricRegistry metrics;

    /** Buckets whose compaction may have been left out. Their writers do it again, unless the input ends first. */
    private final Set<Bucket> leftOut = new HashSet<>();

    private TableCommitImpl commit;
    private long checkedUpTo;
    private @Nullable Snapshot newest;
    private @Nullable Long watermark;

    /**
     * Commits as {@code commitUser}, whose snapshots all come after {@code startSnapshot}.
     *
     * @param overwrite the partitions that the commit replaces, in Paimon's terms, or null to add to the table
     */
    public GlobalCommitter(
            TableAccess access,
            FileStoreTable table,
            String commitUser,
            long startSnapshot,
            @Nullable Map<String, String> overwrite,
            MetricRegistry metrics) {
        this.metrics = metrics;
        this.access = access;
        this.table = table;
        this.commitUser = commitUser;
        this.overwrite = overwrite;
        this.lastCompaction = new LastCompaction(access, table, commitUser);
        this.checkedUpTo = startSnapshot;
        this.commit = newCommit();
    }

    /** Returns false if the table had it already. */
    public boolean commit(Committable committable) throws Exception {
        boolean forced = needsSnapshot(committable);
        if (committable.messages().isEmpty() && !forced && !committable.last()) {
            return true;
        }
        boolean fresh = landed(committable) == null;
        List<WriteResult> compactions = committable.compactions();
        if (!fresh) {
            // An earlier attempt of this task may have left some out.
            noteLeftOut(compactions);
        }
        for (int attempt = 1; !tryCommit(committable, forced, compactions, attempt); attempt++) {
            // Paimon's commit keeps a failure of its background work, such as expiry, and throws it again for ever.
            IOUtils.closeQuietly(commit);
            commit = newCommit();
        }
        // Notes the new snapshot, so that a rollback of it is found out.
        Snapshot snapshot = landed(committable);
        if (snapshot != null && (!committable.messages().isEmpty() || overwrite != null)) {
            LOG.info(
                    "{} checkpoint {} to {} as snapshot {}: {} new data files of {} bytes.",
                    fresh ? "Committed" : "Had already committed",
                    committable.checkpointId(),
                    access,
                    snapshot.id(),
                    Commits.dataFiles(committable.messages()).count(),
                    Commits.bytes(committable.messages()));
        }
        watermark = committable.watermark();
        if (committable.last()) {
            lastCompaction.redo(leftOut);
            endInput();
        }
        return fresh;
    }

    @Override
    public void close() {
        IOUtils.closeQuietly(commit);
    }

    private TableCommitImpl newCommit() {
        TableCommitImpl opened = table.newCommit(commitUser);
        opened.withMetricRegistry(metrics);
        return opened;
    }

    private boolean tryCommit(Committable committable, boolean forced, List<WriteResult> compactions, int attempt)
            throws Exception {
        var guard = new CommitGuard(table, committable.origin().job(), committable.baseSnapshot(), compactions);
        try {
            publish(committable, forced, compactions, guard);
            return true;
        } catch (Refusal e) {
            throw e;
        } catch (RuntimeException e) {
            Snapshot landed = landed(committable);
            if (landed == null ? !committable.hasNewFiles() : landed.commitKind() != Snapshot.CommitKind.COMPACT) {
                List<WriteResult> admitted = guard.admitted();
                if (admitted.size() < compactions.size()) {
                    LOG.warn(
                            "Left out a compaction of {} from checkpoint {}: another job has changed its buckets. Trying again without it.",
                            access,
                            committable.checkpointId());
                    noteLeftOut(compactions);
                    return tryCommit(committable, forced, admitted, attempt);
                }
                if (ExceptionUtils.findThrowableWithMessage(e, "conflicts detected")
                        .isPresent()) {
                    giveUpCompaction(committable, e);
                    noteLeftOut(compactions);
                    return true;
                }
            }
            if (attempt == ATTEMPTS) {
                throw e;
            }
            LOG.warn(
                    "The commit of checkpoint {} to {} failed at attempt {} of {}. Trying again.",
                    committable.checkpointId(),
                    access,
                    attempt,
                    ATTEMPTS,
                    access.failure("commit to", e));
            return false;
        }
    }

    private void noteLeftOut(List<WriteResult> compactions) {
        compactions.forEach(compaction -> leftOut.add(Bucket.of(compaction.message())));
    }

    private void publish(Committable committable, boolean forced, List<WriteResult> compactions, CommitGuard guard)
            throws Exception {
        // The last compaction is a full one, which readers know by its identifier. A restore goes by identifiers too,
        // so only an overwrite, which is never restored, may take another than its checkpoint's.
        long id = committable.checkpointId();
        long full = committable.last() ? Commits.nextFullIdentifier(table.coreOptions(), id) : id;
        boolean compactionApart = full != id && overwrite == null;

        Snapshot landed = landed(committable);
        List<CommitMessage> messages = new ArrayList<>();
        if (landed == null) {
            messages.addAll(Commits.newFiles(committable.messages()));
        }
        if (!compactionApart) {
            messages.addAll(WriteResult.messages(compactions));
        }
        if (landed == null || landed.commitKind() != Snapshot.CommitKind.COMPACT) {
            var manifest = new ManifestCommittable(
                    compactionApart ? id : full,
                    committable.watermark(),
                    messages,
                    CommitHistory.commitProperties(committable.origin().job()));
            commit.withOverwrite(landed == null ? overwrite : null).ignoreEmptyCommit(landed != null || !forced);
            if (table.bucketMode() == BucketMode.POSTPONE_MODE) {
                // Another job may have given a partition another number of buckets.
                commit.appendCommitCheckConflict(messages.stream().anyMatch(message -> message.bucket() >= 0));
            }
            guard.during(commit, () -> commit.commit(manifest));
        }
        if (compactionApart) {
            lastCompaction.commit(compactions);
        }
    }

    /** Bucket writers cannot foresee such a conflict, and would go on as if their compaction had landed. */
    private void giveUpCompaction(Committable committable, RuntimeException conflict) throws IOException {
        if (table.bucketMode() != BucketMode.BUCKET_UNAWARE && !committable.last()) {
            throw new IOException(
                    "another job has compacted the same files. The rows are committed, and a restart goes on from them. Set write-only=true on this sink to leave compaction to that job.",
                    conflict);
        }
        LOG.info(
                "Left out a compaction of {} from checkpoint {}: another job has replaced its files.",
                access,
                committable.checkpointId());
    }

    /** The latest of this committable's snapshots, or null. Refuses to go on once another run owns the job. */
    private @Nullable Snapshot landed(Committable committable) {
        long latest = CommitHistory.latestId(table.snapshotManager());
        String job = committable.origin().job();
        Snapshot found = CommitHistory.newest(
                table.snapshotManager(), checkedUpTo, latest, snapshot -> CommitHistory.isOf(snapshot, job));
        Snapshot own = found == null ? newest : found;
        if (own != null && !own.commitUser().equals(commitUser)) {
            throw new Refusal(
                    "Cannot commit to %s: another job from the same savepoint has taken over, as commit user %s. Go on with that job."
                            .formatted(table.name(), own.commitUser()));
        }
        if (own != null && wasRolledBack(own, latest)) {
            throw new Refusal(
                    "Cannot commit to %s: it was rolled back past this job's snapshot %s. Restore a savepoint from before that."
                            .formatted(table.name(), own.id()));
        }
        checkedUpTo = latest;
        newest = own;
        return own != null && own.commitIdentifier() >= committable.checkpointId() ? own : null;
    }

    /** Other jobs may since have used its id again. */
    private boolean wasRolledBack(Snapshot own, long latest) {
        return latest < own.id()
                || CommitHistory.newest(table.snapshotManager(), own.id() - 1, own.id(), now -> !now.equals(own))
                        != null;
    }

    /** An empty commit is skipped, unless it overwrites, or tags or the table's options depend on it. */
    private boolean needsSnapshot(Committable committable) {
        CoreOptions options = table.coreOptions();
        Long next = committable.watermark();
        return overwrite != null
                || commit.forceCreatingSnapshot()
                || !options.toConfiguration()
                        .getOptional(CoreOptions.SNAPSHOT_IGNORE_EMPTY_COMMIT)
                        .orElse(true)
                || (options.tagCreationMode() == TagCreationMode.WATERMARK && next != null && !next.equals(watermark));
    }

    private void endInput() {
        CoreOptions options = table.coreOptions();
        if (options.endInputCheckPartitionExpire() && !options.writeOnly()) {
            // Paimon knows the end of input by this identifier, which must not stand under the run's own user.
            PartitionExpire partitions = table.store().newPartitionExpire(commitUser + "-expire", table);
            if (partitions != null) {
                partitions.expire(Long.MAX_VALUE);
            }
        }
        Commits.tagEndOfInput(table);
    }
}
