package dev.lakeferry.sink;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.sink.engine.OpenTable;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.paimon.Snapshot;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.Test;

/** Whole jobs on a table that others change and read. */
class SharedTableTest extends SinkTestBase {
    private static final String LOAD =
            IntStream.range(10, 3000).mapToObj(k -> "b," + k + "," + k * 7919L).collect(Collectors.joining(" "));

    @Test
    void compactionsAndManifestUpkeepCostNoRowAndNoRestart() throws Exception {
        PaimonTable table = create("primary-key=k bucket=1 deletion-vectors.enabled=true");
        FileStoreTable other = PaimonTables.load(table);
        Job job = start(table);
        feed.add(LOAD + " a,1,1 a,2,1 a,3,1");
        job.checkpoint();
        awaitRowsOfA(table, "a,1,1", "a,2,1", "a,3,1");

        Neighbour.compact(other);
        feed.add("a,1,2");
        job.checkpoint();
        awaitRowsOfA(table, "a,1,2", "a,2,1", "a,3,1");

        Neighbour.compactManifests(other);
        feed.add("-D,a,2");
        job.savepoint();
        Neighbour.compact(other);
        job.checkpoint();
        awaitRowsOfA(table, "a,1,2", "a,3,1");
        String savepoint = job.stop(false);
        assertThat(feed.restarts()).isZero();

        Neighbour.compactManifests(other);
        feed.add("a,3,2");
        start(table, 1, from(savepoint)).finish();
        awaitRowsOfA(table, "a,1,2", "a,3,2");
    }

    @Test
    void anUpdateFindsTheDynamicBucketThatAnOverwriteGaveItsKey() throws Exception {
        PaimonTable table = create("primary-key=k bucket=-1");
        Job job = start(table);
        feed.add("a,1,1 a,2,1");
        job.checkpoint();
        awaitRows(table, "a,1,1", "a,2,1");

        Neighbour.overwrite(PaimonTables.load(table), 5, "a,1,2 a,2,2 a,3,2");
        feed.add("a,1,3 -D,a,2");
        job.finish();

        assertThat(Rows.read(table)).containsExactlyInAnyOrder("a,1,3", "a,3,2");
        assertThat(feed.restarts()).isZero();
    }

    @Test
    void readersOfFullCompactionsSeeTheEndOfEveryJob() throws Exception {
        PaimonTable table = create("primary-key=k bucket=1 full-compaction.delta-commits=2");
        Job job = start(table);
        feed.add("a,1");
        job.checkpoint();
        job.checkpoint();
        await(() -> snapshots(table).size() == 2);
        String savepoint = job.stop(false);
        assertThat(fullyCompacted(table)).containsExactly(1);

        feed.add("a,2");
        Job restored = start(table, 1, from(savepoint));
        restored.checkpoint();
        feed.add("a,3");
        restored.finish();
        assertThat(fullyCompacted(table)).containsExactly(1, 2, 3);

        batch(PaimonSink.forTable(table), "a,4");
        assertThat(fullyCompacted(table)).containsExactly(1, 2, 3, 4);

        batch(PaimonSink.forTable(table).overwriteTable(), "a,5");
        assertThat(fullyCompacted(table)).containsExactly(5);
    }

    @Test
    void aJobOptionIsNotStoredInTheTableThatTheSinkCreates() throws Exception {
        PaimonTable table = PaimonTable.at(tableFolder().toString());

        batch(
                PaimonSink.forTable(table)
                        .createIfMissing(List.of("k"), List.of())
                        .option("bucket", "1")
                        .option("full-compaction.delta-commits", "1")
                        .jobOption("write-only", "true"),
                "a,1");

        assertThat(PaimonTables.load(table).options())
                .containsEntry("bucket", "1")
                .doesNotContainKey("write-only");
        assertThat(snapshots(table)).extracting(Snapshot::commitKind).containsExactly(Snapshot.CommitKind.APPEND);
    }

    @Test
    void aBranchIsWrittenAlteredAndCompactedApartFromMain() throws Exception {
        Map<String, String> catalog = Map.of("warehouse", folder.toString());
        PaimonTable main = PaimonTable.inCatalog(catalog, "db.t");
        PaimonTable branch = PaimonTable.inCatalog(catalog, "db.t$branch_b1");
        main.engineAccess().create(Rows.schema(""));
        batch(PaimonSink.forTable(main), "a,1");
        PaimonTables.load(main).createTag("one");
        PaimonTables.load(main).createBranch("b1", "one");

        branch.engineAccess().alter(List.of(SchemaChange.setOption("compaction.min.file-num", "2")));
        Job job = start(branch);
        feed.add("a,2 a,3");
        await(() -> job.tryCheckpoint()
                && snapshots(branch).stream()
                        .anyMatch(snapshot -> snapshot.commitKind() == Snapshot.CommitKind.COMPACT));
        job.finish();

        assertThat(Rows.read(branch)).containsExactlyInAnyOrder("a,1", "a,2", "a,3");
        assertThat(snapshots(main)).hasSize(1);
        assertThat(PaimonTables.load(main).options()).doesNotContainKey("compaction.min.file-num");
        try (OpenTable open = branch.engineAccess().load()) {
            TableSchema stored = open.table().schemaManager().latest().orElseThrow();
            assertThat(PaimonTables.rows(open.withSchema(stored).table())).hasSize(3);
        }
    }

    @Test
    void aStoredStartingPointForReadersDoesNotHideNewerColumnsFromTheSink() throws Exception {
        PaimonTable table = create("");
        table.engineAccess().alter(List.of(SchemaChange.dropColumn("s")));
        Neighbour.write(PaimonTables.load(table), 0, "a,1,1");
        table.engineAccess()
                .alter(List.of(
                        SchemaChange.addColumn("s", DataTypes.STRING()),
                        SchemaChange.setOption("scan.snapshot-id", "1")));

        batch(PaimonSink.forTable(table), "a,2,2,x");

        table.engineAccess().alter(List.of(SchemaChange.removeOption("scan.snapshot-id")));
        assertThat(Rows.read(table)).containsExactlyInAnyOrder("a,1,1", "a,2,2,x");
    }

    private static List<Object> fullyCompacted(PaimonTable table) {
        return PaimonTables.rows(PaimonTables.load(table).copy(Map.of("scan.mode", "compacted-full"))).stream()
                .map(row -> row.get(1))
                .sorted()
                .toList();
    }

    private static void awaitRowsOfA(PaimonTable table, String... rows) {
        await(() -> Rows.read(table).stream()
                .filter(row -> row.startsWith("a,"))
                .sorted()
                .toList()
                .equals(List.of(rows)));
    }
}
