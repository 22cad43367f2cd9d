package dev.lakeferry.it.soak;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.it.soak.Faults.Point;
import dev.lakeferry.sink.PaimonSink;
import dev.lakeferry.sink.PaimonTable;
import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.source.Budgets;
import dev.lakeferry.source.IcebergSource;
import dev.lakeferry.source.IcebergTable;
import dev.lakeferry.source.testing.RandomHistory;
import dev.lakeferry.sync.internal.job.SyncTopology;
import dev.lakeferry.sync.internal.table.SyncContext;
import dev.lakeferry.sync.internal.table.SyncRequest;
import dev.lakeferry.sync.internal.table.SyncSetup;
import dev.lakeferry.sync.testing.SyncJobs;
import dev.lakeferry.sync.testing.TargetRows;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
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
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.SpecialFields;
import org.apache.paimon.types.RowType;

/**
 * One seeded run: random commits to a source, random faults in the job that mirrors it, a neighbour's upkeep of the
 * target, and equal tables at the end.
 */
final class SoakRun {
    private static final int CALM_ROWS = 60;
    private static final AtomicInteger LOST_TASK_MANAGERS = new AtomicInteger();

    private final MiniCluster cluster;
    private final Path folder;
    private final Path target;
    private final Random random;
    private final Setting setting;
    private final RandomHistory history;
    private final Faults faults;
    private final Neighbour neighbour;
    private final OtherTables others;
    private JobClient job;
    private int parallelism = 2;
    private long checkedSnapshot;

    SoakRun(MiniCluster cluster, Path folder, int seed, Setting setting) {
        this.cluster = cluster;
        this.folder = folder;
        this.target = folder.resolve("target");
        this.random = new Random(seed * 0x9E3779B97F4A7C15L);
        this.setting = setting;
        this.history = new RandomHistory(folder.resolve("source"), seed, setting.formatVersion(), setting.keyed());
        this.others = setting.shared() ? new OtherTables(folder, seed, setting.budget()) : null;
        this.faults = Faults.in(folder);
        this.neighbour = new Neighbour(target, folder.resolve("neighbour"));
    }

    void run(int rounds) throws Exception {
        commit();
        start(null);
        try {
            for (int round = 0; round < rounds; round++) {
                roundOfFaults();
                if (round % 4 == 1) {
                    calmRound();
                }
            }
            faults.disarm();
            awaitEqual();
            awaitMarks();
            if (others != null) {
                others.assertEqual(job);
            }
        } finally {
            faults.disarm();
            if (!job.getJobStatus().get().isGloballyTerminalState()) {
                SyncJobs.cancel(job);
            }
        }
        assertThat(TargetRows.rows(PaimonTables.load(target)))
                .isEqualTo(TargetRows.plain(history.source().rows()));
        checkNewSnapshots();
        neighbour.assertTagsKeptTheirRows();
        assertRowIdsAreDistinct();
    }

    /** How many faults of each kind struck. */
    Map<String, Integer> struck() {
        return faults.struck();
    }

    Map<String, Integer> upkeep() {
        return neighbour.done();
    }

    @Override
    public String toString() {
        return "%s, after %s, %s and %s".formatted(setting, history, struck(), upkeep());
    }

    private void roundOfFaults() throws Exception {
        for (int armed = 0; armed < 3; armed++) {
            Point point = List.of(Point.values()).get(random.nextInt(Point.values().length));
            faults.arm(point, point.name().contains("COMMIT") ? random.nextInt(2) : random.nextInt(8));
        }
        commit();
        LockSupport.parkNanos(random.nextInt(200) * 1_000_000L);
        keepUp();
        switch (random.nextInt(9)) {
            case 0 -> loseTaskManager();
            case 1 -> loseJobManager();
            case 2 -> rescale();
            case 3, 4, 5 -> awaitEqual();
            default -> commit();
        }
    }

    /**
     * A restart makes writers forget the table's files, which hides what they get wrong after another job has compacted
     * those. So here they first take a load and an update with no fault, and then outlive a full compaction.
     */
    private void calmRound() throws Exception {
        faults.disarm();
        history.appendMany(CALM_ROWS);
        awaitEqual();
        update();
        awaitEqual();
        neighbour.compact(true);
        keepUp();
        update();
        awaitEqual();
    }

    /** The neighbour takes its turn, whatever the job is in the middle of. */
    private void keepUp() throws Exception {
        switch (random.nextInt(6)) {
            case 0 -> neighbour.compact(false);
            case 1 -> neighbour.compact(true);
            case 2 -> neighbour.compactManifests();
            case 3 -> neighbour.tag();
            case 4 -> expire();
            default -> {
                neighbour.compactManifests();
                expire();
            }
        }
    }

    /** The sync job protects the snapshot that it needs. The sink relies on the table's retention time. */
    private void expire() {
        checkNewSnapshots();
        if (setting.sync()) {
            neighbour.expire();
        } else {
            neighbour.expireBeforeTheJobsLastCommit();
        }
    }

    /** With deletion vectors, a step's rows show only in the snapshot after its own. */
    private void checkNewSnapshots() {
        if (setting.sync() && !(setting.keyed() && setting.options().contains("deletion-vectors"))) {
            checkedSnapshot =
                    TargetRows.assertSnapshotsEqual(history.source(), PaimonTables.load(target), checkedSnapshot);
        }
    }

    private void commit() {
        if (others != null) {
            others.commit();
        }
        if (takesRowsOut()) {
            history.steps(1);
        } else {
            history.source().append(0, 1 + random.nextInt(20));
        }
    }

