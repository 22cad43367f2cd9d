package dev.lakeferry.it.sync;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.source.testing.TestTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.core.execution.JobClient;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.JsonUtil;
import org.apache.paimon.Snapshot;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.options.ExpireConfig;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.Test;

class SyncGuardTest extends SyncTestBase {

    @Test
    void anExpiredResumePointIsReloadedInOneCommitUnlessTheRunIsToldToStop() {
        var source = TestTable.orders(from());
        long synced = source.append(0, 10);
        assertSyncs(source);
        source.deleteIds(1);
        source.append(10, 12);
        source.expireAllButHead();

        sync("--on-expired", " STOP").fails("snapshot " + synced, "expired", "--resync");
        assertThat(command("status", "--json").succeeds().out())
                .contains("\"up_to_date\":false", "\"problem\":null", "expired");
        command("verify").fails("expired", "Run sync");

        assertThat(sync().succeeds().out()).contains("anew", "snapshot " + synced, "has expired", "The target equals");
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
            assertSyncs(source, "--keep-tag");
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
        sync().succeeds();
        org.apache.flink.util.FileUtils.deleteDirectory(from().toFile());
        var schema = new Schema(
                List.of(
                        Types.NestedField.optional(1, "note", Types.IntegerType.get()),
                        Types.NestedField.required(2, "id", Types.LongType.get())),
                Set.of(2));
        var again = TestTable.create(from(), schema, 2);
        again.append(List.of(again.row(5, 77L)));

        sync().fails("dropped and made again", "--resync");
        assertSyncs(again, "--resync");
        again.append(List.of(again.row(6, 78L)));
        assertSyncs(again);
    }

    @Test
    void aSourceThatWasMadeAgainElsewhereUnderItsNameCanBeResynced() throws IOException {
        TestTable.orders(from()).append(0, 10);
        sync().succeeds();
        var again = TestTable.orders(folder.resolve("elsewhere"));
        again.append(20, 25);
        // As a catalog does, the old name now leads to a table with another location.
        org.apache.flink.util.FileUtils.deleteDirectory(from().toFile());
        Files.createSymbolicLink(
                Files.createDirectory(from()).resolve("metadata"), folder.resolve("elsewhere/metadata"));

        sync().fails("dropped and made again", "--resync");
        assertSyncs(again, "--resync");
        again.append(25, 26);
        assertSyncs(again);
    }

    @Test
    void verifyRefusesWhileRowsWaitForTheirCompactionAndSyncFinishesIt() {
        var source = TestTable.orders(from());
        source.append(0, 10);
        assertSyncs(source, "--to-option", "deletion-vectors.enabled=true");
        source.upsert(source.range(5, 15, "changed"));
        assertSyncs(source);
        // As if the run had died between the step's snapshot and that of its compaction.
        Snapshot compaction = target().snapshotManager().latestSnapshot();
        assertThat(compaction.commitKind()).isEqualTo(Snapshot.CommitKind.COMPACT);
        target().rollbackTo(compaction.id() - 1);
        assertThat(Mirrors.recorded(target())).isEqualTo(source.head());

        command("verify").fails("hidden until their compaction", "run sync");
        assertSyncs(source);
        command("verify").succeeds();
    }

    @Test
    void aTargetThatIsNotThisSourcesCopyIsRefusedEvenForAResync() throws Exception {
        TestTable.orders(from()).append(0, 10);
        var other = TestTable.orders(folder.resolve("other"));
        other.append(0, 1);
        Cli.run("sync", "--once", "--from", other.location(), "--to", to()).succeeds();
        sync("--resync").fails("mirrors another table", other.location());

        Path foreign = folder.resolve("foreign");
        PaimonTables.create(foreign, ordersInPaimon().build());
        write(PaimonTables.load(foreign), 1);
        Cli.run("sync", "--once", "--resync", "--from", from(), "--to", foreign).fails("holds other data");
        assertThat(PaimonTables.rows(foreign)).hasSize(1);

        Files.writeString(Files.createDirectory(folder.resolve("papers")).resolve("notes.txt"), "mine");
        Cli.run("sync", "--once", "--from", from(), "--to", folder.resolve("papers"))
                .fails("holds other files");
        Cli.run("sync", "--once", "--from", from(), "--to", from().resolve("copy"))
                .fails("inside the source");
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
        Cli.run("sync", "--once", "--from", from(), "--to", narrow).fails("column 'region'");
    }

