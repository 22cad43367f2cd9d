package dev.lakeferry.sync;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.testing.FrozenTables;
import dev.lakeferry.sync.testing.SyncTestBase;
import dev.lakeferry.sync.testing.TargetRows;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.paimon.Snapshot;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Goes on from what {@code sync} stored at commit eb191fb. The archive is never made again.
 *
 * <p>It holds a keyed and a keyless target, each with its source and a savepoint of its job. Each had a load, a step with
 * a new column and deletes, and a step with one more row.
 */
class FirstReleaseTest extends SyncTestBase {
    private String name;
    private FrozenTables frozen;
    private TestTable source;

    @Override
    protected Path to() {
        return frozen.target(name);
    }

    @Override
    protected TableSync.Builder tables() {
        return between(FrozenTables.LAKE + name, to()).sourceSettings(frozen.sourceSettings());
    }

    @ParameterizedTest
    @ValueSource(strings = {"keyed", "keyless"})
    void aTargetGoesOnWithNoReload(String table) throws IOException {
        unpack(table);
        assertAllAgree();
        List<String> files = dataFiles();

        assertSyncs(source);
        assertThat(dataFiles()).isEqualTo(files);

        source.append(50, 52);
        assertThat(status().upToDate()).isFalse();
        assertOnlyAdds(2, tables());
        assertAllAgree();

        source.upsert(source.range(0, 6, "changed"));
        source.deleteIds(40, 51);
        assertSyncs(source);
        assertAllAgree();
    }

    @ParameterizedTest
    @ValueSource(strings = {"keyed", "keyless"})
    void aSavepointIsRestoredAtAnotherParallelism(String table) throws IOException {
        unpack(table);
        source.append(50, 52);
        Path savepoint = folder.resolve("savepoints").resolve(name);

        var restore = org.apache.flink.configuration.Configuration.fromMap(
                Map.of("execution.state-recovery.path", savepoint.toString()));
        assertOnlyAdds(2, tables().parallelism(3).flinkSettings(restore));
        assertAllAgree();

        // This shows that the run above did read the savepoint.
        Files.writeString(savepoint.resolve("_metadata"), "damaged");
        assertThatThrownBy(() -> sync(tables().flinkSettings(restore))).isInstanceOf(SyncException.class);
    }

    private void assertOnlyAdds(long rows, TableSync.Builder settings) {
        List<String> files = dataFiles();
        long latest = target().snapshotManager().latestSnapshotId();
        assertSyncs(source, settings);
        assertThat(dataFiles()).containsAll(files);
        assertThat(PaimonTables.snapshots(target()).stream()
                        .filter(snapshot -> snapshot.id() > latest)
                        .mapToLong(Snapshot::deltaRecordCount)
                        .sum())
                .isEqualTo(rows);
    }

    private void assertAllAgree() {
        assertThat(TargetRows.rows(target())).isNotEmpty().isEqualTo(TargetRows.plain(source.rows()));
        assertThat(status()).returns(true, SyncStatus::upToDate).returns(null, SyncStatus::problem);
        assertEqual(verify());
    }

    private List<String> dataFiles() {
        return target().store().newScan().plan().files().stream()
                .map(entry -> entry.file().fileName())
                .sorted()
                .toList();
    }

    private void unpack(String table) throws IOException {
        frozen = FrozenTables.unpack("sync-0.1.0.zip", folder);
        name = table;
        source = frozen.source(table);
    }
}
