package dev.lakeferry.it.soak;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.it.soak.Faults.Point;
import dev.lakeferry.it.sync.Mirrors;
import dev.lakeferry.sink.PaimonSink;
import dev.lakeferry.sink.PaimonTable;
import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.source.IcebergSource;
import dev.lakeferry.source.IcebergTable;
import dev.lakeferry.source.internal.table.TableAddress;
import dev.lakeferry.source.testing.RandomHistory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.connector.source.util.ratelimit.RateLimiterStrategy;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.highavailability.nonha.embedded.HaLeadershipControl;
import org.apache.flink.runtime.minicluster.MiniCluster;

/** One seeded run: random commits to a source, random faults in the job that mirrors it, and equal tables at the end. */
final class SoakRun {
    private static final List<String> KEYED_TARGETS = List.of(
            "bucket=2",
            "bucket=-1",
            "bucket=3 deletion-vectors.enabled=true",
            "bucket=2 changelog-producer=lookup",
            "bucket=1");

    private static final AtomicInteger LOST_TASK_MANAGERS = new AtomicInteger();

    private final MiniCluster cluster;
    private final Path folder;
    private final Path target;
    private final Random random;
    private final boolean sync;
    private final boolean keyed;
    private final String options;
    private final RandomHistory history;
    private final Faults faults;
    private JobClient job;
    private int parallelism = 2;

    /** Seeds take turns: the sync job or the two connectors, keyed or keyless. */
    SoakRun(MiniCluster cluster, Path folder, int seed) {
        this.cluster = cluster;
        this.folder = folder;
        this.target = folder.resolve("target");
        this.random = new Random(seed * 0x9E3779B97F4A7C15L);
        this.sync = seed % 2 == 0;
        this.keyed = seed % 4 < 2;
        this.options = (keyed ? KEYED_TARGETS.get(seed / 4 % KEYED_TARGETS.size()) : "") + " commit.min-retry-wait=1ms";
        this.history = new RandomHistory(folder.resolve("source"), seed, 2 + seed / 4 % 2, keyed);
        this.faults = Faults.in(folder);
    }

    /** Returns how many faults of each kind struck. */
    Map<String, Integer> run(int rounds) throws Exception {
        commit();
        start(null);
        try {
            for (int round = 0; round < rounds; round++) {
                for (int armed = 0; armed < 3; armed++) {
                    Point point = List.of(Point.values()).get(random.nextInt(Point.values().length));
                    faults.arm(point, point.name().contains("COMMIT") ? random.nextInt(2) : random.nextInt(8));
                }
                commit();
                LockSupport.parkNanos(random.nextInt(200) * 1_000_000L);
                switch (random.nextInt(9)) {
                    case 0 -> loseTaskManager();
                    case 1 -> loseJobManager();
                    case 2 -> rescale();
                    case 3, 4, 5 -> awaitEqual();
                    default -> commit();
                }
            }
            faults.disarm();
            awaitEqual();
        } finally {
            faults.disarm();
            if (!job.getJobStatus().get().isGloballyTerminalState()) {
                Mirrors.cancel(job);
            }
        }
        assertThat(Mirrors.rows(PaimonTables.load(target)))
                .isEqualTo(Mirrors.plain(history.source().rows()));
        if (sync && !options.contains("deletion-vectors")) {
            Mirrors.assertEverySnapshotEqual(history.source(), PaimonTables.load(target));
        }
        return faults.struck();
    }

    @Override
    public String toString() {
        return "%s, %s, %s, after %s and %s"
                .formatted(
                        sync ? "sync" : "connectors", keyed ? "keyed" : "keyless", options, history, faults.struck());
    }

    /** Only the sync job can take rows out of a table with no key. */
    private void commit() {
        if (sync || keyed) {
            history.steps(1);
        } else {
            history.source().append(0, 1 + random.nextInt(20));
        }
    }