    @Test
    void anotherWritersRowsStopTheSyncAndVerifyShowsThem() throws Exception {
        var source = TestTable.orders(from());
        source.append(0, 10);
        assertSyncs(source);
        write(target(), 3);
        write(target(), 99);

        Cli verify = command("verify");
        verify.fails("differ", "--resync");
        assertThat(verify.out())
                .contains("Source: 10 rows", "Target: 11 rows", "1 only in the target", "1 with other values")
                .contains("(id=99, region='foreign'", "source (id=3, region='r0'");
        sync().fails("another writer", "--resync");
        assertSyncs(source, "--resync");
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
        assertThat(sync().succeeds().out()).contains("Done: 1 rows");
        assertThat(Mirrors.rows(target())).isEqualTo(Mirrors.plain(source.rows()));
    }

    @Test
    void duplicateAndNullKeysAreReportedAndNoKeyMirrorsThem() {
        var source = TestTable.create(from(), TestTable.KEYLESS_ORDERS, 2);
        source.append(0, 3);
        source.append(source.range(1, 2, "twin"));
        sync("--key", "amount").succeeds();
        Cli verify = command("verify");
        verify.fails("--no-key");
        assertThat(verify.out()).contains("1 keys that are not unique", "key (amount=1): 2 rows in the source");

        source.append(List.of(source.row(9L)));
        sync().fails("key column 'amount'", "--no-key");
        sync("--no-key").fails("exists with the key [amount]");

        Path exact = folder.resolve("exact");
        Cli.run("sync", "--once", "--no-key", "--from", from(), "--to", exact).succeeds();
        assertThat(Mirrors.rows(PaimonTables.load(exact))).isEqualTo(Mirrors.plain(source.rows()));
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
        Mirrors.awaitEqual(survivor, source, to());
        Mirrors.cancel(survivor);
        Mirrors.assertEverySnapshotEqual(source, target());
    }

    @Test
    void statusGivesBothPositionsAndTheLag() throws IOException {
        var source = TestTable.orders(from());
        long synced = source.append(0, 10);
        assertSyncs(source);
        source.append(10, 11);
        source.append(11, 12);

        assertThat(command("status").succeeds().out()).contains("" + source.head(), "" + synced, "2 snapshots");
        var json = JsonUtil.mapper()
                .readTree(command("status", "--json").succeeds().out());
        assertThat(json.get("source_snapshot").asLong()).isEqualTo(source.head());
        assertThat(json.get("target_snapshot").asLong()).isEqualTo(synced);
        assertThat(json.get("snapshots_behind").asInt()).isEqualTo(2);
        assertThat(json.get("lag_millis").asLong()).isPositive();
    }

    @Test
    void badInputGetsOneLineAndWritesNothing() {
        sync().fails("Cannot find an Iceberg table at " + from(), "no such folder");
        TestTable.orders(from()).append(0, 1);
        sync("--key", "idd").fails("'idd'", "The nearest is 'id'");
        sync("--columns", "note").fails("key column 'id'");
        sync("--where", "amount = 'many'").fails("column 'amount'", "'many'");
        sync("--to-option", "merge-engine=first-row").fails("merge-engine=first-row", "not stay equal");
        sync("-Dexecution.checkpointing.unaligned.enabled=true").fails("unaligned");
        assertThat(sync("--to-option", "partial-update.ignore-delete=true").err())
                .contains("partial-update.ignore-delete");
        sync("--to-option", "deletion-vectors.enabled=true", "--to-option", "write-only=true")
                .fails("write-only");
        assertThat(sync("--from-conf", "token", "planted").err())
                .contains("'--from-conf'")
                .doesNotContain("planted");
        sync("--paralelism", "2").endsWith(2, "'--paralelism'", "The nearest is '--parallelism'");
        sync("--to-option", "bukcet=2").endsWith(2, "'bukcet'", "'bucket'");
        sync("--interval", "5").endsWith(2, "--interval", "unit");
        sync("--key", "id", "--no-key").endsWith(2, "exclude each other");
        sync("--from-conf", "token=${env:LAKEFERRY_UNSET}").fails("LAKEFERRY_UNSET");
        Cli.run("sync", "--form", from()).endsWith(2, "'--form'", "'--from'");
        Cli.run("snyc").endsWith(2, "'snyc'", "'sync'");
        Cli.run().endsWith(2, "Give a command");
        command("verify").fails("Paimon table " + to());
        assertThat(to()).doesNotExist();
        assertThat(Cli.run("--version").succeeds().out()).matches("lakeferry \\d+\\.\\d+\\.\\d+\\s*");
        assertThat(Cli.run("sync", "--help").succeeds().out()).contains("--resync", "${env:NAME}");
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
            Cli.run("sync", "--once", "--from", typed, "--to", to() + "/").succeeds();
        }
        assertThat(Mirrors.rows(target())).hasSize(3);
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
