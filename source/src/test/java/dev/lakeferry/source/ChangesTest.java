package dev.lakeferry.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.source.model.PlanLimits;
import dev.lakeferry.source.testing.Cluster;
import dev.lakeferry.source.testing.Job;
import dev.lakeferry.source.testing.Probe;
import dev.lakeferry.source.testing.Rows;
import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.source.testing.WatchedIO;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.UnaryOperator;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expressions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code changes(env)} and {@code retractions(env)} on Flink. */
class ChangesTest extends OnFlink {
    private static final int KEYS = 24;
    private static final int VERSIONS = 10;

    private final StreamExecutionEnvironment env = Cluster.env(2);

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(strings = {"upserts", "upserts in two waves", "retractions"})
    void eachKeysChangesArriveOnceAndInOrderThroughShufflesFailoversAndRescales(String mode) {
        orders.table().updateSpec().addField("region").commit();
        var random = new Random(mode.length());
        orders.append(version(0));
        for (int version = 1; version < VERSIONS; version++) {
            int amount = version;
            switch (version % 3) {
                case 0 -> orders.upsert(version(version));
                case 1 -> orders.deleteAt(orders.live(), version(version));
                default -> orders.copyOnWrite(row -> row.copy("amount", amount));
            }
        }
        List<String> expected = new ArrayList<>();
        for (int version = 0; version < VERSIONS; version++) {
            for (Record row : version(version)) {
                if (version > 0 && !mode.equals("upserts")) {
                    expected.add("-D"
                            + Rows.text(
                                    mode.equals("retractions")
                                            ? row.copy("amount", version - 1)
                                            : orders.row(row.get(0))));
                }
                expected.add((version == 0 || mode.equals("retractions") ? "" : "+U") + Rows.text(row));
            }
        }

        var probe = new Probe();
        String savepoint = null;
        int[] parallelisms = {3, 2, 4};
        for (int run = 0; run < parallelisms.length; run++) {
            int restores = probe.restores().size() + (run == 0 ? 0 : 1);
            Job job = shuffled(mode, parallelisms[run], probe, savepoint);
            int share = expected.size() / parallelisms.length;
            int failAt = run * share + 1 + random.nextInt(share / 2);

            job.await(() -> probe.checkpointed() > 0
                    && probe.count() >= failAt
                    && probe.restores().size() == restores);
            if (run == 1) {
                job.loseJobManager();
            } else {
                probe.failOnce();
            }
            job.await(() -> probe.restores().size() > restores);
            if (run < parallelisms.length - 1) {
                savepoint = job.stop(folder);
            } else {
                job.await(() -> probe.count() >= expected.size()).awaitCheckpoint();
            }
        }
        assertThat(byKey(probe.inOrder())).isEqualTo(byKey(expected));
    }

    @Test
    void savepointInsideTheDeletesOfATwoWaveStepRestoresAtAnotherParallelism() {
        orders.table().updateSpec().addField("region").commit();
        long first = orders.append(0, 1_500);
        List<String> expected =
                new ArrayList<>(orders.rows().stream().map(row -> "-D" + row).toList());
        orders.copyOnWrite(row -> row.copy("note", "changed"));
        expected.addAll(orders.rows());
        var probe = new Probe().slow(true);
        UnaryOperator<IcebergSourceBuilder> range =
                source -> source.startAfter(TableVersion.snapshot(first)).bounded();

        String savepoint = start(env, range.apply(fileByFile().retractions(env)), probe, null)
                .await(() -> probe.count() > 0)
                .stop(folder);
        assertThat(probe.count()).isLessThan(1_500);
        StreamExecutionEnvironment wider = Cluster.env(4);
        start(wider, range.apply(fileByFile().retractions(wider)), probe.slow(false), savepoint)
                .finish();

        assertThat(byKey(probe.inOrder())).isEqualTo(byKey(expected));
    }