    private void update() {
        if (takesRowsOut()) {
            history.updateSome();
        } else {
            commit();
        }
    }

    /** Only the sync job can take rows out of a table with no key. */
    private boolean takesRowsOut() {
        return setting.sync() || setting.keyed();
    }

    private void start(String savepoint) throws Exception {
        Configuration config = SyncJobs.restarting();
        config.set(
                CheckpointingOptions.CHECKPOINTS_DIRECTORY,
                folder.resolve("checkpoints").toUri().toString());
        if (savepoint != null) {
            config.set(StateRecoveryOptions.SAVEPOINT_PATH, savepoint);
        }
        String source = history.source().location();
        Map<String, String> files = Map.of("io-impl", FlakySourceFiles.class.getName());
        PaimonTable table = PaimonTable.at("flaky:" + target);
        var env = SyncJobs.environment(parallelism, config);
        Map<String, String> options = PaimonTables.options(setting.options());
        boolean keyed = setting.keyed();
        if (setting.sync()) {
            SyncRequest request = OtherTables.request(history, target, options, setting.budget());
            // Also in a job of many, since the neighbour needs the target from the start.
            SyncContext sync = SyncSetup.prepare(request, parallelism);
            if (others == null) {
                SyncTopology.build(env, sync);
            } else {
                SyncTopology.build(env, others.with(request));
            }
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
            var builder = Budgets.with(setting.budget(), IcebergSource.forTable(IcebergTable.at(source, files)))
                    .monitorInterval(Duration.ofMillis(20));
            var rows = env.fromSource(
                    (keyed ? builder.changes(env) : builder).build(), WatermarkStrategy.noWatermarks(), "source");
            var sink = PaimonSink.forTable(table)
                    .createIfMissing(
                            keyed ? List.of("id") : List.of(),
                            Stream.ofNullable(options.remove("partition")).toList());
            options.forEach(sink::option);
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
        SyncJobs.await(() -> job.getJobStatus().get() != JobStatus.INITIALIZING);
    }

    private void awaitEqual() throws Exception {
        List<String> expected = TargetRows.plain(history.source().rows());
        await(
                () -> {
                    List<String> actual = TargetRows.rows(PaimonTables.load(target));
                    return "The target lacks %s, and has too many of %s"
                            .formatted(without(expected, actual), without(actual, expected));
                },
                () -> {
                    neighbour.replayPostponedRows();
                    return TargetRows.rows(PaimonTables.load(target)).equals(expected);
                });
    }

    /** Fails with what is {@code wrong} and what the job is doing, or with the job's own failure if that ended it. */
    private void await(Supplier<String> wrong, Callable<Boolean> condition) throws Exception {
        try {
            SyncJobs.await(() -> {
                if (job.getJobStatus().get().isGloballyTerminalState()) {
                    cluster.requestJobResult(job.getJobID())
                            .get()
                            .toJobExecutionResult(getClass().getClassLoader());
                }
                return condition.call();
            });
        } catch (AssertionError e) {
            throw new AssertionError("%s. %s".formatted(wrong.get(), diagnosis()), e);
        }
    }

    /** Each partition that has rows is marked done in the end, whichever commits and marks failed. */
    private void awaitMarks() throws Exception {
        if (setting.options().contains("idle-time-to-done")) {
            FileStoreTable table = PaimonTables.load(target);
            List<String> partitions = table.newSnapshotReader().partitions().stream()
                    .map(table.store().pathFactory()::getPartitionString)
                    .map(path -> path.replaceFirst("/$", ""))
                    .toList();
            await(
                    () -> "Not all of %s are done".formatted(partitions),
                    () -> PaimonTables.donePartitions(target).containsAll(partitions));
        }
    }

    /** After a stop, the newest snapshot of the job has a savepoint's tag. */
    private void assertTagged() {
        FileStoreTable table = PaimonTables.load(target);
        if (setting.options().contains("auto-tag") && table.latestSnapshot().isPresent()) {
            assertThat(table.tagManager().allTagNames())
                    .filteredOn(tag -> tag.startsWith("savepoint-"))
                    .anySatisfy(tag -> assertThat(TargetRows.rows(table.copy(Map.of("scan.tag-name", tag))))
                            .isEqualTo(TargetRows.rows(table)));
        }
    }

    private void assertRowIdsAreDistinct() throws IOException {
        FileStoreTable table = PaimonTables.load(target);
        if (table.coreOptions().rowTrackingEnabled()) {
            List<Long> ids = new ArrayList<>();
            table.newRead()
                    .withReadType(RowType.of(SpecialFields.ROW_ID))
                    .createReader(table.newSnapshotReader().read().splits())
                    .forEachRemaining(row -> ids.add(row.isNullAt(0) ? null : row.getLong(0)));
            assertThat(ids).isNotEmpty().doesNotContainNull().doesNotHaveDuplicates();
        }
    }

    private static List<String> without(List<String> rows, List<String> others) {
        List<String> left = new ArrayList<>(rows);
        others.forEach(left::remove);
        return left;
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
        return text + Watchdog.threads();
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
        Exception[] refused = {null};
        await(() -> "The job takes no savepoint: " + refused[0], () -> {
            try {
                savepoint[0] = job.stopWithSavepoint(
                                false, folder.resolve("savepoints").toUri().toString(), SavepointFormatType.CANONICAL)
                        .get();
                return true;
            } catch (ExecutionException restarting) {
                refused[0] = restarting;
                return false;
            }
        });
        assertTagged();
        parallelism = 1 + (parallelism + random.nextInt(3)) % 4;
        commit();
        start(savepoint[0]);
        faults.count("RESCALE");
    }
}
