package dev.lakeferry.sync;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.sink.engine.TableAccess;
import dev.lakeferry.source.model.PlanLimits;
import dev.lakeferry.source.model.TableAddress;
import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.internal.job.JobCounters;
import dev.lakeferry.sync.internal.job.SyncTopology;
import dev.lakeferry.sync.internal.table.LoadBranch;
import dev.lakeferry.sync.internal.table.SyncRequest;
import dev.lakeferry.sync.internal.table.SyncSetup;
import dev.lakeferry.sync.testing.DataFiles;
import dev.lakeferry.sync.testing.OtherJob;
import dev.lakeferry.sync.testing.SyncJobs;
import dev.lakeferry.sync.testing.SyncTestBase;
import dev.lakeferry.sync.testing.TargetRows;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.util.FileUtils;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.apache.paimon.Snapshot;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A load that is cut off goes on from its last save. Here the cut is a source file that cannot be read for a while. */
@Tag("slow")
class SyncSavedLoadTest extends SyncTestBase {
    private static final int FILES = 6;
    private static final int ROWS = 10;

    private TestTable source;
    private Map<String, String> options = Map.of();

    private void create(boolean keyed) {
        Schema schema = keyed ? TestTable.ORDERS : TestTable.KEYLESS_ORDERS;
        source = TestTable.create(
                from(),
                schema,
                PartitionSpec.builderFor(schema).truncate("id", ROWS).build(),
                2);
        source.append(0, FILES * ROWS);
    }

    /** It saves after each file, and returns the rows that it wrote. */
    private long run(int parallelism, SyncRequest.Start start) throws Exception {
        SyncRequest request = SyncJobs.request(
                TableAddress.at(from().toString(), Map.of()),
                TableAccess.folder(to().toString(), Map.of()),
                options,
                new PlanLimits(1, 0));
        var env = SyncJobs.environment(parallelism, new Configuration());
        SyncTopology.build(env, SyncSetup.prepare(request.withOnce().withStart(start), parallelism));
        return JobCounters.Values.of(env.execute().getAllAccumulatorResults()).rows();
    }

    private void cutOff(SyncRequest.Start start) throws Exception {
        Path last = Path.of(source.tasks().get(FILES - 1).file().location().replaceFirst("^file:", ""));
        Files.move(last, folder.resolve("away"));
        assertThatThrownBy(() -> run(2, start))
                .hasStackTraceContaining(last.getFileName().toString());
        Files.move(folder.resolve("away"), last);
    }

    private void assertWholeAndTidy() throws Exception {
        assertThat(TargetRows.rows(target())).isEqualTo(TargetRows.plain(source.rows()));
        assertThat(status().upToDate()).isTrue();
        assertThat(target().branchManager().branches()).isEmpty();
        Set<String> used = new HashSet<>();
        for (Snapshot snapshot : PaimonTables.snapshots(target())) {
            target().store().newScan().withSnapshot(snapshot).plan().files().forEach(file -> used.add(file.fileName()));
        }
        assertThat(DataFiles.onDisk(to()))
                .allMatch(file -> used.contains(file.getFileName().toString()));
    }

