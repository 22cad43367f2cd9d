package dev.lakeferry.sink.engine;

import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.apache.paimon.append.AppendCompactCoordinator;
import org.apache.paimon.append.AppendCompactTask;
import org.apache.paimon.operation.BaseAppendFileStoreWrite;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Merges the committed small files of a bucket-less append table, whose writers never compact. Run one for a table.
 *
 * <p>The work is done on a thread of its own, always under the table's latest schema. No result is needed for
 * correctness and none depends on another, so one that conflicts with another commit may be dropped.
 */
@Internal
public final class SmallFileCompactor implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(SmallFileCompactor.class);

    private final TableAccess access;
    private final FileStoreTable table;
    private final ExecutorService thread =
            Executors.newSingleThreadExecutor(new ExecutorThreadFactory("lakeferry-small-files"));
    private final Queue<CommitMessage> finished = new ConcurrentLinkedQueue<>();
    private final AtomicLong backlog = new AtomicLong();
    private Future<?> round = CompletableFuture.completedFuture(null);

    // Used on the compaction thread only.
    private @Nullable AppendCompactCoordinator planner;
    private long plannedSnapshot;

    public SmallFileCompactor(TableAccess access, FileStoreTable table) {
        this.access = access;
        this.table = table;
    }

    public static boolean isNeeded(FileStoreTable table) {
        return table.bucketMode() == BucketMode.BUCKET_UNAWARE
                && !table.coreOptions().writeOnly();
    }

    /** Hands over the finished compactions for the next commit, and looks for more work. It never blocks. */
    public List<CommitMessage> poll() {
        List<CommitMessage> messages = new ArrayList<>();
        for (CommitMessage next = finished.poll(); next != null; next = finished.poll()) {
            messages.add(next);
        }
        if (round.isDone()) {
            round = thread.submit(this::compact);
        }
        return messages;
    }

    /** Does one round and waits for it, for a job that is about to end. Call it in place of {@link #poll}. */
    public List<CommitMessage> finish() throws InterruptedException, ExecutionException {
        thread.submit(this::compact).get();
        List<CommitMessage> messages = List.copyOf(finished);
        finished.clear();
        return messages;
    }

    /** The files that are chosen for merging and not yet merged. Any thread may ask. */
    public long backlog() {
        return backlog.get();
    }

    @Override
    public void close() {
        thread.shutdownNow();
    }

    private void compact() {
        try {
            List<AppendCompactTask> tasks = plan();
            backlog.set(tasks.stream()
                    .mapToLong(task -> task.compactBefore().size())
                    .sum());
            for (AppendCompactTask task : tasks) {
                finished.add(merge(task));
                backlog.addAndGet(-task.compactBefore().size());
            }
        } catch (Exception e) {
            // Another job may have replaced the files. The next round plans from the table as it is then.
            planner = null;
            if (!thread.isShutdown()) {
                LOG.warn(
                        "Cannot merge small files of {}. Trying again at the next commit.",
                        table.name(),
                        access.failure("compact", e));
            }
        }
    }

    /** The planner follows the table snapshot by snapshot, and would wait for ever for one that has expired. */
    private List<AppendCompactTask> plan() {
        Long latest = table.snapshotManager().latestSnapshotId();
        if (latest == null) {
            return List.of();
        }
        if (planner == null
                || (latest > plannedSnapshot && !table.snapshotManager().snapshotExists(plannedSnapshot + 1))) {
            planner = new AppendCompactCoordinator(table, true);
        }
        plannedSnapshot = latest;
        return planner.run();
    }

    private CommitMessage merge(AppendCompactTask task) throws Exception {
        FileStoreTable current = table.copyWithLatestSchema();
        var write = (BaseAppendFileStoreWrite) current.store().newWrite("small-files");
        try {
            FastPaths.fit(write, current.coreOptions());
            return task.doCompact(current, write);
        } finally {
            write.close();
        }
    }
}
