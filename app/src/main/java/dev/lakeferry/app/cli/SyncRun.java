package dev.lakeferry.app.cli;

import dev.lakeferry.app.mirror.Mirror;
import dev.lakeferry.app.mirror.Request;
import dev.lakeferry.app.mirror.Status;
import dev.lakeferry.app.mirror.TargetState;
import dev.lakeferry.app.sync.SyncJob;
import dev.lakeferry.app.sync.Troubles;
import dev.lakeferry.sink.internal.table.OpenTable;
import dev.lakeferry.source.internal.table.TableLoader;
import java.io.Closeable;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.runtime.client.JobCancellationException;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.ShutdownHookUtil;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.apache.paimon.table.FileStoreTable;
import org.jspecify.annotations.Nullable;
import org.slf4j.helpers.NOPLogger;

/** A sync job that was submitted, as seen from the command line. An embedded job ends with this, or with the process. */
final class SyncRun implements Closeable {
    private static final long LOOK_MILLIS = 1_000;
    private static final long CANCEL_SECONDS = 10;
    private static final long SILENCE_SECONDS = 10;

    private final Mirror mirror;
    private final JobClient job;
    private final CompletableFuture<JobExecutionResult> result;
    private final ProgressLine progress;
    private final TableLoader source;
    private final Thread onExit = new Thread(this::cancel, "lakeferry-cancel");
    private final boolean embedded;
    // Clients of catalogs and stores retry in silence for minutes, so the tables are looked at on another thread.
    private final ExecutorService looker =
            Executors.newSingleThreadExecutor(new ExecutorThreadFactory("lakeferry-status"));
    private @Nullable Future<Status> looking;
    private @Nullable OpenTable target;

    private SyncRun(Mirror mirror, JobClient job, boolean embedded, PrintWriter out) {
        this.mirror = mirror;
        this.job = job;
        this.embedded = embedded;
        this.result = job.getJobExecutionResult();
        this.progress = new ProgressLine(out, Boolean.getBoolean("lakeferry.terminal"));
        this.source = mirror.request().source().open();
        if (embedded) {
            Runtime.getRuntime().addShutdownHook(onExit);
        }
    }

    static SyncRun start(StreamExecutionEnvironment env, Mirror mirror, FlinkFlags flink, PrintWriter out)
            throws Exception {
        Request request = mirror.request();
        out.printf("Mirroring %s into %s%n", request.source(), request.target()).flush();
        if (mirror.resyncTag() != null) {
            out.printf(
                            "The old contents stay under the Paimon tag %s. Delete it to free their files.%n",
                            mirror.resyncTag())
                    .flush();
        }
        SyncJob.build(env, mirror);
        var run =
                new SyncRun(mirror, env.executeAsync("lakeferry sync into " + request.target()), flink.embedded(), out);
        flink.announceUi();
        return run;
    }

    /** Shows progress until the job ends, or until {@code enough} holds. */
    void watch(Predicate<Status> enough) throws InterruptedException, ExecutionException, IOException {
        while (true) {
            try {
                Long rows = result.get(LOOK_MILLIS, TimeUnit.MILLISECONDS).getAccumulatorResult(SyncJob.ROWS);
                FileStoreTable table = target().table();
                TargetState state = TargetState.of(table);
                mirror.checkTarget(state);
                Troubles.takeNotice(mirror).ifPresent(progress::note);
                progress.finish(rows == null ? 0 : rows, state.position(), Status.whyNotEqual(table, state));
                return;
            } catch (TimeoutException running) {
                if (look(enough)) {
                    return;
                }
            } catch (ExecutionException e) {
                if (ExceptionUtils.findThrowable(e, JobCancellationException.class)
                        .isPresent()) {
                    progress.note("Stopped. The same command goes on from the last commit.");
                    return;
                }
                throw e;
            }
        }
    }

    void note(String text) {
        progress.note(text);
    }

    private boolean look(Predicate<Status> enough) throws InterruptedException {
        Status status;
        Troubles.takeNotice(mirror).ifPresent(progress::note);
        if (looking == null) {
            looking = looker.submit(() -> Status.of(
                    source,
                    mirror.request().source(),
                    target(),
                    mirror.request().target(),
                    mirror.request().typed()));
        }
        try {
            status = looking.get(SILENCE_SECONDS, TimeUnit.SECONDS);
            looking = null;
        } catch (TimeoutException e) {
            progress.trouble("the catalog or the store does not answer.");
            return false;
        } catch (ExecutionException e) {
            looking = null;
            progress.trouble(Troubles.describe(mirror, e));
            return false;
        }
        Optional<String> trouble = Troubles.of(mirror);
        if (trouble.isPresent()) {
            progress.trouble(trouble.get());
        } else {
            progress.show(rows(), status);
        }
        return enough.test(status);
    }

    private synchronized OpenTable target() throws IOException {
        if (target == null) {
            target = mirror.request().target().load();
        }
        return target;
    }

    private long rows() throws InterruptedException {
        try {
            return (Long) job.getAccumulators()
                    .get(LOOK_MILLIS, TimeUnit.MILLISECONDS)
                    .getOrDefault(SyncJob.ROWS, 0L);
        } catch (ExecutionException | TimeoutException | IllegalStateException startingOrEnding) {
            return 0;
        }
    }

    /** Lets the writers delete the files that they had not handed over. */
    private void cancel() {
        if (!result.isDone()) {
            job.cancel()
                    .thenCompose(ignored -> result)
                    .handle((ended, error) -> true)
                    .completeOnTimeout(false, CANCEL_SECONDS, TimeUnit.SECONDS)
                    .join();
        }
    }

    @Override
    public void close() {
        progress.close();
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
}
