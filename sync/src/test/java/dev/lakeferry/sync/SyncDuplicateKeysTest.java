package dev.lakeferry.sync;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.testing.SyncTestBase;
import dev.lakeferry.sync.testing.TargetRows;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Iceberg does not enforce keys. No key may be lost for that, and no equality claimed. */
class SyncDuplicateKeysTest extends SyncTestBase {

    private static void remove(TestTable source, String note, String how) {
        List<TestTable.Located> dead = source.live().stream()
                .filter(row -> note.equals(row.row().getField("note")))
                .toList();
        switch (how) {
            case "position", "vector" -> source.deleteAt(dead, List.of());
            case "rewrite" -> source.copyOnWrite(row -> note.equals(row.getField("note")) ? null : row);
            default ->
                source.delta(
                        List.of(), source.equalityDeletes(List.of(dead.get(0).row()), "note"));
        }
    }

    private void assertClaimsNoEquality(String lacks) {
        assertClaimsNoEquality(lacks, tables());
    }

    private void assertClaimsNoEquality(String lacks, TableSync.Builder settings) {
        assertThat(sync(settings).note())
                .contains("duplicate keys", "lacks " + lacks)
                .doesNotContain("equal");
        SyncStatus status = status();
        assertThat(status.upToDate()).isFalse();
        assertThat(status.note()).contains("lacks " + lacks);
    }

    private void assertEqualAgain(TestTable source) {
        assertEqualAgain(source, tables());
    }

    private void assertEqualAgain(TestTable source, TableSync.Builder settings) {
        assertThat(sync(settings).note()).isNull();
        assertThat(TargetRows.rows(target())).isEqualTo(TargetRows.plain(source.rows()));
        assertThat(status().upToDate()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"position", "vector", "rewrite", "equality"})
    void aKeyOutlivesTheRemovalOfItsDuplicate(String how) {
        var source = TestTable.create(from(), TestTable.ORDERS, how.equals("vector") ? 3 : 2);
        source.append(0, 5);
        assertSyncs(source);
        source.append(source.range(1, 2, "retry"));
        assertClaimsNoEquality("1 row");

        remove(source, "retry", how);

        assertEqualAgain(source);
    }

    @ParameterizedTest
    @ValueSource(strings = {"bucket=2", "bucket=-1", "deletion-vectors.enabled=true"})
    void aLoadCountsDuplicatesAndLaterRunsRememberThem(String option) {
        var source = TestTable.orders(from());
        source.append(0, 50);
        source.append(source.range(10, 13, "retry"));
        assertClaimsNoEquality("3 rows", tablesWith(option));
        assertClaimsNoEquality("3 rows");

        source.upsert(source.range(10, 11, "mended"));
        assertClaimsNoEquality("2 rows", tables().trustKey());
        remove(source, "retry", "position");
        assertEqualAgain(source, tables().trustKey());
    }

    @Test
    void aLoadThatFlushesABucketManyTimesCountsThemToo() {
        var source = TestTable.orders(from());
        source.append(0, 20_000);
        source.append(source.range(0, 20_000, "retry"));

        assertClaimsNoEquality(
                "20,000 rows",
                tables().tableOption("write-buffer-spillable", "false").tableOption("write-buffer-size", "256kb"));
    }

    @Test
    void aRunThatIsToldToFailCommitsNothingAndGoesOnOnceTheyAreGone() {
        var source = TestTable.orders(from());
        source.append(0, 10);
        source.append(source.range(1, 3, "retry"));
        assertFails(
                () -> sync(tables().failOnDuplicateKey()), from().toString(), "[id]", "2 surplus rows", "Remove them");
        assertThat(target().latestSnapshot()).isEmpty();
        remove(source, "retry", "rewrite");
        assertEqualAgain(source, tables().failOnDuplicateKey());

        source.append(source.range(4, 5, "again"));
        assertFails(() -> sync(tables().failOnDuplicateKey()), "1 surplus");
        // The step up to the compaction still has the duplicate.
        source.compact();
        remove(source, "again", "position");
        assertEqualAgain(source, tables().failOnDuplicateKey());
    }

    @Test
    void aTrustedKeyIsNotSearchedFor() throws IOException {
        var source = TestTable.orders(from());
        source.append(List.of(source.row(1L), source.row(9L)));
        assertSyncs(source);
        java.nio.file.Path old =
                java.nio.file.Path.of(source.tasks().get(0).file().location());
        source.append(5, 6);
        Files.move(old, folder.resolve("aside"));

        sync(tables().trustKey());

        Files.move(folder.resolve("aside"), old);
        assertThat(TargetRows.rows(target())).isEqualTo(TargetRows.plain(source.rows()));
    }
}
