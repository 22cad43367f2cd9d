package dev.lakeferry.sync;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.sink.engine.TableAccess;
import dev.lakeferry.source.model.PlanLimits;
import dev.lakeferry.source.model.TableAddress;
import dev.lakeferry.source.testing.FastLocalFileSystem;
import dev.lakeferry.source.testing.RandomRecords;
import dev.lakeferry.source.testing.Rows;
import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.internal.job.JobCounters;
import dev.lakeferry.sync.internal.job.SyncTopology;
import dev.lakeferry.sync.internal.table.SyncRequest;
import dev.lakeferry.sync.internal.table.SyncSetup;
import dev.lakeferry.sync.testing.SyncJobs;
import dev.lakeferry.sync.testing.SyncTestBase;
import dev.lakeferry.sync.testing.TargetRows;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Path;
import java.time.LocalTime;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Types;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.manifest.ManifestEntry;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SyncTest extends SyncTestBase {

    @Test
    void createsTheTargetAsTheSourceIsNowAndGoesOnFromItsPosition() {
        var source = TestTable.orders(from());
        source.append(0, 50);
        source.table().updateProperties().set("comment", "All orders").commit();
        source.table()
                .updateSchema()
                .renameColumn("note", "remark")
                .addColumn("late", Types.DateType.get(), "New")
                .commit();
        assertSyncs(source);

        assertThat(target().primaryKeys()).containsExactly("id");
        assertThat(target().comment()).contains("All orders");
        assertThat(target().rowType().getFields())
                .extracting(field -> field.name() + ":" + field.description())
                .containsExactly("id:null", "region:Where it goes", "amount:null", "remark:null", "late:New");

        source.upsert(source.range(40, 60, "changed"));
        source.deleteIds(1, 2);
        assertThat(sync())
                .extracting(SyncResult::rows, SyncResult::sourceSnapshot, SyncResult::note)
                .containsExactly(22L, source.head(), null);
        long commits = target().snapshotManager().latestSnapshotId();
        assertSyncs(source);
        assertThat(target().snapshotManager().latestSnapshotId()).isEqualTo(commits);
    }

    @Test
    void anEmptySourceGivesAnEmptyTableAndThePositionMovesWithNoRows() {
        var source = TestTable.orders(from());
        assertSyncs(source);
        assertEqual(verify());
        source.append(0, 5);
        source.append(5, 9);
        assertSyncs(source);

        source.compact();
        assertThat(sync().rows()).isEqualTo(0);
        assertThat(TargetRows.recorded(target())).isEqualTo(source.head());

        FastLocalFileSystem.tables()
                .buildTable(from().toString(), TestTable.ORDERS)
                .replaceTransaction()
                .commitTransaction();
        source.table().refresh();
        assertThat(source.head()).isNull();
        assertSyncs(source);
    }

    @Test
    void keepsOnlyThePartitionsThatTheKeyDecides() {
        var source = TestTable.create(from(), TestTable.ORDERS, byRegion(), 2);
        source.append(0, 9);
        assertSyncs(source);
        assertThat(target().partitionKeys()).isEmpty();

        Path other = folder.resolve("other");
        sync(between(from(), other).key(" Region", " ID"));
        assertThat(PaimonTables.load(other).partitionKeys()).containsExactly("region");
        assertThat(PaimonTables.load(other).primaryKeys()).containsExactly("region", "id");
    }

    @Test
    void withNoKeyOnlyThePartitionsThatLostRowsAreReplaced() {
        var source = TestTable.create(from(), TestTable.KEYLESS_ORDERS, byRegion(), 2);
        source.append(0, 9);
        source.append(0, 9);
        source.append(List.of(source.row(1L, null), source.row(2L, ""), source.row(3L, "a/b=c")));
        assertSyncs(source);
        Set<String> before = fileNames();

        source.deleteAt(
                source.live().stream()
                        .filter(row -> Set.of("r1", "").contains(row.row().getField("region") + ""))
                        .limit(3)
                        .toList(),
                source.range(11, 12, "added"));
        assertSyncs(source);

        before.removeAll(fileNames());
        assertThat(before)
                .as("the files that went: those of r1 and of the empty region")
                .hasSize(2);
        TargetRows.assertEverySnapshotEqual(source, target());
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(
            strings = {
                "bucket=-1",
                "deletion-vectors.enabled=true",
                "changelog-producer=input",
                "changelog-producer=lookup",
                "changelog-producer=full-compaction",
                "file.format=orc"
            })
    void mirrorsIntoEachKindOfKeyedTable(String option) {
        var source = TestTable.orders(from());
        source.append(0, 100);
        assertSyncs(source, tablesWith(option));
        source.upsert(source.range(90, 110, "changed"));
        source.deleteIds(3, 4);
        assertSyncs(source, tablesWith(option).parallelism(3));
        if (option.startsWith("changelog")) {
            assertThat(PaimonTables.changelog(target()))
                    .extracting(row -> row.get(0) + "" + row.get(1))
                    .contains("-D3", "-D4");
        }
        source.deleteIds(5);
        assertSyncs(source, tables().resync());
        source.upsert(source.range(0, 20, "again"));
        assertSyncs(source);
        assertEqual(verify());
    }

    @Test
    void mirrorsIntoABucketedTableWithNoKey() {
        var source = TestTable.create(from(), TestTable.KEYLESS_ORDERS, 2);
        source.append(0, 30);
        assertSyncs(source, tables().tableOption("bucket", "3").tableOption("bucket-key", "id"));
        source.append(0, 30);
        assertSyncs(source);
        source.deleteIds(7);
        assertSyncs(source);
    }

    @Test
    void aRowThatLeavesTheFilterLeavesTheTargetAndRenamesKeepTheCommandWorking() {
        var source = TestTable.orders(from());
        source.append(0, 12);
        TableSync.Builder settings = tables().columns("amount", "ID").where("Region = 'r1' and amount < 10");
        sync(settings);
        assertThat(TargetRows.rows(target())).containsExactly("[1, 1]", "[4, 4]", "[7, 7]");

        source.upsert(List.of(source.row(4L, "r2", 4), source.row(5L, "r1", 6)));
        source.table()
                .updateSchema()
                .renameColumn("region", "area")
                .renameColumn("amount", "sum")
                .commit();
        sync(settings);
        assertThat(TargetRows.rows(target())).containsExactly("[1, 1]", "[6, 5]", "[7, 7]");
        assertThat(target().rowType().getFieldNames()).containsExactly("sum", "id");
        assertEqual(verify());
        assertThat(status().upToDate()).isTrue();
        assertThat(status().note()).contains("--columns amount,ID --where \"Region = 'r1' and amount < 10\"");
        assertThat(settings.build().status().note()).isNull();

        assertFails(this::sync, "it was made with --columns amount,ID --where", "--resync");
        sync(tables().resync());
        assertThat(status().note()).isNull();
        assertThat(TargetRows.rows(target())).isEqualTo(TargetRows.plain(source.rows()));
    }

    @Test
    void followsABranch() {
        var source = TestTable.orders(from());
        long fork = source.append(0, 3);
        source.table().manageSnapshots().createBranch("audit", fork).commit();
        source.append(3, 6);
        source.table()
                .newAppend()
                .appendFile(source.write(source.range(9, 10, "audit")).get(0))
                .toBranch("audit")
                .commit();

        assertFails(() -> sync(tables().branch("audti")), "branch 'audti'", "'audit'");
        sync(tables().branch("audit"));
        assertThat(TargetRows.rows(target()))
                .isEqualTo(TargetRows.plain(
                        Rows.of(source.table(), source.table().snapshot("audit").snapshotId())));
        assertThat(status().upToDate()).isTrue();
    }

    @ParameterizedTest
    @CsvSource({"PARQUET, id", "ORC, id", "AVRO, ''", "PARQUET, ''"})
    void everyTypeArrivesExact(FileFormat format, String key) {
        var schema = new Schema(RandomRecords.ALL_TYPES.columns().stream()
                .filter(column -> !Rows.text(column.type()).matches(".*(variant|time\\b).*"))
                .toList());
        var source = TestTable.create(from(), schema, 3).writing(format);
        source.append(RandomRecords.of(source.table().schema(), 300, 1));
        assertSyncs(source, key.isEmpty() ? tables() : tables().key(key));
        assertEqual(verify());
    }

    @Test
    void timeBelowAMillisecondNeedsItsFlag() {
        var source = TestTable.create(from(), new Schema(Types.NestedField.optional(1, "at", Types.TimeType.get())), 2);
        source.append(List.of(source.row(LocalTime.ofNanoOfDay(1_001_000))));
        assertFails(this::sync, "column 'at'", "--time-as-micros");
        sync(tables().timeAsMicros());
        assertThat(TargetRows.rows(target())).containsExactly("[1001]");

        // This run replaces the column before it fails, so the next must load it again.
        assertFails(() -> sync(tables().resync()), "--time-as-micros");
        sync(tables().timeAsMicros());
        assertThat(TargetRows.rows(target())).containsExactly("[1001]");
    }

    @Test
    void copiesAFileWholeOnlyIfPaimonWouldReadItTheSame() throws IOException {
        var schema = new Schema(RandomRecords.ALL_TYPES.columns().stream()
                .filter(column -> column.name().matches("id|flag|f|d|day|ts|tstz|text|bytes|dec.*|items|blobs"))
                .toList());
        var source = TestTable.create(from(), schema, 2);
        List<Record> rows = RandomRecords.of(source.table().schema(), 1_500, 2);
        var noise = new Random(1);
        rows.forEach(row -> row.setField("text", new BigInteger(8_000, noise).toString(32)));
        source.append(rows);
        Path original = Path.of(source.tasks().get(0).file().location());
        source.table().newAppend().appendFile(source.tasks().get(0).file()).commit();
        // Two files are enough to be merged, which a first load must not stay for.
        assertSyncs(source, tables().tableOption("compaction.min.file-num", "2"));

        DataFileMeta copy = target().store().newScan().plan().files().get(0).file();
        assertThat(to().resolve("bucket-0").resolve(copy.fileName())).hasSameBinaryContentAs(original);
        assertThat(copy.valueStats().maxValues().getLong(0)).isEqualTo(1_499);

        // The file still has each name, but for another column.
        source.table()
                .updateSchema()
                .renameColumn("ts", "x")
                .addColumn("y", Types.LongType.get())
                .commit();
        source.table().updateSchema().deleteColumn("x").deleteColumn("y").commit();
        source.table()
                .updateSchema()
                .addColumn("ts", Types.TimestampType.withoutZone())
                .commit();
        source.table().updateSchema().moveAfter("ts", "day").commit();
        assertSyncs(source, tables().resync());
    }

    @Test
    void aChangeTooLargeForOneReaderGoesInTwoWavesAndOneCommit() throws Exception {
        var source = TestTable.orders(from());
        source.append(0, 2_000);
        assertSyncs(source);
        source.table()
                .newOverwrite()
                .overwriteByRowFilter(Expressions.alwaysTrue())
                .addFile(source.write(source.range(1_000, 3_000, "again")).get(0))
                .commit();
        SyncRequest request = SyncJobs.request(
                TableAddress.at(from().toString(), Map.of()),
                TableAccess.folder(to().toString(), Map.of()),
                Map.of(),
                new PlanLimits(2_000, 1_000));
        var env = SyncJobs.environment(2, new org.apache.flink.configuration.Configuration());
        SyncTopology.build(env, SyncSetup.prepare(request.withOnce(), 2));

        assertThat(JobCounters.Values.of(env.execute().getAllAccumulatorResults())
                        .rows())
                .as("every old key, then every new row")
                .isEqualTo(4_000);
        assertThat(target().snapshotManager().latestSnapshotId()).isEqualTo(2);
        TargetRows.assertEverySnapshotEqual(source, target());
    }

    @Test
    void aFileWithABloomFilterIsNotCopiedSinceNoChecksumCoversThat() throws IOException {
        var source = TestTable.create(from(), TestTable.KEYLESS_ORDERS, 2);
        source.table()
                .updateProperties()
                .set("write.parquet.bloom-filter-enabled.column.id", "true")
                .commit();
        source.append(0, 3_000);
        assertThat(source.tasks().get(0).file().fileSizeInBytes()).isGreaterThan(1 << 20);

        assertSyncs(source);

        assertThat(target().store().newScan().plan().files().get(0).file().fileSize())
                .isLessThan(1 << 20);
    }

    @Test
    void repeatedRunsMergeSmallFiles() {
        var source = TestTable.create(from(), TestTable.KEYLESS_ORDERS, 2);
        for (int i = 0; i < 4; i++) {
            source.append(i, i + 1);
            assertSyncs(source, tables().tableOption("compaction.min.file-num", "3"));
        }
        assertThat(fileNames()).hasSizeLessThan(4);
    }

    private Set<String> fileNames() {
        return target().store().newScan().plan().files().stream()
                .map(ManifestEntry::fileName)
                .collect(Collectors.toCollection(HashSet::new));
    }

    private static PartitionSpec byRegion() {
        return PartitionSpec.builderFor(TestTable.ORDERS).identity("region").build();
    }
}
