package dev.lakeferry.sync;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.testing.SyncJobs;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CancellationException;
import java.util.function.ToLongFunction;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.runtime.testutils.InMemoryReporter;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The library as a plain Java program uses it, with no cluster. */
class TableSyncTest {
    @TempDir
    Path folder;

    private TableSync.Builder tables() {
        return TableSync.between(
                        folder.resolve("lake").toString(),
                        folder.resolve("copy").toString())
                .parallelism(1)
                .interval(Duration.ofMillis(20));
    }

    @Test
    void aJobInThisProcessReportsItsProgressAndEndsWhenItIsClosed() throws Exception {
        var source = TestTable.orders(folder.resolve("lake"));
        source.append(0, 10);
        TableSync sync = tables().build();

        SyncJob job = sync.follow();
        try (job) {
            assertThat(job.isBounded()).isFalse();
            assertThat(job.watch(progress ->
                            progress.rows() == 10 && progress.status().upToDate()))
                    .isEmpty();
        }

        assertThatThrownBy(job::await).isInstanceOf(CancellationException.class);
        source.deleteIds(3);
        assertThat(sync.status().snapshotsBehind()).isEqualTo(1);
        assertThat(sync.catchUp().await())
                .extracting(SyncResult::rows, SyncResult::sourceSnapshot, SyncResult::note)
                .containsExactly(1L, source.head(), null);
    }

    @Test
    void aRunWithNothingToDoStartsNoFlink() throws Exception {
        var source = TestTable.orders(folder.resolve("lake/shop/orders"));
        source.append(0, 10);
        // No Flink can start with this.
        var broken = new Configuration().set(RestOptions.BIND_PORT, "none");
        TableSync.Builder one = TableSync.between(source.location(), folder + "/copy/shop.db/orders");
        WarehouseSync all = WarehouseSync.between(folder + "/lake", folder + "/copy")
                .tables("*")
                .flinkSettings(broken)
                .build();
        one.parallelism(1).build().catchUp().await();
        TableSync alone = one.flinkSettings(broken).build();

        assertThat(alone.catchUp().await())
                .extracting(SyncResult::rows, SyncResult::sourceSnapshot)
                .containsExactly(0L, source.head());
        assertThat(all.catchUp().await().tables())
                .containsExactly(new TableReport(
                        "shop.orders", TableReport.State.UP_TO_DATE, source.head(), null, null, null, null));

        TestTable.orders(folder.resolve("lake/shop/new"));
        assertThatThrownBy(all::catchUp).hasStackTraceContaining("Invalid port range");
        source.table().updateSchema().addColumn("more", Types.LongType.get()).commit();
        assertThatThrownBy(alone::catchUp).hasStackTraceContaining("Invalid port range");
    }

    @Test
    void networkBuffersThatCannotFitAreRefusedBeforeATargetIsMade() {
        TestTable.orders(folder.resolve("lake"));
        var tooMuch = new Configuration()
                .set(
                        TaskManagerOptions.NETWORK_MEMORY_MIN,
                        new MemorySize(Runtime.getRuntime().maxMemory()));

        assertThatThrownBy(tables().flinkSettings(tooMuch).build()::catchUp)
                .hasMessageContainingAll("network buffers", "--parallelism", "-Xmx");
        assertThat(folder.resolve("copy")).doesNotExist();
    }

    @Test
    void theJobReportsEveryMetricOfTheManual() throws Exception {
        var source = TestTable.create(folder.resolve("lake"), TestTable.KEYLESS_ORDERS, 2);
        var noise = new Random(1);
        List<Record> large = source.range(0, 1_500, "");
        large.forEach(row -> row.setField("note", new BigInteger(8_000, noise).toString(32)));
        source.append(large);
        long bytes = source.tasks().get(0).file().fileSizeInBytes();

        InMemoryReporter metrics = InMemoryReporter.create();
        try (SyncJob job = tables().flinkSettings(metrics.addToConfiguration(new Configuration()))
                .build()
                .follow()) {
            ToLongFunction<String> metric =
                    name -> metrics.findMetric(job.client().getJobID(), "\\." + name + "$")
                            .map(found -> found instanceof Counter counter
                                    ? counter.getCount()
                                    : ((Number) ((Gauge<?>) found).getValue()).longValue())
                            .orElse(Long.MIN_VALUE);
            SyncJobs.await(() -> metric.applyAsLong("bytesCommitted") > 0 && metric.applyAsLong("lagMillis") == 0);
            Map<String, Long> loaded = Map.of(
                    "rowsWritten",
                    1_500L,
                    "filesCopied",
                    1L,
                    "commits",
                    1L,
                    "bytesCommitted",
                    bytes,
                    "snapshotsBehind",
                    0L,
                    "failures",
                    0L);
            loaded.forEach((name, value) ->
                    assertThat(metric.applyAsLong(name)).as(name).isEqualTo(value));
            assertThat(metric.applyAsLong("lastCommitMillis")).isPositive();

            // The source cannot be loaded for a while.
            Files.move(folder.resolve("lake"), folder.resolve("away"));
            SyncJobs.await(() -> metric.applyAsLong("failures") > 0);
            Files.move(folder.resolve("away"), folder.resolve("lake"));
            source.append(0, 1);
            SyncJobs.await(() -> metric.applyAsLong("commits") == 2);
            assertThat(Files.readString(Path.of(System.getProperty("lakeferry.root"), "docs/library.md")))
                    .contains(loaded.keySet().stream()
                            .map(name -> "`" + name + "`")
                            .toList());
        }
    }

    @Test
    void settingsThatExcludeEachOtherAreRefusedBeforeAnyTableIsOpened() {
        assertThatThrownBy(() -> tables().key("id").noKey().build())
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("exclude each other");
        assertThatThrownBy(() -> tables().interval(Duration.ZERO)).hasMessageContaining("from 1ms to 365d");
        assertThatThrownBy(() -> tables().parallelism(0)).hasMessageContaining("1 or more");
        assertThatThrownBy(() -> tables().parallelism(65).build().catchUp())
                .isInstanceOf(SyncException.class)
                .hasMessageContaining("without a cluster");
        assertThat(folder).isEmptyDirectory();
    }
}
