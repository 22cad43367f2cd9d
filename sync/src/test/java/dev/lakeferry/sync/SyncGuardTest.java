package dev.lakeferry.sync;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.VerifyResult.Difference;
import dev.lakeferry.sync.testing.SyncJobs;
import dev.lakeferry.sync.testing.SyncTestBase;
import dev.lakeferry.sync.testing.TargetRows;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.core.execution.JobClient;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.apache.paimon.Snapshot;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.options.ExpireConfig;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.Test;

class SyncGuardTest extends SyncTestBase {

    @Test
    void anExpiredResumePointIsReloadedInOneCommitUnlessTheRunIsToldToStop() throws InterruptedException {
        var source = TestTable.orders(from());
        long synced = source.append(0, 10);
        assertSyncs(source);
        source.deleteIds(1);
        source.append(10, 12);
        source.expireAllButHead();

        assertFails(() -> sync(tables().stopOnExpired()), "snapshot " + synced, "expired", "--resync");
        assertThat(status())
                .returns(false, SyncStatus::upToDate)
                .returns(null, SyncStatus::problem)
                .extracting(SyncStatus::note)
                .asString()
                .contains("expired");
        assertFails(this::verify, "expired", "Run sync");

        assertThat(syncForNotices()).contains("anew", "snapshot " + synced, "has expired");
        assertSyncs(source);
        assertThat(target().snapshotManager().latestSnapshotId()).isEqualTo(2);
    }

    @Test
    void aTagKeepsTheResumePointAndIsWrittenOnlyIfAskedFor() {
        var source = TestTable.orders(from());
        source.append(0, 10);
        assertSyncs(source);
        source.table().refresh();
        assertThat(source.table().refs()).containsOnlyKeys("main");

        for (long id = 1; id < 3; id++) {
            assertSyncs(source, tables().keepTag());
            source.table().refresh();
            assertThat(source.table().refs()).hasSize(2);
            source.deleteIds(id);
            source.append(10 * id, 10 * id + 2);
            source.expireAllButHead();
        }
        assertSyncs(source);
    }

    @Test
    void aSourceThatWasMadeAgainNeedsResync() throws IOException {
        TestTable.orders(from()).append(0, 10);
        sync();
        org.apache.flink.util.FileUtils.deleteDirectory(from().toFile());
        var schema = new Schema(
                List.of(
                        Types.NestedField.optional(1, "note", Types.IntegerType.get()),
                        Types.NestedField.required(2, "id", Types.LongType.get())),
                Set.of(2));
        var again = TestTable.create(from(), schema, 2);
        again.append(List.of(again.row(5, 77L)));

        assertFails(this::sync, "dropped and made again", "--resync");
        assertSyncs(again, tables().resync());
        again.append(List.of(again.row(6, 78L)));
        assertSyncs(again);
    }

    @Test
    void aSourceThatWasMadeAgainElsewhereUnderItsNameCanBeResynced() throws IOException {
        TestTable.orders(from()).append(0, 10);
        sync();
        var again = TestTable.orders(folder.resolve("elsewhere"));
        again.append(20, 25);
        // As a catalog does, the old name now leads to a table with another location.
        org.apache.flink.util.FileUtils.deleteDirectory(from().toFile());
        Files.createSymbolicLink(
                Files.createDirectory(from()).resolve("metadata"), folder.resolve("elsewhere/metadata"));

        assertFails(this::sync, "dropped and made again", "--resync");
        assertSyncs(again, tables().resync());
        again.append(25, 26);
        assertSyncs(again);
    }

