package dev.lakeferry.sql;

import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.source.testing.TestTable;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Set;
import org.apache.flink.core.execution.JobClient;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("slow")
class StreamingReadTest extends SqlTestBase {
    private static final String OFTEN = "/*+ OPTIONS('monitor-interval' = '100ms') */";

    @Test
    void totalsStayRightThroughAnUpdateADeleteAndARollback() {
        TestTable orders = orders();
        long first = orders.append(List.of(
                orders.row(1L, "north", 5, null), orders.row(2L, "north", 7, null), orders.row(3L, "south", 1, null)));
        streaming();
        run(
                "CREATE TABLE pai.shop.totals (region STRING, total BIGINT, PRIMARY KEY (region) NOT ENFORCED) WITH ('bucket' = '3')");
        JobClient job =
                start("INSERT INTO pai.shop.totals SELECT region, SUM(amount) FROM ice.shop.orders %s GROUP BY region"
                        .formatted(OFTEN));

        awaitWritten(job, "totals", List.of("north, 12", "south, 1"));
        orders.upsert(List.of(orders.row(2L, "west", 9, null)));
        awaitWritten(job, "totals", List.of("north, 5", "south, 1", "west, 9"));
        orders.deleteIds(3);
        awaitWritten(job, "totals", List.of("north, 5", "west, 9"));
        orders.table().manageSnapshots().rollbackTo(first).commit();
        awaitWritten(job, "totals", List.of("north, 12", "south, 1"));
    }

    @Test
    void theKeyOrTheOptionChoosesTheChangelog() {
        orders();
        iceberg("log", TestTable.KEYLESS_ORDERS);
        streaming();

        assertThat(plan("SELECT * FROM ice.shop.orders"))
                .containsPattern("TableSourceScan.*changelogMode=\\[I,UA,P?D]");
        assertThat(plan("SELECT * FROM ice.shop.log")).containsPattern("TableSourceScan.*changelogMode=\\[I,D]");
        assertThat(plan("SELECT * FROM ice.shop.orders /*+ OPTIONS('changelog-mode' = 'Retract') */"))
                .contains("changelogMode=[I,D]")
                .doesNotContain("ChangelogNormalize");
        assertThat(plan("SELECT * FROM ice.shop.orders /*+ OPTIONS('changelog-mode' = 'append') */"))
                .containsPattern("TableSourceScan.*changelogMode=\\[I]");
        assertRefused("SELECT * FROM ice.shop.log /*+ OPTIONS('changelog-mode' = 'upsert') */")
                .contains("no primary key", "'retract'");
    }

    @Test
    void aReadOfAppendsStopsAtADelete() {
        TestTable orders = orders();
        orders.append(0, 2);
        streaming();
        run("CREATE TABLE pai.shop.ids (id BIGINT)");
        assertRefused("INSERT INTO pai.shop.ids SELECT id FROM ice.shop.orders")
                .contains("no primary key", "'changelog-mode' = 'append'");
        JobClient job = start(
                "INSERT INTO pai.shop.ids SELECT id FROM ice.shop.orders /*+ OPTIONS('changelog-mode' = 'append', 'monitor-interval' = '100ms') */");
        orders.append(2, 3);
        awaitWritten(job, "ids", List.of("0", "1", "2"));

        long deleting = orders.deleteIds(0);

        assertThatThrownBy(() -> job.getJobExecutionResult().get()).hasStackTraceContaining("" + deleting);
    }

    @Test
    void changesNeedCheckpointsAndOneSnapshotDoesNot() {
        orders().append(0, 2);
        open();

        assertRefused("SELECT * FROM ice.shop.orders").contains("SET 'execution.checkpointing.interval'");
        assertThat(query("SELECT id FROM ice.shop.orders /*+ OPTIONS('streaming' = 'false') */"))
                .containsExactlyInAnyOrder("0", "1");
        streaming("execution.checkpointing.unaligned.enabled", "true");
        assertRefused("SELECT * FROM ice.shop.orders").contains("unaligned");
    }

    @Test
    void deletesByKeyPassColumnsThatAreNotNull() {
        TestTable table = iceberg(
                "t",
                new Schema(
                        List.of(
                                required(1, "id", Types.LongType.get()),
                                required(2, "n", Types.IntegerType.get()),
                                required(3, "s", Types.StringType.get())),
                        Set.of(1)));
        table.append(List.of(table.row(1L, 2, "a"), table.row(2L, 5, "b")));
        streaming();
        run("CREATE TABLE pai.shop.t (id BIGINT, n INT NOT NULL, s STRING NOT NULL, PRIMARY KEY (id) NOT ENFORCED)");
        JobClient job = start("INSERT INTO pai.shop.t SELECT id, 10 / n, UPPER(s) FROM ice.shop.t " + OFTEN);
        awaitWritten(job, "t", List.of("1, 5, A", "2, 2, B"));

        table.deleteIds(1);

        awaitWritten(job, "t", List.of("2, 2, B"));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "t - INTERVAL '1' SECOND | 'changelog-mode' = 'append'",
                "SOURCE_WATERMARK() | 'watermark-column' = 'ts'"
            })
    void watermarksCloseWindows(String watermark, String option) {
        TestTable events = iceberg("events", new Schema(optional(1, "ts", Types.TimestampType.withoutZone())));
        LocalDateTime start = LocalDateTime.of(2024, 1, 1, 0, 0);
        events.append(List.of(events.row(start), events.row(start.plusSeconds(5))));
        streaming("parallelism.default", "1");
        run("CREATE TABLE pai.shop.counts (n BIGINT)", """
                CREATE TEMPORARY TABLE events (ts TIMESTAMP(6), t AS CAST(ts AS TIMESTAMP(3)), WATERMARK FOR t AS %s)
                WITH ('connector' = 'lakeferry-iceberg', 'path' = '$/lake/shop/events', 'monitor-interval' = '100ms', %s)""".formatted(watermark, option));
        JobClient job = start(
                "INSERT INTO pai.shop.counts SELECT COUNT(*) FROM TABLE(TUMBLE(TABLE events, DESCRIPTOR(t), INTERVAL '1' MINUTE)) GROUP BY window_start, window_end");

        events.append(List.of(events.row(start.plusHours(1))));

        awaitWritten(job, "counts", List.of("2"));
    }

    @Test
    void aWatermarkOnAKeyedTableOutlivesDeletes() {
        TestTable events = iceberg(
                "events",
                new Schema(
                        List.of(
                                required(1, "id", Types.LongType.get()),
                                optional(2, "ts", Types.TimestampType.withoutZone())),
                        Set.of(1)));
        events.append(List.of(
                events.row(1L, LocalDateTime.of(2024, 1, 1, 0, 0)),
                events.row(2L, LocalDateTime.of(2024, 1, 2, 0, 0))));
        streaming();
        run(
                "CREATE TABLE pai.shop.ids (id BIGINT, PRIMARY KEY (id) NOT ENFORCED)",
                "CREATE TEMPORARY TABLE events (t AS CAST(ts AS TIMESTAMP(3)), WATERMARK FOR t AS t) WITH ('monitor-interval' = '100ms') LIKE ice.shop.events");
        JobClient job = start("INSERT INTO pai.shop.ids SELECT id FROM events");
        awaitWritten(job, "ids", List.of("1", "2"));

        events.deleteIds(1);

        awaitWritten(job, "ids", List.of("2"));
    }
}
