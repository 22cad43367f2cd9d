package dev.lakeferry.sink.internal.after;

import dev.lakeferry.sink.engine.Commits;
import dev.lakeferry.sink.engine.StockOptions;
import dev.lakeferry.sink.internal.commit.CommitHistory;
import dev.lakeferry.sink.internal.state.Chore;
import dev.lakeferry.sink.internal.state.Committable;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.apache.flink.util.IOUtils;
import org.apache.paimon.Snapshot;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.TagCallback;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tags the table as each savepoint leaves it, as {@code savepoint-<id>}.
 *
 * <p>An operator learns that a checkpoint is a savepoint only after the barrier has left, too late for that checkpoint's
 * committable. So the chore goes with the next, which is also when Flink commits the savepoint's files. A stop has no next
 * one, and there the pre-commit operator waits for the commit and makes the tag itself.
 */
final class TagSavepoints implements Action {
    private static final Logger LOG = LoggerFactory.getLogger(TagSavepoints.class);
    private static final Duration WAIT_FOR_ROWS = Duration.ofMinutes(5);
    /** A compaction may be left out, so it is not waited for as long. */
    private static final Duration WAIT_FOR_COMPACTION = Duration.ofSeconds(10);

    private static final long POLL_MILLIS = 20;

    private final FileStoreTable table;
    private final Set<Chore> owed = new LinkedHashSet<>();
    /** The last checkpoint that had compactions. */
    private long compacted = Committable.NONE;

    TagSavepoints(FileStoreTable table) {
        this.table = table;
    }

    static boolean isOn(FileStoreTable table) {
        return table.coreOptions().toConfiguration().get(StockOptions.TAG_SAVEPOINTS);
    }

    void taken(long savepoint) {
        owed.add(chore(savepoint));
    }

    void aborted(long checkpoint) {
        owed.remove(chore(checkpoint));
    }

    /** The job stops at this savepoint, and its committer is committing {@code last}. */
    void stopped(long savepoint, Committable last) throws Exception {
        String job = last.origin().job();
        long rows = last.hasNewFiles() ? last.checkpointId() : last.previous();
        boolean committed = await(WAIT_FOR_ROWS, () -> {
            Snapshot newest = CommitHistory.asOf(table.snapshotManager(), job, savepoint);
            // An idle job's snapshots may all have expired.
            return newest == null
                    ? rows == Committable.NONE
                            || (!last.hasNewFiles() && CommitHistory.expiredUpTo(table.snapshotManager()) > 0)
                    : newest.commitIdentifier() >= rows;
        });
        if (!committed) {
            LOG.warn(
                    "Cannot tag savepoint {} of {} yet: it is not committed. A restore will tag it.",
                    savepoint,
                    table.name());
            return;
        }
        if (compacted != Committable.NONE && compacted >= rows) {
            await(WAIT_FOR_COMPACTION, () -> {
                Snapshot newest = CommitHistory.asOf(table.snapshotManager(), job, savepoint);
                return newest != null
                        && newest.commitIdentifier() == compacted
                        && newest.commitKind() == Snapshot.CommitKind.COMPACT;
            });
        }
        for (Chore chore : due(last, 0)) {
            run(chore, job);
        }
    }

    @Override
    public void resume(Chore chore, long now) {
        owed.add(chore);
    }

    @Override
    public List<Chore> due(Committable commit, long now) {
        if (!commit.compactions().isEmpty()) {
            compacted = commit.checkpointId();
        }
        List<Chore> due = owed();
        owed.clear();
        return due;
    }

    @Override
    public List<Chore> owed() {
        return List.copyOf(owed);
    }

    @Override
    public void run(Chore chore, String job) {
        String name = "savepoint-" + chore.subject();
        Snapshot snapshot = CommitHistory.asOf(table.snapshotManager(), job, Long.parseLong(chore.subject()));
        if (snapshot == null) {
            LOG.warn(
                    "Cannot make tag {} of {}: the table has no snapshot of this job from that time.",
                    name,
                    table.name());
        } else if (!table.tagManager().tagExists(name)) {
            List<TagCallback> callbacks = table.store().createTagCallbacks(table);
            try {
                table.tagManager()
                        .createTag(snapshot, name, table.coreOptions().tagDefaultTimeRetained(), callbacks, true);
            } finally {
                callbacks.forEach(IOUtils::closeQuietly);
            }
            LOG.info("Tagged snapshot {} of {} as {}.", snapshot.id(), table.name(), name);
            if (table.coreOptions().batchScanSkipLevel0() && Commits.hasUncompactedFiles(table, snapshot)) {
                LOG.warn(
                        "Tag {} of {} lacks the savepoint's newest rows, which show only after a compaction.",
                        name,
                        table.name());
            }
        }
    }

    private static Chore chore(long savepoint) {
        return new Chore(Chore.Kind.TAG_SAVEPOINT, Long.toString(savepoint), 0);
    }

    private static boolean await(Duration limit, BooleanSupplier condition) throws InterruptedException {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - start > limit.toNanos()) {
                return false;
            }
            TimeUnit.MILLISECONDS.sleep(POLL_MILLIS);
        }
        return true;
    }
}