    @Test
    void verifyRefusesWhileRowsWaitForTheirCompactionAndSyncFinishesIt() {
        var source = TestTable.orders(from());
        source.append(0, 10);
        assertSyncs(source, tables().tableOption("deletion-vectors.enabled", "true"));
        source.upsert(source.range(5, 15, "changed"));
        assertSyncs(source);
        // As if the run had died between the step's snapshot and that of its compaction.
        Snapshot compaction = target().snapshotManager().latestSnapshot();
        assertThat(compaction.commitKind()).isEqualTo(Snapshot.CommitKind.COMPACT);
        target().rollbackTo(compaction.id() - 1);
        assertThat(TargetRows.recorded(target())).isEqualTo(source.head());

        assertFails(this::verify, "hidden until their compaction", "run sync");
        assertSyncs(source);
        assertEqual(verify());
    }

    @Test
    void aTargetThatIsNotThisSourcesCopyIsRefusedEvenForAResync() throws Exception {
        TestTable.orders(from()).append(0, 10);
        var other = TestTable.orders(folder.resolve("other"));
        other.append(0, 1);
        sync(between(other.location(), to()));
        assertFails(() -> sync(tables().resync()), "mirrors another table", other.location());

        Path foreign = folder.resolve("foreign");
        PaimonTables.create(foreign, ordersInPaimon().build());
        write(PaimonTables.load(foreign), 1);
        assertFails(() -> sync(between(from(), foreign).resync()), "holds other data");
        assertThat(PaimonTables.rows(foreign)).hasSize(1);

        Files.writeString(Files.createDirectory(folder.resolve("papers")).resolve("notes.txt"), "mine");
        assertFails(() -> sync(between(from(), folder.resolve("papers"))), "holds other files");
        Files.createDirectories(folder.resolve("shared/shop.db/orders/metadata"));
        assertFails(
                () -> sync(between(from(), "shop.orders")
                        .targetSettings(
                                Map.of("warehouse", folder.resolve("shared").toString()))),
                "holds other files");
        assertFails(() -> sync(between(from(), from().resolve("copy"))), "inside the source");
    }

    @Test
    void anEmptyTableThatTheUserMadeIsTakenIfItFits() {
        var source = TestTable.orders(from());
        source.append(0, 10);
        PaimonTables.create(to(), ordersInPaimon().build());
        assertSyncs(source);

        Path narrow = folder.resolve("narrow");
        PaimonTables.create(
                narrow,
                org.apache.paimon.schema.Schema.newBuilder()
                        .column("id", DataTypes.BIGINT())
                        .build());
        assertFails(() -> sync(between(from(), narrow)), "column 'region'");
    }

    @Test
    void anotherWritersRowsStopTheSyncAndVerifyShowsThem() throws Exception {
        var source = TestTable.orders(from());
        source.append(0, 10);
        assertSyncs(source);
        write(target(), 3);
        write(target(), 99);

        VerifyResult result = assertDiffers(verify(), "differ", "--resync");
        assertThat(result.sourceRows()).isEqualTo(10);
        assertThat(result.targetRows()).isEqualTo(11);
        assertThat(result.differences()).isEqualTo(Map.of(Difference.EXTRA, 1L, Difference.CHANGED, 1L));
        assertThat(result.samples().toString()).contains("(id=99, region='foreign'", "source (id=3, region='r0'");
        assertFails(this::sync, "another writer", "--resync");
        assertSyncs(source, tables().resync());
    }

    @Test
    void thePositionOutlastsOtherJobsCompactionsAndExpiry() throws Exception {
        var source = TestTable.orders(from());
        source.append(0, 10);
        assertSyncs(source);
        source.upsert(source.range(0, 10, "changed"));
        assertSyncs(source);
        for (int bucket = 0; bucket < 2; bucket++) {
            var builder = target().newBatchWriteBuilder();
            try (var write = builder.newWrite();
                    var commit = builder.newCommit()) {
                write.compact(org.apache.paimon.data.BinaryRow.EMPTY_ROW, bucket, true);
                commit.commit(write.prepareCommit());
            }
        }
        target().newExpireSnapshots()
                .config(ExpireConfig.builder()
                        .snapshotRetainMin(1)
                        .snapshotRetainMax(1)
                        .build())
                .expire();
        assertThat(target().snapshotManager().earliestSnapshotId()).isEqualTo(2);

        source.deleteIds(4);
        assertThat(sync().rows()).isEqualTo(1);
        assertThat(TargetRows.rows(target())).isEqualTo(TargetRows.plain(source.rows()));
    }

