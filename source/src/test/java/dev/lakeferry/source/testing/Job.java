package dev.lakeferry.source.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.apache.flink.api.common.JobID;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.runtime.jobmaster.JobResult;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.testutils.InMemoryReporter;
import org.apache.flink.util.ExceptionUtils;

/** A job on the {@link Cluster}. */
public final class Job {
    private static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("patience", 90));

    private final MiniCluster flink;
    private final InMemoryReporter metrics;
    private final JobID id;
    private final Probe probe;
    private final CompletableFuture<JobResult> result;

    Job(MiniCluster flink, InMemoryReporter metrics, JobID id, Probe probe) {
        this.flink = flink;
        this.metrics = metrics;
        this.id = id;
        this.probe = probe;
        this.result = flink.requestJobResult(id);
    }

    public static void waitUntil(BooleanSupplier condition, Supplier<String> state) {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - start > PATIENCE.toNanos()) {
                throw new AssertionError("Waited in vain: " + state.get());
            }
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(5));
        }
    }

    public Probe probe() {
        return probe;
    }

    /** Waits for the condition, and fails if the job ends without it. */
    public Job await(BooleanSupplier condition) {
        waitUntil(
                () -> {
                    boolean ended = result.isDone();
                    boolean holds = condition.getAsBoolean();
                    if (ended && !holds) {
                        throw new AssertionError("The job ended with %s. %s".formatted(probe, trace()));
                    }
                    return holds;
                },
                probe::toString);
        return this;
    }

    /** Waits for as many records as expected, and checks that they are these, in any order. */
    public Job awaitRows(Collection<String> expected) {
        await(() -> probe.count() >= expected.size());
        assertThat(probe.sorted()).isEqualTo(expected.stream().sorted().toList());
        return this;
    }

    /** Waits until two more checkpoints have completed, so that one began after the call. */
    public Job awaitCheckpoint() {
        int before = probe.checkpoints();
        return await(() -> probe.checkpoints() >= before + 2);
    }

    /** Waits for the job to succeed, and gives its records, sorted. */
    public List<String> finish() {
        waitUntil(result::isDone, probe::toString);
        assertThat(result.join().isSuccess()).as(this::trace).isTrue();
        return probe.sorted();
    }

    /** Waits for the job to fail, and gives the stack trace. */
    public String failure() {
        waitUntil(result::isDone, probe::toString);
        assertThat(result.join().isSuccess()).as("the job's success").isFalse();
        return trace();
    }

    /** Stops with a savepoint, asking again while tasks are still starting. */
    public String stop(Path folder) {
        var path = new AtomicReference<String>();
        await(() -> {
            path.set(flink.stopWithSavepoint(id, folder.toUri().toString(), false, SavepointFormatType.CANONICAL)
                    .exceptionally(error -> null)
                    .join());
            return path.get() != null;
        });
        finish();
        return path.get();
    }

    /** Ends the job's JobManager, with its enumerator, and has a new one take over from the last checkpoint. */
    public void loseJobManager() {
        var leadership = flink.getHaLeadershipControl().orElseThrow();
        leadership.revokeJobMasterLeadership(id).join();
        leadership.grantJobMasterLeadership(id).join();
    }

    public void cancel() {
        waitUntil(
                () -> {
                    if (!result.isDone()) {
                        flink.cancelJob(id).exceptionally(error -> null).join();
                    }
                    return result.isDone();
                },
                () -> "the job is still being cancelled");
    }

    /** The sum of the counters and gauges whose names end so; -1 if there is none. */
    public long metric(String name) {
        return metrics.getMetricsByGroup().entrySet().stream()
                .filter(group ->
                        id.toString().equals(group.getKey().getAllVariables().get("<job_id>")))
                .flatMap(group -> group.getValue().entrySet().stream()
                        .filter(metric -> group.getKey()
                                .getMetricIdentifier(metric.getKey())
                                .matches(".*" + name)))
                .map(Map.Entry::getValue)
                .mapToLong(metric -> metric instanceof Counter counter
                        ? counter.getCount()
                        : ((Number) ((Gauge<?>) metric).getValue()).longValue())
                .reduce(Long::sum)
                .orElse(-1);
    }

    private String trace() {
        return result.join()
                .getSerializedThrowable()
                .map(ExceptionUtils::stringifyException)
                .orElse("It did not fail.");
    }
}
