package dev.lakeferry.it.sync;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.sink.internal.table.TableAccess;
import dev.lakeferry.source.model.PlanLimits;
import dev.lakeferry.source.model.TableAddress;
import dev.lakeferry.source.testing.Rows;
import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.internal.job.SyncTopology;
import dev.lakeferry.sync.internal.table.MirroredColumns;
import dev.lakeferry.sync.internal.table.Position;
import dev.lakeferry.sync.internal.table.SyncDefinition;
import dev.lakeferry.sync.internal.table.SyncRequest;
import dev.lakeferry.sync.internal.table.SyncSetup;
import dev.lakeferry.sync.internal.table.TargetState;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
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
import org.apache.paimon.Snapshot;
import org.apache.paimon.table.FileStoreTable;

/** Starts mirrors, and reads targets in the form that {@link Rows} gives sources. */
public final class Mirrors {
    private Mirrors() {}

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
        var request = new SyncRequest(
                source, target, SyncDefinition.whole(), false, options, false, false, false, Duration.ofMillis(20));
        SyncTopology.build(env, SyncSetup.prepare(request.withBudget(budget), env.getParallelism()));
    }

    public static List<String> rows(FileStoreTable table) {
        return plain(PaimonTables.rows(table).stream().map(Rows::text).toList());
    }

    /** Paimon's fixture gives bytes as text, so quotes are left out on both sides. */
    public static List<String> plain(List<String> rows) {
        return rows.stream().map(row -> row.replace("'", "")).sorted().toList();
    }

    /** The Iceberg snapshot that the target records. */
    public static Long recorded(FileStoreTable table) {
        Position position = TargetState.of(table).position();
        return position == null ? null : position.snapshotId();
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

    /** Holds each Paimon snapshot against the Iceberg snapshot that it records, where the columns never changed. */
    public static void assertEverySnapshotEqual(TestTable source, FileStoreTable target) {
        assertSnapshotsEqual(source, target, 0);
    }

    /** The same for the snapshots after one that was checked before. Returns the last that it checked. */
    public static long assertSnapshotsEqual(TestTable source, FileStoreTable target, long checked) {
        Map<String, List<String>> expected = new HashMap<>();
        Map<String, String> position = null;
        long last = checked;
        for (Snapshot snapshot : PaimonTables.snapshots(target)) {
            if (snapshot.properties() != null && snapshot.properties().containsKey("lakeferry.format")) {
                position = snapshot.properties();
            } else if (snapshot.id() == Snapshot.FIRST_SNAPSHOT_ID) {
                position = Map.of();
            }
            // With no position so far, this is a compaction of a snapshot that has expired.
            if (snapshot.id() > checked && position != null) {
                String recorded = position.get("lakeferry.snapshot-id");
                List<String> rows = recorded == null
                        ? List.of()
                        : expected.computeIfAbsent(recorded, id -> plain(Rows.of(source.table(), Long.valueOf(id))));
                assertThat(rows(target.copy(Map.of("scan.snapshot-id", "" + snapshot.id()))))
                        .as("Paimon snapshot %s", snapshot.id())
                        .isEqualTo(rows);
                last = snapshot.id();
            }
        }
        return last;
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
        long deadline = System.nanoTime() + Duration.ofMinutes(2).toNanos();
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
