package dev.lakeferry.sync;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.testing.Events;
import dev.lakeferry.sync.testing.SyncTestBase;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Targets that are partitioned by a column outside their key. */
class SyncCrossPartitionTest extends SyncTestBase {
    private TestTable source;

    @BeforeEach
    void createSource() {
        source = TestTable.create(from(), Events.SCHEMA, Events.BY_DAY, 2);
        source.append(List.of(
                source.row(1L, Events.START, "a"), source.row(2L, Events.START, "b"), source.row(3L, null, "a")));
    }

    @Test
    void aRowThatMovesLeavesItsPartition() {
        sync(tables().key("id").partitionBy("dt=day(ts)", "kind"));
        source.copyOnWrite(row -> row.get(0).equals(2L) ? null : source.row(row.get(0), Events.START.plusDays(1), "c"));
        sync(tables().key("id").parallelism(3));

        assertThat(target().primaryKeys()).containsExactly("id");
        assertThat(PaimonTables.rows(target()))
                .extracting(row -> row.get(0) + " " + row.get(2) + " " + row.get(4))
                .containsExactlyInAnyOrder("1 c 2026-01-02", "3 c 2026-01-02");
        assertEqual(verify());
    }

    @Test
    void aDuplicateKeyInAnotherPartitionCountsOnce() {
        source.append(List.of(source.row(1L, Events.START, "z")));

        assertFails(() -> sync(tables().key("id").partitionBy("kind").failOnDuplicateKey()), "in 1 surplus rows");
    }

    @ParameterizedTest
    @CsvSource({"bucket, 2", "bucket, -2", "cross-partition-upsert.index-ttl, 1d"})
    void anOptionThatWouldLeaveOldRowsIsRefusedBeforeAnythingIsMade(String key, String value) {
        assertFails(() -> sync(tables().key("id").partitionBy("kind").tableOption(key, value)), key + "=" + value);
        assertThat(to()).doesNotExist();
    }
}