    private void start(String savepoint) throws Exception {
        Configuration config = Mirrors.restarting();
        config.set(
                CheckpointingOptions.CHECKPOINTS_DIRECTORY,
                folder.resolve("checkpoints").toUri().toString());
        if (savepoint != null) {
            config.set(StateRecoveryOptions.SAVEPOINT_PATH, savepoint);
        }
        String source = history.source().location();
        Map<String, String> files = Map.of("io-impl", FlakySourceFiles.class.getName());
        PaimonTable table = PaimonTable.at("flaky:" + target);
        var env = Mirrors.environment(parallelism, config);
        if (sync) {
            Mirrors.build(env, TableAddress.at(source, files), table.access(), PaimonTables.options(options));
            // The job has no operator of a user's to fail in.
            env.fromSource(
                            new DataGeneratorSource<>(
                                    n -> n,
                                    Long.MAX_VALUE,
                                    RateLimiterStrategy.perSecond(1),
                                    org.apache.flink.api.common.typeinfo.Types.LONG),
                            WatermarkStrategy.noWatermarks(),
                            "beside")
                    .setParallelism(1)
                    .uid("beside")
                    .transform(
                            "abort", org.apache.flink.api.common.typeinfo.Types.LONG, new CheckpointAborter<>(folder))
                    .setParallelism(1)
                    .uid("abort");
        } else {
            var builder = IcebergSource.forTable(IcebergTable.at(source, files)).monitorInterval(Duration.ofMillis(20));
            var rows = env.fromSource(
                    (keyed ? builder.changes(env) : builder).build(), WatermarkStrategy.noWatermarks(), "source");
            var sink = PaimonSink.forTable(table).createIfMissing(keyed ? List.of("id") : List.of(), List.of());
            PaimonTables.options(options).forEach(sink::option);
            rows.uid("source")
                    .rebalance()
                    .map(new Saboteur(folder), rows.getType())
                    .uid("map")
                    .transform("abort", rows.getType(), new CheckpointAborter<>(folder))
                    .uid("abort")
                    .sinkTo(sink.build())
                    .uid("sink");
        }
        job = env.executeAsync();
        Mirrors.await(() -> job.getJobStatus().get() != JobStatus.INITIALIZING);
    }

    private void awaitEqual() throws Exception {
        List<String> expected = Mirrors.plain(history.source().rows());
        try {
            Mirrors.await(() -> {
                if (job.getJobStatus().get().isGloballyTerminalState()) {
                    cluster.requestJobResult(job.getJobID())
                            .get()
                            .toJobExecutionResult(getClass().getClassLoader());
                }
                return Mirrors.rows(PaimonTables.load(target)).equals(expected);
            });
        } catch (AssertionError e) {
            throw new AssertionError(
                    "The target has %s, and the source %s. %s"
                            .formatted(Mirrors.rows(PaimonTables.load(target)), expected, diagnosis()),
                    e);
        }
    }

    /** What the job is doing: enough to tell wrong rows from a hang or a restart loop. */
    private String diagnosis() throws Exception {
        var graph = cluster.getArchivedExecutionGraph(job.getJobID()).get();
        var checkpoints = graph.getCheckpointStatsSnapshot().getCounts();
        var text = new StringBuilder(
                "%s TaskManagers are left. The job is %s, with %s checkpoints completed and %s failed."
                        .formatted(
                                cluster.requestClusterOverview().get().getNumTaskManagersConnected(),
                                graph.getState(),
                                checkpoints.getNumberOfCompletedCheckpoints(),
                                checkpoints.getNumberOfFailedCheckpoints()));
        graph.getAllExecutionVertices()
                .forEach(task -> text.append("%n%s is %s in attempt %s"
                        .formatted(
                                task.getTaskNameWithSubtaskIndex(),
                                task.getExecutionState(),
                                task.getCurrentExecutionAttempt().getAttemptNumber())));
        Thread.getAllStackTraces()
                .forEach((thread, stack) -> Stream.of(stack)
                        .filter(frame -> frame.getClassName().startsWith("dev.lakeferry"))
                        .findFirst()
                        .ifPresent(frame -> text.append("%n%s is in %s".formatted(thread.getName(), frame))));
        return text.toString();
    }

    private void loseTaskManager() throws Exception {
        cluster.terminateTaskManager(LOST_TASK_MANAGERS.getAndIncrement()).get();
        cluster.startTaskManager();
        faults.count("TASK_MANAGER");
    }

    private void loseJobManager() throws Exception {
        HaLeadershipControl control = cluster.getHaLeadershipControl().orElseThrow();
        control.revokeJobMasterLeadership(job.getJobID()).get();
        control.grantJobMasterLeadership(job.getJobID()).get();
        faults.count("JOB_MANAGER");
    }

    /** Stops with a savepoint, in the middle of whatever the job is doing, and goes on at another parallelism. */
    private void rescale() throws Exception {
        faults.disarm();
        String[] savepoint = {null};
        Mirrors.await(() -> {
            try {
                savepoint[0] = job.stopWithSavepoint(
                                false, folder.resolve("savepoints").toUri().toString(), SavepointFormatType.CANONICAL)
                        .get();
                return true;
            } catch (ExecutionException restarting) {
                assertThat(job.getJobStatus().get().isGloballyTerminalState())
                        .as("the job has ended: %s", restarting)
                        .isFalse();
                return false;
            }
        });
        parallelism = 1 + (parallelism + random.nextInt(3)) % 4;
        commit();
        start(savepoint[0]);
        faults.count("RESCALE");
    }
}
