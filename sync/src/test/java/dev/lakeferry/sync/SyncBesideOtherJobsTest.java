package dev.lakeferry.sync;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.internal.table.Detached;
import dev.lakeferry.sync.internal.table.PositionPin;
import dev.lakeferry.sync.internal.table.TargetState;
import dev.lakeferry.sync.testing.OtherJob;
import dev.lakeferry.sync.testing.SyncJobs;
import dev.lakeferry.sync.testing.SyncTestBase;
import dev.lakeferry.sync.testing.TargetRows;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.apache.flink.core.execution.JobClient;
import org.apache.paimon.Snapshot;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.manifest.FileSource;
import org.apache.paimon.migrate.FileMetaUtils;
import org.apache.paimon.operation.FileStoreCommitImpl;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.stats.SimpleStats;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Paimon's upkeep of the target does no harm, and every other change to it is noticed. */
class SyncBesideOtherJobsTest extends SyncTestBase {

    private OtherJob other() {
        return new OtherJob(to());
    }

    private TestTable orders() {
        return orders(tables());
    }

    private TestTable orders(TableSync.Builder settings) {
        var source = TestTable.orders(from());
        source.append(0, 100);
        assertSyncs(source, settings);
        return source;
    }

    private void awaitRows(JobClient job, TestTable source) {
        SyncJobs.awaitEqual(job, source, to());
        SyncJobs.await(() -> !TargetState.of(target()).hidesRows(target()));
        assertThat(TargetRows.rows(target())).isEqualTo(TargetRows.plain(source.rows()));
    }

    private void assertUpToDate() {
        assertThat(status()).returns(true, SyncStatus::upToDate).returns(null, SyncStatus::problem);
    }

