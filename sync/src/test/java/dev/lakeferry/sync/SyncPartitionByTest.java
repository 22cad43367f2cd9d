package dev.lakeferry.sync;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.testing.Events;
import dev.lakeferry.sync.testing.OtherJob;
import dev.lakeferry.sync.testing.SyncTestBase;
import java.time.OffsetDateTime;
import java.util.List;
import org.apache.iceberg.types.Types;
import org.apache.paimon.schema.SchemaChange;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The partitions that a user chooses for a target, and what sync says and follows of its layout. */
class SyncPartitionByTest extends SyncTestBase {
    private TestTable source;

    @BeforeEach
    void createSource() {
        source = TestTable.create(from(), Events.SCHEMA, Events.BY_DAY, 2);
        source.append(List.of(
                source.row(1L, OffsetDateTime.parse("2026-01-31T23:30-02:00"), "a"),
                source.row(2L, OffsetDateTime.parse("1969-12-31T23:59:59.999999Z"), "b"),
                source.row(3L, null, "a")));
    }

    @ParameterizedTest
    @CsvSource({
        "dt=day(ts), dt, 2026-02-01, 1969-12-31",
        "' H = Hours( TS ) ', H, 2026-02-01-01, 1969-12-31-23",
        "month(ts), ts_month, 2026-02, 1969-12",
        "y=year(ts), y, 2026, 1969"
    })
    void aDerivedColumnHoldsTheTimeInUtc(String typed, String name, String first, String second) {
        sync(tables().partitionBy(typed));

        assertThat(target().partitionKeys()).containsExactly(name);
        assertThat(idsAndLastColumn()).containsExactlyInAnyOrder("1 " + first, "2 " + second, "3 null");
        assertEqual(verify());
    }

    @Test
    void aDerivedColumnOutlastsSchemaChangesAndNeedsNoFlagLater() {
        sync(tables().partitionBy("dt=day(ts)", "kind"));
        source.table()
                .updateSchema()
                .renameColumn("ts", "at")
                .addColumn("more", Types.IntegerType.get())
                .commit();
        source.append(List.of(source.row(4L, Events.START, "c", null, 1)));
        sync(tables().partitionBy("dt=day(ts)", "kind"));
        source.copyOnWrite(row -> row.get(0).equals(1L) ? null : row);
        sync();

        assertThat(idsAndLastColumn()).containsExactlyInAnyOrder("4 2026-01-01", "2 1969-12-31", "3 null");
        assertThat(status().upToDate()).isTrue();
        assertEqual(verify());
        assertFails(() -> sync(tables().partitionBy("dt=month(at)")), "partitions (dt=day(at), kind)", "--recreate");
        source.table().updateSpec().removeField("ts_day").commit();
        assertFails(() -> sync(tables().columns("id", "kind").resync()), "'dt'", "dropped or left out");
    }

    @Test
    void aColumnDerivedFromTheKeyJoinsTheKey() {
        source.copyOnWrite(row -> row.get(1) == null ? null : row);
        sync(tables().key("id", "ts").partitionBy("dt=day(ts)"));
        source.copyOnWrite(row -> row.get(0).equals(2L) ? null : row);
        sync();

        assertThat(target().primaryKeys()).containsExactly("id", "ts", "dt");
        assertThat(idsAndLastColumn()).containsExactly("1 2026-02-01");
        assertEqual(verify());
    }

    @ParameterizedTest
    @CsvSource({
        "ts, , dt=day(ts)",
        "dt=week(ts), , only hour",
        "dt=day(kind), , is a string",
        "kind=day(ts), , column of that name",
        "kimd, , no such column",
        "id, id, not a partition"
    })
    void whatCannotBeExactIsRefusedBeforeAnythingIsMade(String typed, String key, String reason) {
        assertFails(() -> sync(tables().partitionBy(typed).key(key == null ? "" : key)), reason);
        assertThat(to()).doesNotExist();
    }

    @Test
    void paimonsOwnOptionMustAgreeWithThePartitions() {
        assertFails(
                () -> sync(tablesWith("partition=id").partitionBy("kind")), "partition=id", "[kind]", "--partition-by");
        sync(tablesWith("partition=kind").partitionBy("kind"));
        assertThat(target().partitionKeys()).containsExactly("kind");
    }

    @Test
    void aNewTargetIsDescribedOnce() throws Exception {
        source.table().replaceSortOrder().asc("id").commit();
        source.table().manageSnapshots().createTag("audit", source.head()).commit();
        for (boolean first : List.of(true, false)) {
            SyncJob job = tables().partitionBy("kind").build().catchUp();
            job.await();
            if (first) {
                assertThat(job.created().orElseThrow())
                        .contains(
                                "no key, partitions (kind), no buckets",
                                "partitioning (day(ts)); sort order (id)",
                                "tags and branches (audit)");
            } else {
                assertThat(job.created()).isEmpty();
            }
        }
    }

    @Test
    void theCommentIsFollowedWhenTheSourceChangesIt() throws Exception {
        sync();
        source.table().updateProperties().set("comment", "Clicks").commit();
        sync();
        assertThat(target().comment()).contains("Clicks");

        new OtherJob(to()).alter(SchemaChange.updateComment("Ours"));
        sync();
        assertThat(target().comment()).contains("Ours");

        source.table().updateProperties().remove("comment").commit();
        sync();
        assertThat(target().comment()).isEmpty();
    }

    private List<String> idsAndLastColumn() {
        return PaimonTables.rows(target()).stream()
                .map(row -> row.get(0) + " " + row.get(row.size() - 1))
                .toList();
    }
}
