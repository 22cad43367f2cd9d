package dev.lakeferry.sync.internal.plan;

import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.jspecify.annotations.Nullable;

/** What the tables of a job share while they plan, from one start of its tasks to the next. */
final class PlanningPool {
    private static final int THREADS = 4;

    final JobTables job;
    final int channels;
    final SplitQueue splits;
    final StepSlots slots = new StepSlots();
    private final ScheduledThreadPoolExecutor threads;
    private final AtomicInteger stepIds = new AtomicInteger();
    private final AtomicReference<@Nullable Throwable> fatal = new AtomicReference<>();
    private volatile int tables = 1;

    PlanningPool(JobTables job, int channels) {
        this.job = job;
        this.channels = channels;
        this.splits = new SplitQueue(channels);
        this.threads =
                new ScheduledThreadPoolExecutor(shared() ? THREADS : 1, new ExecutorThreadFactory("lakeferry-planner"));
        threads.setRemoveOnCancelPolicy(true);
        threads.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
        // Now, so that they take the job's class loader from this thread.
        threads.prestartAllCoreThreads();
    }

    boolean shared() {
        return job instanceof JobTables.Many;
    }

    /** Whatever the action throws fails the job. */
    SerialTask task(Runnable action) {
        return new SerialTask(threads, () -> {
            try {
                action.run();
            } catch (RuntimeException | Error e) {
                fatal.compareAndSet(null, e);
                splits.interrupt();
            }
        });
    }

    /** Throws what has failed the job, if anything has. */
    void check() {
        Throwable failure = fatal.get();
        if (failure != null) {
            ExceptionUtils.rethrow(failure);
        }
    }

    int nextStepId() {
        return stepIds.incrementAndGet();
    }

    int tables() {
        return tables;
    }

    void setTables(int count) {
        tables = count;
    }

    /** Tasks that were woken still run. */
    void close() {
        threads.shutdown();
    }
}
