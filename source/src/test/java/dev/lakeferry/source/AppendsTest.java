package dev.lakeferry.source;

import static dev.lakeferry.source.testing.RandomRecords.ALL_TYPES;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.source.testing.Cluster;
import dev.lakeferry.source.testing.Job;
import dev.lakeferry.source.testing.Probe;
import dev.lakeferry.source.testing.RandomRecords;
import dev.lakeferry.source.testing.Rows;
import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.source.testing.WatchedIO;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The source as it is by default: the whole table, then its appends. */
class AppendsTest extends OnFlink {

    @Test
    void readsTheWholeTableWithItsDeletesAndThenFollowsAppends() {
        orders.append(0, 50);
        orders.upsert(orders.range(5, 10, "changed"));
        orders.deleteAt(orders.live().subList(0, 3), List.of());
        Job job = start(source()).awaitRows(orders.rows());

        orders.writing(FileFormat.ORC).append(50, 60);
        orders.writing(FileFormat.AVRO).append(60, 70);
        job.awaitRows(orders.rows());
    }

    @Test
    void emptyTableWaitsForItsFirstCommit() {
        Job job = start(source()).awaitCheckpoint();
        orders.append(0, 5);
        job.awaitRows(rows(0, 5));
    }

    @Test
    void boundedReadOfAnEmptyTableEnds() {
        assertThat(start(source().bounded()).finish()).isEmpty();
    }

    @ParameterizedTest
    @EnumSource(RuntimeExecutionMode.class)
    void boundedReadEndsWithoutCheckpoints(RuntimeExecutionMode mode) {
        for (int i = 0; i < 5; i++) {
            orders.append(10L * i, 10L * i + 10);
        }
        orders.deleteIds(3, 33);
        StreamExecutionEnvironment env = Cluster.env(3).setRuntimeMode(mode);
        env.getCheckpointConfig().disableCheckpointing();
        assertThat(start(env, fileByFile().bounded()).finish()).isEqualTo(orders.rows());
    }

    @Test
    void firstReadHasTheRowsOfExpiredSnapshots() {
        orders.append(0, 5);
        orders.append(5, 10);
        orders.append(10, 15);
        orders.expireAllButHead();
        start(source()).awaitRows(rows(0, 15));
    }

    @Test
    void stepsOverCompactionsWithoutOpeningTheirFiles() {
        long first = orders.append(0, 5);
        orders.append(5, 10);
        orders.compact();
        String compacted = orders.tasks().get(0).file().location();
        orders.table().rewriteManifests().clusterBy(file -> 0).commit();
        orders.append(10, 15);

        var watch = new WatchedIO.Watch(orders);
        start(source(watch.address()).startAt(TableVersion.snapshot(first))).awaitRows(rows(0, 15));
        assertThat(watch.opened("/data/")).hasSize(3).doesNotContain(compacted);
    }

    @ParameterizedTest
    @ValueSource(strings = {"overwrite", "delete"})
    void failsOnASnapshotThatRemovesRowsUnlessToldToSkipIt(String kind) {
        orders.append(0, 5);
        Job strict = start(source()).awaitRows(rows(0, 5));
        Job skipping = start(source().skipOverwritesAndDeletes()).awaitRows(rows(0, 5));

        long removal = kind.equals("delete") ? orders.deleteIds(1) : orders.upsert(orders.range(1, 2, "changed"));
        orders.append(5, 10);

        assertThat(strict.failure())
                .contains("snapshot %s is of kind '%s'".formatted(removal, kind))
                .contains("changes(env)", "skipOverwritesAndDeletes()");
        assertThat(strict.probe().restores()).isEmpty();
        skipping.awaitRows(rows(0, 10));
    }

    @Test
    void failsOnARollback() {
        long first = orders.append(0, 5);
        orders.append(5, 10);
        Job job = start(source()).awaitRows(rows(0, 10));
        orders.table().manageSnapshots().rollbackTo(first).commit();
        assertThat(job.failure()).contains("rolled back", "changes(env)");
    }