    /** Sync and status give one reason, in the same words. */
    private void assertStops(String... words) {
        String stop = assertFails(this::sync, words);
        SyncStatus status = status();
        assertThat(status.problem()).contains(stop);
        assertThat(status.upToDate()).isFalse();
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(strings = {"deletion-vectors.enabled=true", "changelog-producer=lookup", "bucket=-1"})
    void aRunningJobGoesOnAfterAnotherJobsFullCompaction(String option) throws Exception {
        var source = TestTable.orders(from());
        source.append(0, 20_000);
        assertSyncs(source, tablesWith(option));
        JobClient job = follow();
        source.upsert(source.range(0, 500, "second"));
        awaitRows(job, source);

        if (option.contains("lookup")) {
            SyncJobs.await(job, () -> !TargetState.of(target()).hasUncompactedFiles(target()));
        }
        other().compactFully();
        source.upsert(source.range(1_000, 1_020, "third"));
        source.deleteIds(2_000, 2_001, 3);

        awaitRows(job, source);
        SyncJobs.cancel(job);
    }

    @Test
    void aRunningJobLeavesNoPinInATargetThatWasDetachedUnderIt() throws Exception {
        var source = orders();
        JobClient job = follow();
        source.append(100, 110);
        awaitRows(job, source);
        SyncJobs.await(
                job,
                () -> PositionPin.snapshotId(target())
                        == target().snapshotManager().latestSnapshotId());

        other().alter(SchemaChange.setOption(Detached.OPTION, "2026-01-01T00:00:00Z"));

        assertThatThrownBy(() -> job.getJobExecutionResult().get()).hasStackTraceContaining("was detached");
        assertThat(target().consumerManager().listAllIds()).isEmpty();
    }

    @Test
    void aCompactionOfManifestsStopsNothing() throws Exception {
        var source = orders();
        JobClient job = follow();
        for (long id = 100; id < 102; id++) {
            source.append(id, id + 1);
            awaitRows(job, source);
            other().compactManifests();
            assertUpToDate();
        }
        source.deleteIds(7);
        awaitRows(job, source);
        SyncJobs.cancel(job);
    }

    @Test
    void aRepairThatDropsALostManifestIsAForeignChange() throws Exception {
        var source = TestTable.create(from(), TestTable.KEYLESS_ORDERS, 2);
        for (long id = 0; id < 200; id += 100) {
            source.append(id, id + 100);
            assertSyncs(source);
        }
        Snapshot latest = target().latestSnapshot().orElseThrow();
        var lists = target().store().manifestListFactory().create();
        var manifests = lists.readDataManifests(latest);
        Files.delete(to().resolve("manifest").resolve(manifests.get(0).fileName()));
        try (var commit = (FileStoreCommitImpl) target().store().newCommit("repair", target())) {
            commit.replaceManifestList(latest, 100, lists.write(manifests.subList(1, 2)), lists.write(List.of()));
        }

        assertStops("another writer changed its rows in Paimon snapshot 3");
        assertSyncs(source, tables().resync());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aDeleteThatIsCommittedAsACompactionIsAForeignChange(boolean vectors) throws Exception {
        var source = TestTable.create(from(), TestTable.KEYLESS_ORDERS, 2);
        source.append(0, 10);
        assertSyncs(source, tables().tableOption("deletion-vectors.enabled", String.valueOf(vectors)));
        var file = target().store().newScan().plan().files().get(0);
        try (var commit = target().newBatchWriteBuilder().newCommit()) {
            commit.commit(List.of(new CommitMessageImpl(
                    file.partition(),
                    file.bucket(),
                    file.totalBuckets(),
                    DataIncrement.emptyIncrement(),
                    new CompactIncrement(List.of(file.file()), List.of(), List.of()))));
        }

        assertStops("another writer changed its rows");
        assertSyncs(source, tables().resync());
    }

    @Test
    void aRollbackUnderARunningJobLeavesItsWritersNothingStale() throws Exception {
        var source = orders(tables().tableOption("bucket", "-1"));
        JobClient job = follow(SyncJobs.restarting());
        source.append(100, 110);
        awaitRows(job, source);
        long kept = target().snapshotManager().latestSnapshotId();
        source.append(110, 160);
        awaitRows(job, source);

        // The pin moves last, so the commit is over.
        SyncJobs.await(
                job,
                () -> PositionPin.snapshotId(target())
                        == target().snapshotManager().latestSnapshotId());
        target().rollbackTo(kept);
        awaitRows(job, source);
        SyncJobs.cancel(job);

        source.upsert(source.range(100, 160, "changed"));
        assertSyncs(source, tables().parallelism(3));
    }

    @ParameterizedTest
    @ValueSource(strings = {"re-add", "swap", "drop", "add", "narrow"})
    void aChangedColumnIsNamedByAllCommandsAndAResyncRepairsIt(String change) throws Exception {
        var source = orders();
        other().alter(
                        switch (change) {
                            case "re-add" ->
                                new SchemaChange[] {
                                    SchemaChange.dropColumn("region"),
                                    SchemaChange.addColumn("region", DataTypes.STRING())
                                };
                            case "swap" ->
                                new SchemaChange[] {
                                    SchemaChange.renameColumn("region", "x"),
                                    SchemaChange.renameColumn("note", "region"),
                                    SchemaChange.renameColumn("x", "note")
                                };
                            case "drop" -> new SchemaChange[] {SchemaChange.dropColumn("region")};
                            case "add" -> new SchemaChange[] {SchemaChange.addColumn("region2", DataTypes.STRING())};
                            default ->
                                new SchemaChange[] {SchemaChange.updateColumnType("region", DataTypes.VARCHAR(1))};
                        });

        assertStops("column 'region", "--resync", "discards");
        assertFails(this::verify, "column 'region", "--resync");

        assertSyncs(source, tables().resync());
        assertThat(target().rowType().getFieldNames()).containsExactly("id", "region", "amount", "note");
        assertUpToDate();
    }

    @Test
    void aCommentOrAWiderTypeDoesNoHarm() throws Exception {
        var source = orders();
        other().alter(
                        SchemaChange.updateColumnComment("note", "Ours"),
                        SchemaChange.updateColumnType("amount", DataTypes.BIGINT()));

        assertUpToDate();
        assertEqual(verify());
        source.upsert(source.range(0, 3, "changed"));
        assertSyncs(source);
    }

    @Test
    void aDefaultThatIsSetWhileTheJobRunsStopsItUntilItIsRemoved() throws Exception {
        var source = orders();
        JobClient job = follow();
        source.append(100, 101);
        awaitRows(job, source);

        other().alter(SchemaChange.updateColumnDefaultValue(new String[] {"note"}, "'none'"));
        source.append(List.of(source.row(200L)));

        assertThatThrownBy(() -> job.getJobExecutionResult().get())
                .hasStackTraceContaining("column 'note' has a default");
        assertStops("column 'note' has a default", "Remove it");
        other().alter(SchemaChange.updateColumnDefaultValue(new String[] {"note"}, null));
        assertSyncs(source);
    }

    @Test
    void aNewBucketCountNeedsTheRowsWrittenAgain() throws Exception {
        var source = orders();
        other().rewrite(rows -> rows);
        other().alter(SchemaChange.setOption("bucket", "5"));
        assertStops("changed 'bucket' from 2 to 5", "--resync");

        other().rewrite(rows -> rows);
        source.upsert(source.range(0, 50, "changed"));
        assertSyncs(source);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCompactionUnderAnOptionOrATypeThatWasThenUndoneIsAForeignChange(boolean type) throws Exception {
        var source = orders();
        source.upsert(List.of(source.row(50L, "r", 1), source.row(51L, "r", 300)));
        assertSyncs(source);

        other().alter(
                        type
                                ? SchemaChange.updateColumnType("amount", DataTypes.TINYINT())
                                : SchemaChange.setOption("sequence.field", "amount"));
        other().compactFully();
        other().alter(
                        type
                                ? SchemaChange.updateColumnType("amount", DataTypes.INT())
                                : SchemaChange.removeOption("sequence.field"));

        assertThat(TargetRows.rows(target())).isNotEqualTo(TargetRows.plain(source.rows()));
        assertStops("another writer changed its rows");
        assertSyncs(source, tables().resync());
    }

    @Test
    void deletionVectorsThatAreSwitchedOffAreAForeignChange() throws Exception {
        var source = orders(tables().tableOption("deletion-vectors.enabled", "true")
                .tableOption("deletion-vectors.modifiable", "true"));
        other().alter(SchemaChange.setOption("deletion-vectors.enabled", "false"));

        assertStops("set 'deletion-vectors.enabled' to false");
        assertSyncs(source, tables().resync());
    }

    @Test
    void verifyRefusesAnOptionUnderWhichReadersSeeOtherRows() throws Exception {
        orders();
        other().alter(SchemaChange.setOption("scan.snapshot-id", "1"));

        assertStops("scan.snapshot-id=1");
        assertFails(this::verify, "scan.snapshot-id=1");
    }

    @Test
    void onlyTheNewestPositionIsTagged() {
        var source = orders(
                tables().tableOption("consumer.expiration-time", "1d").tableOption("changelog-producer", "lookup"));
        source.upsert(source.range(0, 10, "changed"));
        source.append(100, 101);

        assertSyncs(source);

        Snapshot latest = target().latestSnapshot().orElseThrow();
        assertThat(latest.commitKind()).isEqualTo(Snapshot.CommitKind.COMPACT);
        assertThat(target().tagManager().allTagNames()).containsExactly("lakeferry-position-" + latest.id());
    }

    @ParameterizedTest
    @ValueSource(strings = {"consumer.expiration-time=1ms", "consumer.changelog-only=true"})
    void thePositionSurvivesWhereConsumersDoNotHoldSnapshots(String option) throws Exception {
        var source = orders(tablesWith(option)
                .tableOption("changelog.time-retained", "7d")
                .tableOption("snapshot.num-retained.min", "1")
                .tableOption("snapshot.num-retained.max", "1"));
        source.upsert(source.range(0, 10, "changed"));
        assertSyncs(source);
        other().compactFully();
        assertThat(target().snapshotManager().earliestSnapshotId()).isEqualTo(3);

        assertUpToDate();
        source.deleteIds(4);
        assertThat(sync().rows()).isEqualTo(1);
        assertThat(target().tagManager().allTagNames()).hasSize(1);

        // A write that has expired unseen is no less foreign.
        other().write(500);
        other().compactFully();
        assertStops("another writer changed its rows");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anOverwriteWithTheSameRowsIsUpkeepAndOneWithOthersIsNot(boolean keyed) throws Exception {
        var source = orders(keyed ? tables().key("id") : tables().noKey());
        other().rewrite(rows -> rows);
        assertUpToDate();
        source.append(100, 101);
        assertThat(sync().rows()).isEqualTo(1);

        other().rewrite(rows -> {
            rows.set(0, OtherJob.order(rows.get(0).getLong(0)));
            return rows;
        });
        assertStops("another writer changed its rows");
    }

    @Test
    void anOverwriteOfOverFourGigabytesStopsSyncUnread() throws Exception {
        orders(tables().noKey());
        FileStoreTable table = target();
        long rows = table.latestSnapshot().orElseThrow().totalRecordCount();
        var large = DataFileMeta.forAppend(
                "large.parquet",
                (4L << 30) + 1,
                rows,
                SimpleStats.EMPTY_STATS,
                0,
                0,
                table.schema().id(),
                List.of(),
                null,
                FileSource.APPEND,
                List.of(),
                null,
                null,
                null);
        // A read of this file would fail with other words.
        Files.writeString(to().resolve("bucket-0/large.parquet"), "no Parquet");
        try (var commit = table.newBatchWriteBuilder().withOverwrite().newCommit()) {
            commit.commit(List.of(FileMetaUtils.createCommitMessage(BinaryRow.EMPTY_ROW, -1, List.of(large))));
        }

        assertStops("another writer changed its rows", "--resync");
    }

    @Test
    void aResyncKeepsWhatItDiscardsUnderATag() throws Exception {
        var source = orders();
        other().write(500);
        assertStops("--resync", "discards", "tag");

        SyncJob job = tables().resync().build().catchUp();
        job.await();

        String tag = target().tagManager().allTagNames().get(0);
        assertThat(job.resyncTag()).contains(tag);
        assertThat(TargetRows.rows(target().copy(Map.of("scan.tag-name", tag)))).hasSize(101);
        assertThat(TargetRows.rows(target())).isEqualTo(TargetRows.plain(source.rows()));
    }

    @Test
    void aRollbackByANewSnapshotThatUndoesAForeignWriteLetsTheSyncGoOn() throws Exception {
        var source = orders();
        Snapshot ours = target().latestSnapshot().orElseThrow();
        other().write(500);
        try (var commit = (FileStoreCommitImpl) target().store().newCommit("undo", target())) {
            commit.rollbackToAsLatest(ours);
        }
        source.deleteIds(1);
        assertThat(sync().rows()).isEqualTo(1);

        try (var commit = (FileStoreCommitImpl) target().store().newCommit("undo", target())) {
            commit.rollbackToAsLatest(ours);
        }
        assertStops("another writer changed its rows");
    }
}