    @ParameterizedTest
    @CsvSource({
        "false, ''",
        "false, deletion-vectors.enabled=true",
        "false, bucket=2 bucket-key=id",
        "true, bucket=2",
        "true, bucket=2 deletion-vectors.enabled=true",
        "true, bucket=-1 dynamic-bucket.target-row-num=8 changelog-producer=lookup"
    })
    void onlyTheRestIsLoadedThoughTheSourceHasMovedOn(boolean keyed, String tableOptions) throws Exception {
        options = PaimonTables.options(tableOptions);
        create(keyed);
        cutOff(SyncRequest.Start.GO_ON);
        assertThat(target().latestSnapshot()).as("readers see nothing").isEmpty();
        source.table().updateSchema().addColumn("more", Types.IntegerType.get()).commit();
        source.append(100, 103);

        assertThat(run(3, SyncRequest.Start.GO_ON)).isEqualTo(ROWS + 3);

        assertWholeAndTidy();
        source.copyOnWrite(row -> row.get(0).equals(7L) ? null : row);
        assertSyncs(source);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aResyncGoesOnTooAndKeepsTheOldRowsUntilItIsWhole(boolean keyed) throws Exception {
        create(keyed);
        sync();
        new OtherJob(to()).rewrite(rows -> rows.subList(0, 5));
        cutOff(SyncRequest.Start.RESYNC);
        assertThat(TargetRows.rows(target())).hasSize(5);
        source.copyOnWrite(row -> (Long) row.get(0) / ROWS == 2 ? null : row);

        assertThat(run(1, SyncRequest.Start.RESYNC)).isLessThanOrEqualTo(2 * ROWS);

        assertWholeAndTidy();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void savedFilesThatWereDeletedAreWrittenAgain(boolean keyed) throws Exception {
        create(keyed);
        cutOff(SyncRequest.Start.GO_ON);
        String saved = DataFiles.of(new LoadBranch(target()).table())
                .sizes()
                .keySet()
                .iterator()
                .next();
        Files.delete(DataFiles.onDisk(to()).stream()
                .filter(file -> file.endsWith(saved))
                .findAny()
                .orElseThrow());

        assertThat(run(2, SyncRequest.Start.GO_ON)).isEqualTo(keyed ? FILES * ROWS : 2 * ROWS);

        assertWholeAndTidy();
    }

    @Test
    void duplicateKeysAreCountedAcrossSaves() throws Exception {
        create(true);
        source.append(0, 3);

        run(2, SyncRequest.Start.GO_ON);

        assertThat(status().duplicateRows()).isEqualTo(3);
    }

    @Test
    void aSavedSnapshotThatIsRefusedGivesWayToTheMendedSource() throws Exception {
        Schema schema = new Schema(TestTable.ORDERS.columns().stream()
                .map(Types.NestedField::asOptional)
                .toList());
        source = TestTable.create(from(), schema, 2);
        source.append(List.of(source.row(null, "no key")));
        source.append(0, ROWS);
        source.append(ROWS, 2 * ROWS);
        source.append(2 * ROWS, 3 * ROWS);
        assertFails(() -> sync(tables().key("id").parallelism(1).saveInterval(Duration.ofMillis(1))), "'id'");
        assertThat(target().branchManager().branches()).containsExactly("lakeferry-load");
        source.copyOnWrite(row -> row.get(0) == null ? null : row);

        sync();

        assertWholeAndTidy();
    }

    @Test
    void aJobCommitsNothingToATargetThatWasMadeAgain() throws Exception {
        create(false);
        var env = SyncJobs.environment(2, new Configuration());
        SyncJobs.build(
                env,
                TableAddress.at(from().toString(), Map.of()),
                TableAccess.folder(to().toString(), Map.of()),
                Map.of());
        var schema = target().schema().toSchema();
        FileUtils.deleteDirectory(to().toFile());
        TableAccess.folder(to().toString(), Map.of()).create(schema);

        assertThatThrownBy(env::execute).hasStackTraceContaining("dropped and made again, or recreated");
        assertThat(target().latestSnapshot()).isEmpty();
    }

    @Test
    void theChangelogOfEverySaveIsPublished() throws Exception {
        options = Map.of("changelog-producer", "lookup");
        create(true);

        run(2, SyncRequest.Start.GO_ON);

        assertThat(target().snapshot(1).changelogRecordCount()).isEqualTo(FILES * ROWS);
    }

    @Test
    void onlyOurOwnAbandonedFilesAreDeleted() throws Exception {
        create(false);
        cutOff(SyncRequest.Start.GO_ON);
        Path saved = DataFiles.onDisk(to()).get(0);
        Path killed = Files.copy(
                saved, saved.resolveSibling(saved.getFileName().toString().replace("-0.parquet", "-9.parquet")));
        Path foreign = Files.copy(saved, saved.resolveSibling("data-of-another-job-0.parquet"));

        run(2, SyncRequest.Start.GO_ON);

        assertThat(DataFiles.onDisk(to())).contains(saved, foreign).doesNotContain(killed);
    }
}
