package dev.lakeferry.sync;

import dev.lakeferry.sync.internal.job.JobCounters;
import dev.lakeferry.sync.internal.job.SyncTopology;
import dev.lakeferry.sync.internal.plan.CaughtUp;
import dev.lakeferry.sync.internal.plan.FailureClassifier;
import dev.lakeferry.sync.internal.plan.JobTables;
import dev.lakeferry.sync.internal.step.TableProgress;
import dev.lakeferry.sync.internal.table.SyncContext;
import dev.lakeferry.sync.internal.table.TableDiscovery;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.runtime.client.JobCancellationException;
import org.apache.flink.streaming.api.environment.LocalStreamEnvironment;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.ShutdownHookUtil;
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

    /**
     * One look at a running job.
     *
     * @param rows how many it has written since it last restarted; 0 while Flink cannot tell
     * @param status null if the tables could not be read, and in a job of many. A quiet target on an object store is looked at once
     *     a minute
     * @param failure what the job is retrying, or null
     * @param notice something that it has just healed by itself, such as an expired snapshot, or null. On a cluster this is
     *     only in the job's log, as are the job's own failures
     * @param tables by name; empty while Flink cannot tell
     */
    @PublicEvolving
    public record Progress(
            long rows,
            @Nullable SyncStatus status,
            @Nullable String failure,
            @Nullable String notice,
            List<TableReport> tables) {}

    private final JobTables tables;
    private final @Nullable TableWatch one;
    private final JobClient client;
    private final CompletableFuture<JobExecutionResult> result;

    private final Thread onExit = new Thread(this::cancel, "lakeferry-cancel");
    private final boolean embedded;
    private final boolean attached;

    /** Submits a job that syncs one table. */
    static SyncJob ofTable(SyncContext sync, StreamExecutionEnvironment env) throws Exception {
        var table = new JobTables.One(sync);
        TableProgress idle = maySkip(table, env) ? CaughtUp.check(sync, env.getParallelism()) : null;
        if (idle != null) {
            return new SyncJob(table, env, SkippedJob.of(List.of(idle)));
        }
        SyncTopology.build(env, sync);
        return new SyncJob(
                table,
                env,
                env.executeAsync("lakeferry sync into " + sync.request().target()));
    }

    /** Submits a job that syncs all the tables that are listed. */
    static SyncJob ofTables(
            TableDiscovery discovery,
            boolean once,
            Duration interval,
            Configuration flink,
            @Nullable Integer parallelism)
            throws Exception {
        Configuration defaults =
                once ? SyncTopology.defaultsForOnce(FlinkEnvironments.isEmbedded()) : SyncTopology.defaults();
        StreamExecutionEnvironment env = FlinkEnvironments.create(defaults, flink, parallelism);
        var tables = new JobTables.Many(SyncContext.newRun(), once, discovery, interval);
        SyncTopology.check(env);
        SkippedJob idle = maySkip(tables, env) ? SkippedJob.ifCaughtUp(discovery.list(), env.getParallelism()) : null;
        if (idle != null) {
            return new SyncJob(tables, env, idle);
        }
        SyncTopology.build(env, tables);
        return new SyncJob(tables, env, env.executeAsync("lakeferry sync"));
    }

    /** Flink's client reports a program that submits no job as an error. */
    private static boolean maySkip(JobTables tables, StreamExecutionEnvironment env) {
        return tables.once() && env instanceof LocalStreamEnvironment;
    }

    private SyncJob(JobTables tables, StreamExecutionEnvironment env, JobClient client) {
        this.tables = tables;
        this.client = client;
        this.embedded = env instanceof LocalStreamEnvironment;
        this.attached = embedded || env.getConfiguration().get(DeploymentOptions.ATTACHED);
        this.result = client.getJobExecutionResult();
        this.one = tables instanceof JobTables.One table ? new TableWatch(table.sync()) : null;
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
        String notice = notice();
        if (notice != null) {
            var unused = enough.test(
                    new Progress(end.get().rows(), null, null, notice, end.get().tables()));
        }
        return end;
    }

    /** Flink's handle on the job. A run in this process that has nothing to do starts no Flink, and its job has finished. */
    public JobClient client() {
        return client;
    }

    /** Whether the job ends by itself. */
    public boolean isBounded() {
        return tables.once();
    }

    /** False if Flink's client was told to submit jobs and leave, as by {@code flink run --detached}. */
    public boolean isAttached() {
        return attached;
    }

    /** If this job's start made the target: its key, partitions and buckets, and what it lacks of the source. */
    public Optional<String> created() {
        return Optional.ofNullable(one).map(table -> table.sync().created());
    }

    /** The Paimon tag that keeps what a resync replaces. */
    public Optional<String> resyncTag() {
        return Optional.ofNullable(one).map(table -> table.sync().resyncTag());
    }

    @Override
    public void close() {

        if (embedded) {
            cancel();
            ShutdownHookUtil.removeShutdownHook(onExit, "sync", NOPLogger.NOP_LOGGER);
        }
        if (one != null) {
            one.close();
        }
    }

    private Optional<SyncResult> ended(long waitMillis) throws InterruptedException {
        try {
            var counts = JobCounters.Values.of(
                    result.get(waitMillis, TimeUnit.MILLISECONDS).getAllAccumulatorResults());
            return Optional.of(
                    one != null
                            ? one.judge(counts)
                            : new SyncResult(
                                    counts.rows(),
                                    null,
                                    null,
                                    counts.bytesCopied(),
                                    counts.bytesDecoded(),
                                    TableReport.of(counts.tables())));
        } catch (TimeoutException running) {
            return Optional.empty();
        } catch (ExecutionException | IOException | RuntimeException e) {
            if (ExceptionUtils.findThrowable(e, JobCancellationException.class).isPresent()) {
                throw new CancellationException("The job was cancelled.");
            }
            throw new SyncException(one == null ? e : one.sync().request().hideSecrets(e));
        }
    }

    private Progress look() throws InterruptedException {
        JobCounters.Values counts;
        try {
            counts = JobCounters.Values.of(client.getAccumulators().get(LOOK_MILLIS, TimeUnit.MILLISECONDS));
        } catch (ExecutionException | TimeoutException | IOException | IllegalStateException startingOrEnding) {
            counts = new JobCounters.Values(0, 0, 0, List.of());
        }
        return one != null
                ? one.look(counts, notice())
                : new Progress(counts.rows(), null, null, notice(), TableReport.of(counts.tables()));
    }

    private @Nullable String notice() {
        return FailureClassifier.takeNotice(tables.run()).orElse(null);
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
