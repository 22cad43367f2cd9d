package dev.lakeferry.app.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.testing.OtherJob;
import dev.lakeferry.sync.testing.TargetRows;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;

/** Each flag of {@code sync} reaches the library, and each outcome is printed. */
class SyncCommandTest extends CliTestBase {
    @Test
    void aRunEndsWithItsRowsAndItsSnapshot() {
        var source = TestTable.orders(from());
        source.append(0, 22);

        assertThat(once().succeeds().out())
                .contains("Done: 22 rows", "The target equals Iceberg snapshot " + source.head());
        assertThat(TargetRows.rows(target())).isEqualTo(TargetRows.plain(source.rows()));
    }

    @Test
    void aMetadataFileNeedsNoOnce() {
        TestTable.orders(from()).append(0, 3);

        assertThat(Cli.run("sync", "--from", from().resolve("metadata/v2.metadata.json"), "--to", to())
                        .succeeds()
                        .out())
                .contains("never changes", "Done: 3 rows");
    }

    @Test
    void flagsChooseTheRowsTheColumnsAndTheLayout() {
        var source = TestTable.orders(from());
        long fork = source.append(0, 6);
        source.table().manageSnapshots().createBranch("audit", fork).commit();
        source.append(6, 12);

        once(
                        "--branch",
                        "audit",
                        "--columns",
                        "amount,ID,region",
                        "--where",
                        "Region = 'r1'",
                        "--key",
                        " Region, ID",
                        "--rename",
                        " ID = order_id",
                        "--to-option",
                        "file.format=orc",
                        "--parallelism=3",
                        "--keep-tag")
                .succeeds();

        assertThat(TargetRows.rows(target())).containsExactly("[1, 1, r1]", "[4, 4, r1]");
        assertThat(target().primaryKeys()).containsExactly("region", "order_id");
        assertThat(target().options()).containsEntry("file.format", "orc").containsEntry("bucket", "3");
        source.table().refresh();
        assertThat(source.table().refs()).as("two branches and the tag").hasSize(3);
    }

    @Test
    void settingsReachBothTables() {
        var source = TestTable.orders(from());
        source.append(0, 3);

        Cli.run(
                        "sync",
                        "--once",
                        "--from",
                        from(),
                        "--to",
                        "default.orders",
                        "--to-conf",
                        "warehouse=" + folder.resolve("warehouse"))
                .succeeds();
        assertThat(TargetRows.rows(target())).hasSize(3);
        command("status", "--from-conf=io-impl=no.such.FileIO").fails("no.such.FileIO");
    }

    @Test
    void timesAndVariantsAreCarriedAsAsked() {
        var schema = new Schema(
                Types.NestedField.optional(1, "at", Types.TimeType.get()),
                Types.NestedField.optional(2, "v", Types.VariantType.get()));
        TestTable.create(from(), schema, 3);

        once("--time-as-micros", "--variant-as-bytes").succeeds();

        assertThat(target().rowType().getFieldTypes()).map(Object::toString).containsExactly("BIGINT", "BYTES");
    }

    @Test
    void duplicateKeysAreRefusedReportedOrKept() {
        var source = TestTable.orders(from());
        source.append(0, 5);
        source.append(source.range(1, 2, "retry"));

        once("--on-duplicate-key", "fail").fails("1 surplus");
        assertThat(once().succeeds().out())
                .contains("duplicate keys", "lacks 1 row")
                .doesNotContain("equal");
        Path exact = folder.resolve("exact");
        Cli.run("sync", "--once", "--no-key", "--from", from(), "--to", exact).succeeds();
        assertThat(PaimonTables.rows(exact)).hasSize(6);
    }

    @Test
    void aTrustedKeyReadsNoOldFile() throws IOException {
        var source = TestTable.orders(from());
        source.append(List.of(source.row(1L), source.row(9L)));
        assertSyncs(source);
        Path old = Path.of(source.tasks().get(0).file().location());
        source.append(5, 6);
        Files.delete(old);

        once("--trust-key").succeeds();

        assertThat(TargetRows.rows(target())).hasSize(3);
    }

    @Test
    void anExpiredSnapshotStopsTheRunOrItsReloadIsPrinted() {
        var source = TestTable.orders(from());
        long synced = source.append(0, 10);
        assertSyncs(source);
        source.append(10, 12);
        source.expireAllButHead();

        once("--on-expired", " STOP").fails("snapshot " + synced, "expired", "--resync");
        assertThat(once().succeeds().out()).contains("anew", "snapshot " + synced, "has expired", "The target equals");
    }

    @Test
    void aResyncNamesTheTagOfTheOldContents() throws Exception {
        var source = TestTable.orders(from());
        source.append(0, 10);
        assertSyncs(source);
        new OtherJob(to()).write(500);

        String out = once("--resync").succeeds().out();

        assertThat(out).contains("tag " + target().tagManager().allTagNames().get(0));
        assertThat(TargetRows.rows(target())).hasSize(10);
    }
}
