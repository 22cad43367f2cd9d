package dev.lakeferry.sync;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.source.testing.TestTable;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Another job compacts a target with deletion vectors, while sync deletes a row from one of its files. */
@Tag("slow")
class StaleCompactionTest {
    @TempDir
    Path folder;

    @Test
    void aRowThatComesBackStopsSyncAndStrictModeKeepsItOut() throws Exception {
        var source = TestTable.orders(folder.resolve("lake"));
        source.append(0, 2_000);
        TableSync.Builder tables = TableSync.between(source.location(), folder + "/copy")
                .tableOption("bucket", "1")
                .tableOption("deletion-vectors.enabled", "true")
                .parallelism(1);
        TableSync sync = tables.build();
        sync.catchUp().await();
        source.deleteIds(1);
        sync.catchUp().await();

        FileStoreTable target = PaimonTables.load(folder.resolve("copy"));
        FileStoreTable strict = target.copy(Map.of(
                "commit.strict-mode.last-safe-snapshot",
                "" + target.snapshotManager().latestSnapshotId()));
        List<CommitMessage> stale;
        try (var disk = IOManager.create(folder.toString());
                var write = target.newWrite("other").withIOManager(disk)) {
            write.compact(BinaryRow.EMPTY_ROW, 0, true);
            stale = write.prepareCommit(true, 1);
        }
        source.deleteIds(2);
        sync.catchUp().await();

        assertThatThrownBy(() -> commit(strict, stale)).hasMessageContaining("strict-mode");
        assertThat(sync.status().upToDate()).isTrue();
        commit(target, stale);
        assertThat(PaimonTables.rows(target)).hasSize(1_999);
        assertThat(sync.status().problem()).contains("another writer changed its rows");
        assertThatThrownBy(sync::catchUp).hasMessageContaining("--resync");

        tables.resync().build().catchUp().await();
        assertThat(PaimonTables.rows(target)).hasSize(1_998);
    }

    private static void commit(FileStoreTable table, List<CommitMessage> compaction) throws Exception {
        try (var commit = table.newCommit("other")) {
            commit.commit(1, compaction);
        }
    }
}