    @Test
    void keepsItsColumnsWhenOthersAreAddedRenamedMovedOrDropped() {
        orders.append(0, 2);
        Job job = start(source().filter(Expressions.notEqual("region", "r9"))).awaitRows(rows(0, 2));
        List<String> expected = new ArrayList<>(rows(0, 2));

        orders.table()
                .updateSchema()
                .renameColumn("region", "area")
                .deleteColumn("note")
                .moveFirst("amount")
                .commit();
        orders.table().updateSchema().addColumn("note", Types.StringType.get()).commit();
        orders.append(List.of(orders.row(7, 100L, "north", "another column"), orders.row(8, 101L, "r9", "")));

        expected.add("[100, 'north', 7, null]");
        job.awaitRows(expected);
    }

    @Test
    void widenedColumnStopsTheJobAndItsSavepointGoesOnWithTheNewType() {
        orders.append(0, 2);
        var probe = new Probe();
        String savepoint = start(Cluster.env(1), source(), probe, null)
                .awaitRows(rows(0, 2))
                .stop(folder);
        Job running = start(source()).awaitRows(rows(0, 2));

        orders.table()
                .updateSchema()
                .updateColumn("amount", Types.LongType.get())
                .commit();
        orders.append(List.of(orders.row(9L, "r", 1L << 40, "wide")));

        assertThat(running.failure()).contains("column 'amount' changed from int to long", "Submit the job again");
        start(Cluster.env(1), source(), probe, savepoint).awaitRows(orders.rows());
    }

    @ParameterizedTest
    @CsvSource({"PARQUET, true", "PARQUET, false", "ORC, true", "ORC, false", "AVRO, true", "AVRO, false"})
    void everyTypeCrossesAChainAndTheNetworkUnchanged(FileFormat format, boolean objectReuse) {
        // Iceberg cannot write a variant into a table's ORC files.
        Schema types = format == FileFormat.ORC
                ? TypeUtil.selectNot(
                        ALL_TYPES, Set.of(ALL_TYPES.findField("variant").fieldId()))
                : ALL_TYPES;
        TestTable all = TestTable.create(folder.resolve("all"), types, 3).writing(format);
        all.append(RandomRecords.of(all.table().schema(), 200, 1));
        StreamExecutionEnvironment env = Cluster.withoutRestarts(Cluster.env(2));
        if (objectReuse) {
            env.getConfig().enableObjectReuse();
        }
        var rows = env.fromSource(source(all.address()).bounded().build(), WatermarkStrategy.noWatermarks(), "rows");
        var records = env.fromSource(
                source(all.address()).bounded().buildRecords(), WatermarkStrategy.noWatermarks(), "records");
        var text = new Probe.Text(all.table().schema());
        var probe = new Probe()
                .watch(rows.map(text)
                        .union(rows.rebalance().map(text), records.rebalance().map(record -> Rows.text(record))));

        assertThat(cluster.submit(env, probe).finish())
                .isEqualTo(all.rows().stream()
                        .flatMap(row -> List.of(row, row, row).stream())
                        .toList());
    }

    @Test
    void timeBelowAMillisecondIsRefusedOrCarriedAsMicroseconds() {
        orders = TestTable.create(
                folder.resolve("times"), new Schema(Types.NestedField.optional(1, "at", Types.TimeType.get())), 2);
        orders.append(List.of(orders.row(LocalTime.ofNanoOfDay(1_234_000))));
        IcebergSourceBuilder builder = source().bounded();
        // Records always hold microseconds, which must not leak into the next source of the same builder.
        builder.buildRecords();
        assertThat(start(builder).failure()).contains("'at'", "timeAsMicros()");

        StreamExecutionEnvironment env = Cluster.env(1);
        var micros = builder.timeAsMicros().build(row -> "" + row.getLong(0), TypeInformation.of(String.class));
        var probe = new Probe().watch(env.fromSource(micros, WatermarkStrategy.noWatermarks(), "micros"));
        assertThat(cluster.submit(env, probe).finish()).containsExactly("1234");
    }

