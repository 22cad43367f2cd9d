package dev.lakeferry.sync.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.sink.engine.TableAccess;
import dev.lakeferry.source.model.PlanLimits;
import dev.lakeferry.source.model.TableAddress;
import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.internal.job.SyncTopology;
import dev.lakeferry.sync.internal.table.MirroredColumns;
import dev.lakeferry.sync.internal.table.SyncDefinition;
import dev.lakeferry.sync.internal.table.SyncPolicy;
import dev.lakeferry.sync.internal.table.SyncRequest;
import dev.lakeferry.sync.internal.table.SyncSetup;
import dev.lakeferry.sync.internal.table.TargetState;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.locks.LockSupport;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.paimon.table.FileStoreTable;

/** Builds sync jobs with short intervals, and waits for them. */
public final class SyncJobs {
    private SyncJobs() {}

    /** With frequent checkpoints. Any failure ends the job, unless the settings are {@link #restarting}. */
    public static StreamExecutionEnvironment environment(int parallelism, Configuration settings) {
        Configuration config = SyncTopology.defaults();
        config.set(PipelineOptions.GENERIC_TYPES, false);
        config.set(CheckpointingOptions.CHECKPOINTING_INTERVAL, Duration.ofMillis(100));
        config.set(RestartStrategyOptions.RESTART_STRATEGY, "none");
        config.addAll(settings);
        return StreamExecutionEnvironment.getExecutionEnvironment(config).setParallelism(parallelism);
    }

    /** Restarts that never give up, for a test that makes the job fail. */
    public static Configuration restarting() {
        return new Configuration()
                .set(RestartStrategyOptions.RESTART_STRATEGY, "fixed-delay")
                .set(RestartStrategyOptions.RESTART_STRATEGY_FIXED_DELAY_ATTEMPTS, Integer.MAX_VALUE)
                .set(RestartStrategyOptions.RESTART_STRATEGY_FIXED_DELAY_DELAY, Duration.ofMillis(10));
    }

    /** Adds a sync that follows the source. */
    public static void build(
            StreamExecutionEnvironment env, TableAddress source, TableAccess target, Map<String, String> options)
            throws IOException {
        build(env, source, target, options, PlanLimits.DEFAULT);
    }

    public static void build(
            StreamExecutionEnvironment env,
            TableAddress source,
            TableAccess target,
            Map<String, String> options,
            PlanLimits budget)
            throws IOException {
        SyncTopology.build(env, SyncSetup.prepare(request(source, target, options, budget), env.getParallelism()));
    }

    /** A request to follow the whole table. */
    public static SyncRequest request(
            TableAddress source, TableAccess target, Map<String, String> options, PlanLimits budget) {
        // With a small budget, a load is saved after each page.
        Duration saves = budget.equals(PlanLimits.DEFAULT) ? SyncPolicy.DEFAULT.saveInterval() : Duration.ZERO;
        var policy = new SyncPolicy(Duration.ofMillis(20), saves, false, false, false, false, false, budget);
        return new SyncRequest(
                source,
                target,
                SyncDefinition.whole(),
                new SyncRequest.Layout(false, List.of(), options),
                SyncRequest.Start.GO_ON,
                false,
                policy);
    }

    /** Waits until the target has the source's head, in the source's columns. */
    public static void awaitEqual(JobClient job, TestTable source, Path target) {
        await(job, () -> {
            FileStoreTable table = PaimonTables.load(target);
            TargetState found = TargetState.of(table);
            return found.position() != null
                    && Objects.equals(found.position().snapshotId(), source.head())
                    && found.position().schemaId() == table.schema().id()
                    && MirroredColumns.of(table.schema())
                            .schema()
                            .asStruct()
                            .equals(source.table().schema().asStruct());
        });
    }

    /** Stops waiting, with the job's own failure, if it fails. */
    public static void await(JobClient job, Callable<Boolean> condition) {
        await(() -> {
            if (job.getJobStatus().get().isGloballyTerminalState()) {
                job.getJobExecutionResult().get();
            }
            return condition.call();
        });
    }

    public static void await(Callable<Boolean> condition) {
        long deadline = System.nanoTime() + Duration.ofMinutes(4).toNanos();
        try {
            while (!condition.call()) {
                assertThat(deadline - System.nanoTime()).as("time left to wait").isPositive();
                LockSupport.parkNanos(20_000_000);
            }
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }

    /** Fails with the job's own failure, if it has had one that ended it. */
    public static void cancel(JobClient job) throws Exception {
        if (!job.getJobStatus().get().isGloballyTerminalState()) {
            job.cancel().get();
            await(() -> job.getJobStatus().get().isGloballyTerminalState());
        }
        if (job.getJobStatus().get() == JobStatus.FAILED) {
            job.getJobExecutionResult().get();
        }
    }
}