    @Test
    void upsertsAndADeleteOfOneKeyAllArrive() {
        orders.append(1, 2);
        Job job = start(env, source().changes(env)).awaitRows(rows(1, 2));
        orders.upsert(orders.range(1, 2, "a"));
        job.await(() -> job.probe().count() == 2);
        orders.upsert(orders.range(1, 2, "b"));
        job.await(() -> job.probe().count() == 3);
        orders.deleteIds(1);
        job.await(() -> job.probe().count() == 4);

        assertThat(job.probe().inOrder())
                .containsExactly(
                        "[1, 'r1', 1, 'new']", "+U[1, 'r1', 1, 'a']", "+U[1, 'r1', 1, 'b']", "-D[1, null, null, null]");
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void eachRowIsDeletedOnceByPositionFilesAndVectors(int secondVersion) {
        long first = orders.append(0, 6);
        for (int i = 0; i < 4; i++) {
            if (i == 2) {
                orders.table()
                        .updateProperties()
                        .set("format-version", "" + secondVersion)
                        .commit();
            }
            orders.deleteAt(orders.live().subList(0, 1), List.of());
        }
        assertThat(since(first, source().retractions(env).option("max-planning-snapshot-count", "1")))
                .isEqualTo(rows(0, 4).stream().map(row -> "-D" + row).toList());
    }

    @Test
    void rollbackTakesItsRowsBack() {
        long first = orders.append(0, 1);
        orders.append(1, 2);
        Job job = start(env, source().retractions(env)).awaitRows(rows(0, 2));
        orders.table().manageSnapshots().rollbackTo(first).commit();
        orders.append(2, 3);

        List<String> expected = new ArrayList<>(rows(0, 3));
        expected.add("-D" + rows(1, 2).get(0));
        job.awaitRows(expected);
    }

    @Test
    void thousandUpsertsByEqualityDeleteOpenNoOldDataFile() {
        long first = orders.append(0, 20_000);
        String old = orders.tasks().get(0).file().location();
        for (int i = 0; i < 4; i++) {
            orders.upsert(orders.range(5_000L * i, 5_000L * i + 250, "changed"));
        }
        var watch = new WatchedIO.Watch(orders);

        assertThat(since(first, source(watch.address()).changes(env)))
                .hasSize(1_000)
                .allMatch(record -> record.startsWith("+U") && record.contains("changed"));
        assertThat(watch.opened("/data/")).isNotEmpty().doesNotContain(old);
    }

    @Test
    void copyOnWriteOfOneRowEmitsOneRecordAndACompactionNone() {
        long first = orders.append(0, 500);
        orders.copyOnWrite(row -> row.get(0).equals(7L) ? row.copy("note", "changed") : row);
        orders.compact();
        assertThat(since(first, source().changes(env))).containsExactly("+U[7, 'r1', 7, 'changed']");
    }

    @Test
    void backlogCoalescesUnlessSnapshotsPerPlanAreCapped() {
        long first = orders.append(0, 3);
        for (int i = 0; i < 6; i++) {
            orders.upsert(orders.range(1, 2, "v" + i));
        }
        assertThat(since(first, source().changes(env))).containsExactly("+U[1, 'r1', 1, 'v5']");
        assertThat(since(first, source().changes(env).option("max-planning-snapshot-count", "3")))
                .containsExactly("+U[1, 'r1', 1, 'v2']", "+U[1, 'r1', 1, 'v5']");
    }

    @Test
    void rowThatAnUpdateMovesOutOfTheFilterIsDeleted() {
        long first = orders.append(0, 3);
        orders.upsert(orders.range(1, 2, "gone"));
        assertThat(since(first, source().changes(env).filter(Expressions.equal("note", "new"))))
                .containsExactly("-D[1, null, null, null]");
    }

    @Test
    void nullKeyStopsTheJobAndNamesTheColumn() {
        orders.append(List.of(orders.row(1L, null, 1, "")));
        assertThat(start(env, source().changes(env).key("Region")).failure())
                .contains("no value in key column 'region'");
    }

    @Test
    void rowsThatShareAKeyAllArriveAndTheKeyOutlivesTheLossOfOne() {
        orders = TestTable.create(folder.resolve("keyless"), TestTable.KEYLESS_ORDERS, 2);
        orders.append(List.of(orders.row(1L, "a", 1, ""), orders.row(1L, "b", 2, "")));
        Job job = start(env, source().changes(env).key("id")).awaitRows(orders.rows());
        List<String> expected = new ArrayList<>(orders.rows());

        orders.deleteAt(orders.live().subList(0, 1), List.of());
        expected.add("+U[1, 'b', 2, '']");
        job.awaitRows(expected);
    }

    @Test
    void oneSnapshotNeedsNoCheckpointsAndRunsInBatchMode() {
        orders.append(0, 5);
        orders.deleteIds(2);
        env.setRuntimeMode(RuntimeExecutionMode.BATCH).getCheckpointConfig().disableCheckpointing();
        assertThat(start(env, source().changes(env).bounded()).finish()).isEqualTo(orders.rows());
    }

    @ParameterizedTest
    @CsvSource({
        "execution.checkpointing.unaligned.enabled, true, unaligned checkpoints",
        "execution.checkpointing.mode, AT_LEAST_ONCE, at-least-once",
        "execution.runtime-mode, BATCH, the runtime mode is BATCH",
        "execution.runtime-mode, AUTOMATIC, the runtime mode is AUTOMATIC"
    })
    void settingThatBreaksTheOrderIsRefusedBeforeAndAfterBuild(String key, String value, String cause) {
        IcebergSourceBuilder builder =
                source().changes(env).startAt(TableVersion.earliest()).bounded();
        new Probe()
                .watch(env.fromSource(builder.build(), WatermarkStrategy.noWatermarks(), "table")
                        .map(Object::toString));

        env.configure(Configuration.fromMap(Map.of(key, value)));

        assertThatThrownBy(builder::build).hasMessageContainingAll("Cannot read changes in order", cause);
        assertThatThrownBy(() -> env.getStreamGraph().getJobGraph()).hasStackTraceContaining(cause);
    }

    @Test
    void changesWithoutCheckpointsAreRefused() {
        env.getCheckpointConfig().disableCheckpointing();
        assertThatThrownBy(source().retractions(env)::build).hasMessageContaining("checkpointing is off");
    }

    @Test
    void stopSucceedsWhereItsSavepointIsTheCheckpointThatAWaveWaitsFor() {
        orders.append(version(0));
        orders.upsert(version(1));
        for (int run = 0; run < 5; run++) {
            StreamExecutionEnvironment next = Cluster.env(2).enableCheckpointing(3_600_000);
            IcebergSourceBuilder source =
                    source().changes(next).startAt(TableVersion.earliest()).option("max-planning-snapshot-count", "1");
            Job job = start(next, source);
            job.await(() -> job.probe().count() == KEYS
                            && job.metric("pendingRecords") == 0
                            && job.metric("unassignedSplits") > 0)
                    .stop(folder);
            assertThat(job.finish()).hasSize(KEYS);
        }
    }

    private List<String> since(long snapshot, IcebergSourceBuilder source) {
        return start(env, source.startAfter(TableVersion.snapshot(snapshot)).bounded())
                .finish();
    }

    private List<Record> version(int version) {
        return orders.range(0, KEYS, "").stream()
                .map(row -> row.copy("amount", version))
                .toList();
    }

    private Job shuffled(String mode, int parallelism, Probe probe, String savepoint) {
        StreamExecutionEnvironment next = Cluster.env(parallelism);
        IcebergSourceBuilder source =
                fileByFile().startAt(TableVersion.earliest()).option("max-planning-snapshot-count", "1");
        if (mode.equals("upserts in two waves")) {
            source.settings().limits = new PlanLimits(2, 0);
        }
        source = mode.equals("retractions") ? source.retractions(next) : source.changes(next);
        probe.watch(Probe.text(next, source.build(), orders.table().schema())
                .rebalance()
                .map(ChangesTest::dawdle)
                .keyBy(ChangesTest::keyOf)
                .map(record -> record));
        return cluster.submit(next, probe, savepoint);
    }

    private static String dawdle(String record) {
        LockSupport.parkNanos(ThreadLocalRandom.current().nextInt(8) == 0 ? 15_000_000 : 0);
        return record;
    }

    private static String keyOf(String record) {
        return record.substring(record.indexOf('['), record.indexOf(','));
    }

    private static Map<String, List<String>> byKey(List<String> records) {
        Map<String, List<String>> changes = new HashMap<>();
        records.forEach(record ->
                changes.computeIfAbsent(keyOf(record), key -> new ArrayList<>()).add(record));
        return changes;
    }
}