    @Test
    void cancelUnderBackPressureLeavesNoThreadOrOpenFile() {
        // The first file fills the reader's queue, and the others leave a finished fetcher behind a full one.
        orders.append(0, 30_000);
        orders.append(0, 10);
        orders.append(0, 3_000);
        var watch = new WatchedIO.Watch(orders);
        Set<Thread> before = sourceThreads();
        for (int i = 0; i < 20; i++) {
            int opened = watch.opened("/data/").size();
            IcebergSourceBuilder source = source(watch.address()).option("split-size", "4 mb");
            Job job = start(Cluster.env(3), source, new Probe().blocked(true), null)
                    .await(() -> watch.opened("/data/").size() >= opened + 3 && watch.stillOpen() > 0);
            assertThat(before.containsAll(sourceThreads())).isFalse();
            job.cancel();
        }
        Job.waitUntil(
                () -> before.containsAll(sourceThreads()) && watch.stillOpen() == 0,
                () -> watch.stillOpen() + " files are open, and these threads run: " + sourceThreads());
    }

    @Test
    void passingPlanningFailuresAreToleratedUpToTheLimit() {
        orders.append(0, 5);
        var watch = new WatchedIO.Watch(orders);
        Job job = start(
                        Cluster.withoutRestarts(Cluster.env(1)),
                        source(watch.address()).option("max-allowed-planning-failures", "2"))
                .awaitRows(rows(0, 5));

        for (int round = 1; round <= 2; round++) {
            var left = new AtomicInteger(2);
            watch.fail(path -> path.contains("/snap-") && left.getAndDecrement() > 0);
            orders.append(5L * round, 5L * round + 5);
            job.awaitRows(orders.rows());
            assertThat(left).hasValueLessThan(0);
        }

        watch.fail(path -> path.contains("/snap-"));
        orders.append(15, 20);
        assertThat(job.failure())
                .contains("after 3 attempts in a row", "The store is down")
                .doesNotContain(WatchedIO.SECRET);
    }

    @Test
    void gaugesShowABacklogWhileTheJobIsBlocked() {
        long first = orders.append(0, 5);
        StreamExecutionEnvironment env = Cluster.env(1);
        env.configure(new Configuration().set(CheckpointingOptions.TOLERABLE_FAILURE_NUMBER, 100));
        var probe = new Probe();
        Job job = start(env, fileByFile().option("max-planning-snapshot-count", "1"), probe, null)
                .awaitRows(rows(0, 5));
        job.await(() -> job.metric("lastSnapshotId") == first && job.metric("snapshotLag") == 0);

        probe.blocked(true);
        for (int i = 1; i <= 12; i++) {
            orders.append(5L * i, 5L * i + 5);
        }
        // The reader holds one commit, and the enumerator plans two ahead.
        job.await(() -> job.metric("snapshotLag") == 11
                && job.metric("unassignedSplits") == 2
                && job.metric("pendingRecords") == 5);
        assertThat(job.metric("pendingBytes")).isPositive();

        probe.blocked(false);
        long bytes = orders.tasks().stream().mapToLong(task -> task.length()).sum();
        job.awaitRows(orders.rows())
                .await(() -> job.metric("snapshotLag") == 0
                        && job.metric("lastSnapshotId") == orders.head()
                        && job.metric("unassignedSplits") == 0
                        && job.metric("pendingRecords") == 0
                        && job.metric("Source: table\\.0\\.numRecordsIn") == 65
                        && job.metric("Job\\.Source: table ->[^.]*\\.0\\.numBytesIn") == bytes);
    }

    private static Set<Thread> sourceThreads() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().matches("(Source Data Fetcher|SourceCoordinator).*"))
                .collect(Collectors.toSet());
    }
}
