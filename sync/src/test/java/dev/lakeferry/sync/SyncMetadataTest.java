package dev.lakeferry.sync;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.testing.SyncTestBase;
import dev.lakeferry.sync.testing.TargetRows;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.apache.iceberg.Snapshot;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Source metadata that says less than it should, or more than is true. */
class SyncMetadataTest extends SyncTestBase {
    @ParameterizedTest
    @CsvSource({"list, true", "manifest, false"})
    void aCutFileStopsSyncAndVerifyAndAPlainSyncGoesOnOnceItIsBack(String kind, boolean keyed) throws IOException {
        var source = TestTable.create(from(), keyed ? TestTable.ORDERS : TestTable.KEYLESS_ORDERS, 2);
        source.append(0, 10);
        assertSyncs(source);
        List<String> before = TargetRows.rows(target());
        source.copyOnWrite(row -> row.get(0).equals(1L) ? null : row);
        Snapshot head = source.table().currentSnapshot();
        Path file = Path.of(
                kind.equals("list")
                        ? head.manifestListLocation()
                        : head.dataManifests(source.table().io()).get(0).path());
        byte[] whole = Files.readAllBytes(file);
        byte[] cut = Arrays.copyOf(whole, whole.length - 30);

        Files.write(file, cut);
        assertFails(this::sync, from().toString(), file.toString(), "Restore the file");
        assertThat(TargetRows.rows(target())).isEqualTo(before);

        Files.write(file, whole);
        assertSyncs(source);

        Files.write(file, cut);
        assertFails(this::verify, file.toString());
        assertFails(this::verifyIndependently, file.toString());
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aRewriteThatLeavesRowsOutIsFollowed(boolean keyed) {
        var source = TestTable.create(from(), keyed ? TestTable.ORDERS : TestTable.KEYLESS_ORDERS, 2);
        source.append(0, 10);
        assertSyncs(source);

        source.table()
                .newRewrite()
                .deleteFile(source.tasks().get(0).file())
                .addFile(source.write(source.range(0, 7, "new")).get(0))
                .commit();
        source.append(20, 22);

        assertSyncs(source);
    }
}
