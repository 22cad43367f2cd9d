package dev.lakeferry.sync;

import dev.lakeferry.common.Failures;
import dev.lakeferry.sink.engine.OpenTable;
import dev.lakeferry.source.model.TableLoader;
import dev.lakeferry.sync.internal.job.FailureClassifier;
import dev.lakeferry.sync.internal.job.SyncTopology;
import dev.lakeferry.sync.internal.table.SyncContext;
import dev.lakeferry.sync.internal.table.TargetState;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.runtime.client.JobCancellationException;
import org.apache.flink.streaming.api.environment.LocalStreamEnvironment;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.ShutdownHookUtil;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.apache.paimon.table.FileStoreTable;
import org.jspecify.annotations.Nullable;
import org.slf4j.helpers.NOPLogger;

/**
 * A sync that was submitted to Flink. A job in this process ends when this is closed, or with the process. A job on a
 * cluster runs on until its {@link #client} cancels it.
 */
@PublicEvolving
public final class SyncJob implements AutoCloseable {
    private static final long LOOK_MILLIS = 1_000;
    private static final long CANCEL_SECONDS = 10;
    private static final long SILENCE_SECONDS = 10;

    /**
     * One look at a running job.
     *
     * @param rows how many it has written since it last restarted; 0 while Flink cannot tell
     * @param status null if the tables could not be read
     * @param failure what the job is retrying, or null
     * @param notice something that it has just healed by itself, such as an expired snapshot, or null. On a cluster this is
     *     only in the job's log, as are the job's own failures
     */
    @PublicEvolving
    public record Progress(
            long rows,
            @Nullable SyncStatus status,
            @Nullable String failure,
            @Nullable String notice) {}

    private final SyncContext sync;
    private final JobClient client;
    private final CompletableFuture<JobExecutionResult> result;
    private final TableLoader source;
    private final Thread onExit = new Thread(this::cancel, "lakeferry-cancel");
    private final boolean embedded;
    private final boolean attached;
    // Clients of catalogs and stores retry in silence for minutes, so the tables are looked at on another thread.
    private final ExecutorService looker =
            Executors.newSingleThreadExecutor(new ExecutorThreadFactory("lakeferry-status"));
    private @Nullable Future<SyncStatus> looking;
    private @Nullable OpenTable target;

    SyncJob(SyncContext sync, StreamExecutionEnvironment env) throws Exception {
        this.sync = sync;
        this.client = env.executeAsync("lakeferry sync into " + sync.request().target());
        this.embedded = env instanceof LocalStreamEnvironment;
        this.attached = embedded || env.getConfiguration().get(DeploymentOptions.ATTACHED);
        this.result = client.getJobExecutionResult();
        this.source = sync.request().source().open();
        if (embedded) {
            Runtime.getRuntime().addShutdownHook(onExit);
        }
    }

    /** Waits for the job's end, and closes this. It throws a {@link CancellationException} if the job was cancelled. */
    public SyncResult await() throws InterruptedException {
        try {
            return ended(Long.MAX_VALUE).orElseThrow();
        } finally {
            close();
        }
    }

    /**
     * Waits as {@link #await} does, and reports the progress about once a second. It leaves this open.
     *
     * @return empty if {@code enough} held before the job ended
     */
    public Optional<SyncResult> watch(Predicate<Progress> enough) throws InterruptedException {
        Optional<SyncResult> end = ended(LOOK_MILLIS);
        for (; end.isEmpty(); end = ended(LOOK_MILLIS)) {
            if (enough.test(look())) {
                return end;
            }
        }
        String notice = FailureClassifier.takeNotice(sync).orElse(null);
        if (notice != null) {
            var unused = enough.test(new Progress(end.get().rows(), null, null, notice));
        }
        return end;
    }

    /** Flink's handle on the job. */
    public JobClient client() {
        return client;
    }

    /** Whether the job ends by itself. */
    public boolean isBounded() {
        return sync.request().once();
    }

    /** False if Flink's client was told to submit jobs and leave, as by {@code flink run --detached}. */
    public boolean isAttached() {
        return attached;
    }

    /** If this job's start made the target: its key, partitions and buckets, and what it lacks of the source. */
    public Optional<String> created() {
        return Optional.ofNullable(sync.created());
    }

    /** The Paimon tag that keeps what a resync replaces. */
    public Optional<String> resyncTag() {
        return Optional.ofNullable(sync.resyncTag());
    }

    @Override
    public void close() {
        looker.shutdownNow();
        if (embedded) {
            cancel();
            ShutdownHookUtil.removeShutdownHook(onExit, "sync", NOPLogger.NOP_LOGGER);
        }
        source.close();
        if (target != null) {
            target.close();
        }
    }

    /** The result is a claim about the target, so the target is judged once more. */
    private Optional<SyncResult> ended(long waitMillis) throws InterruptedException {
        try {
            Long rows = result.get(waitMillis, TimeUnit.MILLISECONDS).getAccumulatorResult(SyncTopology.ROWS);
            FileStoreTable table = target().table();
            TargetState state = TargetState.of(table);
            sync.checkTarget(state);
            return Optional.of(new SyncResult(
                    rows == null ? 0 : rows, state.sourceSnapshot(), StatusCheck.whyNotEqual(table, state)));
        } catch (TimeoutException running) {
            return Optional.empty();
        } catch (ExecutionException | IOException | RuntimeException e) {
            if (ExceptionUtils.findThrowable(e, JobCancellationException.class).isPresent()) {
                throw new CancellationException("The job was cancelled.");
            }
            throw new SyncException(sync.request().hideSecrets(e));
        }
    }

    private Progress look() throws InterruptedException {
        if (looking == null) {
            looking = looker.submit(() -> StatusCheck.of(sync.request(), source, target()));
        }
        SyncStatus status = null;
        String failure;
        try {
            status = looking.get(SILENCE_SECONDS, TimeUnit.SECONDS);
            looking = null;
            failure = FailureClassifier.lastFailure(sync).orElse(null);
        } catch (TimeoutException e) {
            failure = "the catalog or the store does not answer.";
        } catch (ExecutionException e) {
            looking = null;
            failure = Failures.line(sync.request().hideSecrets(e));
        }
        return new Progress(
                rows(), status, failure, FailureClassifier.takeNotice(sync).orElse(null));
    }

    private synchronized OpenTable target() throws IOException {
        if (target == null) {
            target = sync.request().target().load();
        }
        return target;
    }

    private long rows() throws InterruptedException {
        try {
            return (Long) client.getAccumulators()
                    .get(LOOK_MILLIS, TimeUnit.MILLISECONDS)
                    .getOrDefault(SyncTopology.ROWS, 0L);
        } catch (ExecutionException | TimeoutException | IllegalStateException startingOrEnding) {
            return 0;
        }
    }

    /** Lets the writers delete the files that they had not handed over. */
    private void cancel() {
        if (!result.isDone()) {
            client.cancel()
                    .thenCompose(ignored -> result)
                    .handle((ended, error) -> true)
                    .completeOnTimeout(false, CANCEL_SECONDS, TimeUnit.SECONDS)
                    .join();
        }
    }
}