    @Test
    void duplicateAndNullKeysAreReportedAndNoKeyMirrorsThem() {
        var source = TestTable.create(from(), TestTable.KEYLESS_ORDERS, 2);
        source.append(0, 3);
        source.append(source.range(1, 2, "twin"));
        sync(tables().key("amount"));
        VerifyResult result = assertDiffers(verify(), "--no-key");
        assertThat(result.differences()).containsEntry(Difference.SOURCE_DUPLICATE, 1L);
        assertThat(result.samples().toString()).contains("key (amount=1): 2 rows in the source");

        source.append(List.of(source.row(9L)));
        assertFails(this::sync, "key column 'amount'", "--no-key");
        assertFails(() -> sync(tables().noKey()), "exists with the key [amount]");

        Path exact = folder.resolve("exact");
        sync(between(from(), exact).noKey());
        assertThat(TargetRows.rows(PaimonTables.load(exact))).isEqualTo(TargetRows.plain(source.rows()));
    }

    @Test
    void ofTwoSyncsOnOneTargetOneStopsAndNoRowRepeats() throws Exception {
        var source = TestTable.create(from(), TestTable.KEYLESS_ORDERS, 2);
        source.append(0, 10);
        assertSyncs(source);
        List<JobClient> jobs = List.of(follow(), follow());
        source.append(10, 20);

        var first = CompletableFuture.anyOf(
                jobs.get(0).getJobExecutionResult(), jobs.get(1).getJobExecutionResult());
        assertThatThrownBy(first::get).hasStackTraceContaining("another sync has moved its position");
        JobClient survivor = jobs.get(jobs.get(0).getJobStatus().get() == JobStatus.FAILED ? 1 : 0);
        source.append(20, 30);
        SyncJobs.awaitEqual(survivor, source, to());
        SyncJobs.cancel(survivor);
        TargetRows.assertEverySnapshotEqual(source, target());
    }

    @Test
    void statusGivesBothPositionsAndTheLag() {
        var source = TestTable.orders(from());
        long synced = source.append(0, 10);
        assertSyncs(source);
        source.append(10, 11);
        source.append(11, 12);

        SyncStatus status = status();
        assertThat(status.sourceSnapshot()).isEqualTo(source.head());
        assertThat(status.targetSnapshot()).isEqualTo(synced);
        assertThat(status.snapshotsBehind()).isEqualTo(2);
        assertThat(status.lag()).isPositive();
    }

    @Test
    void locationsWorkAsUsersTypeThem() {
        var source = TestTable.orders(from());
        source.append(0, 3);
        Path relative = Path.of("").toAbsolutePath().relativize(from());
        for (Object typed : List.of(
                from() + "/",
                " " + relative,
                from().toUri(),
                from().resolve("metadata"),
                from().resolve("metadata/v2.metadata.json"))) {
            sync(between(typed, to() + "/"));
        }
        assertThat(TargetRows.rows(target())).hasSize(3);
    }

    private static org.apache.paimon.schema.Schema.Builder ordersInPaimon() {
        return org.apache.paimon.schema.Schema.newBuilder()
                .column("id", DataTypes.BIGINT())
                .column("region", DataTypes.STRING())
                .column("amount", DataTypes.INT())
                .column("note", DataTypes.STRING())
                .primaryKey("id")
                .option("bucket", "1");
    }

    private static void write(FileStoreTable table, long id) throws Exception {
        var builder = table.newBatchWriteBuilder();
        try (var write = builder.newWrite();
                var commit = builder.newCommit()) {
            write.write(GenericRow.of(id, BinaryString.fromString("foreign"), 0, null));
            commit.commit(write.prepareCommit());
        }
    }
}
