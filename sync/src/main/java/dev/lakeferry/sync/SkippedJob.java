package dev.lakeferry.sync;

import dev.lakeferry.sync.internal.job.JobCounters;
import dev.lakeferry.sync.internal.plan.CaughtUp;
import dev.lakeferry.sync.internal.step.TableProgress;
import dev.lakeferry.sync.internal.table.TableDiscovery;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.util.OptionalFailure;
import org.jspecify.annotations.Nullable;

/** Stands for a job that was not started, since it had nothing to do. It answers as one that has finished. */
record SkippedJob(JobID id, Map<String, Object> accumulators) implements JobClient {

    static SkippedJob of(List<TableProgress> tables) throws IOException {
        return new SkippedJob(new JobID(), JobCounters.idle(tables));
    }

    /** Null if a table has work, or fails. */
    static @Nullable SkippedJob ifCaughtUp(TableDiscovery.Listing listing, int channels)
            throws IOException, InterruptedException, ExecutionException {
        var idle = new AtomicBoolean(listing.refused().isEmpty());
        Map<String, TableOutcome<Optional<TableProgress>>> outcomes =
                EachTable.unlessDetached(listing.tables(), request -> {
                    TableProgress found = idle.get() ? CaughtUp.check(request, channels) : null;
                    idle.compareAndSet(true, found != null);
                    return Optional.ofNullable(found);
                });
        List<TableProgress> tables = new ArrayList<>();
        outcomes.forEach((name, outcome) -> {
            if (outcome.kind() == TableOutcome.Kind.DETACHED) {
                tables.add(TableProgress.of(name, TableProgress.State.DETACHED, null, null));
            } else if (outcome.result() != null) {
                outcome.result()
                        .ifPresent(found -> tables.add(new TableProgress(
                                name, found.state(), found.snapshot(), null, found.note(), null, null)));
            }
        });
        return idle.get() && tables.size() == outcomes.size() ? of(tables) : null;
    }

    @Override
    public JobID getJobID() {
        return id;
    }

    @Override
    public CompletableFuture<JobStatus> getJobStatus() {
        return CompletableFuture.completedFuture(JobStatus.FINISHED);
    }

    @Override
    public CompletableFuture<Void> cancel() {
        return CompletableFuture.completedFuture(null);
    }

    @Override
    public CompletableFuture<String> stopWithSavepoint(
            boolean drain, @Nullable String folder, SavepointFormatType format) {
        return triggerSavepoint(folder, format);
    }

    @Override
    public CompletableFuture<String> triggerSavepoint(@Nullable String folder, SavepointFormatType format) {
        return CompletableFuture.failedFuture(new IllegalStateException("The job has finished."));
    }

    @Override
    public CompletableFuture<Map<String, Object>> getAccumulators() {
        return CompletableFuture.completedFuture(accumulators);
    }

    @Override
    public CompletableFuture<JobExecutionResult> getJobExecutionResult() {
        Map<String, OptionalFailure<Object>> results = new HashMap<>();
        accumulators.forEach((name, value) -> results.put(name, OptionalFailure.of(value)));
        return CompletableFuture.completedFuture(new JobExecutionResult(id, 0, results));
    }
}
