package dev.lakeferry.sink.engine;

import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.append.AppendCompactCoordinator;
import org.apache.paimon.append.AppendCompactTask;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.metrics.MetricGroupImpl;
import org.apache.paimon.metrics.MetricRegistry;
import org.apache.paimon.operation.BaseAppendFileStoreWrite;
import org.apache.paimon.operation.metrics.CompactTimer;
import org.apache.paimon.operation.metrics.CompactionMetrics;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Merges the committed small files of a bucket-less append table, whose writers never compact. Run one for a table.
 *
 * <p>The work is done on threads of its own, always under the table's latest schema. No result is needed for
 * correctness and none depends on another, so one that conflicts with another commit may be dropped.
 */
@Internal
public final class SmallFileCompactor implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(SmallFileCompactor.class);

    private final TableAccess access;
    private final FileStoreTable table;
    private final ExecutorService thread =
            Executors.newSingleThreadExecutor(new ExecutorThreadFactory("lakeferry-small-files"));
    private final ExecutorService workers;
    private final CompactionMetrics.Reporter reporter;
    private final Queue<CommitMessage> finished = new ConcurrentLinkedQueue<>();
    private final AtomicLong backlog = new AtomicLong();
    private Future<?> round = CompletableFuture.completedFuture(null);

    // Used on the planning thread only.
    private @Nullable AppendCompactCoordinator planner;
    private long plannedSnapshot;

    public SmallFileCompactor(TableAccess access, FileStoreTable table) {
        this(access, table, 1, MetricGroupImpl::new);
    }

    /** Merges as many groups of files at a time as it has {@code threads}. */
    public SmallFileCompactor(TableAccess access, FileStoreTable table, int threads, MetricRegistry registry) {
        this.workers = Executors.newFixedThreadPool(threads, new ExecutorThreadFactory("lakeferry-small-files-worker"));
        this.reporter = new CompactionMetrics(registry, table.name()).createReporter(BinaryRow.EMPTY_ROW, 0);
        this.access = access;
        this.table = table;
    }

    /** Incremental clustering and data evolution each have a compaction job of their own, whose work this one would undo. */
    public static boolean isNeeded(FileStoreTable table) {
        CoreOptions options = table.coreOptions();
        return table.bucketMode() == BucketMode.BUCKET_UNAWARE
                && !options.writeOnly()
                && !options.clusteringIncrementalEnabled()
                && !options.dataEvolutionEnabled();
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
        workers.shutdownNow();
    }

    private void compact() {
        try {
            List<AppendCompactTask> tasks = plan();
            backlog.set(tasks.stream()
                    .mapToLong(task -> task.compactBefore().size())
                    .sum());
            List<Callable<Boolean>> merges = new ArrayList<>();
            for (AppendCompactTask task : tasks) {
                reporter.increaseCompactionsQueuedCount();
                reporter.increaseCompactionsTotalCount();
                merges.add(() -> finished.add(measure(task)));
            }
            for (Future<Boolean> merge : workers.invokeAll(merges)) {
                merge.get();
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

    private CommitMessage measure(AppendCompactTask task) throws Exception {
        long start = System.nanoTime();
        CompactTimer busy = reporter.getCompactTimer();
        busy.start();
        try {
            CommitMessage merged = merge(task);
            reporter.reportCompactionTime(TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start));
            reporter.increaseCompactionsCompletedCount();
            return merged;
        } finally {
            busy.finish();
            reporter.decreaseCompactionsQueuedCount();
            backlog.addAndGet(-task.compactBefore().size());
        }
    }

    private CommitMessage merge(AppendCompactTask task) throws Exception {
        FileStoreTable current = table.copyWithLatestSchema();
        var write = (BaseAppendFileStoreWrite) current.store().newWrite("small-files");
        try {
            FastPaths.fit(write, current.coreOptions());
            RowTracking.keepInCompaction(current, write);
            return task.doCompact(current, write);
        } finally {
            write.close();
        }
    }
}
