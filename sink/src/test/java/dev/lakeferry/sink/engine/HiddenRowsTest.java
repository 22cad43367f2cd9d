package dev.lakeferry.sink.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.sink.PaimonTables;
import java.nio.file.Path;
import java.util.List;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Gentle lookup compaction leaves rows at level 0 until enough others follow. */
class HiddenRowsTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"deletion-vectors.enabled=true", "merge-engine=first-row"})
    void rowsShowAtEachCommitWhereReadersSkipLevelZero(String options) throws Exception {
        FileStoreTable table = create(options);
        try (var writers = new BucketWriters(table, "test", WriteMode.MERGE, new String[] {folder.toString()});
                var commit = table.newCommit("test")) {
            writers.write(GenericRow.of(1, 1), 0);
            commit.commit(1, writers.prepareCommit(1));
        }

        assertThat(PaimonTables.rows(table)).containsExactly(List.of(1, 1));
    }

    @Test
    void aChangelogWaitsAsAskedButNotPastTheEndOfInput() throws Exception {
        FileStoreTable table = create("changelog-producer=lookup");
        try (var writers = new BucketWriters(table, "test", WriteMode.MERGE, new String[] {folder.toString()});
                var commit = table.newCommit("test")) {
            writers.write(GenericRow.of(1, 1), 0);
            commit.commit(1, writers.prepareCommit(1));
            assertThat(PaimonTables.changelog(table)).isEmpty();
            writers.write(GenericRow.of(2, 2), 0);
            commit.commit(2, writers.prepareLastCommit(2));
        }

        assertThat(PaimonTables.changelog(table)).containsExactly(List.of("+I", 1, 1), List.of("+I", 2, 2));
    }

    private FileStoreTable create(String options) {
        return PaimonTables.load(PaimonTables.create(
                folder.resolve("t"),
                Schema.newBuilder()
                        .column("k", DataTypes.INT())
                        .column("v", DataTypes.INT())
                        .primaryKey("k")
                        .options(PaimonTables.options("bucket=1 lookup-compact=gentle " + options))
                        .build()));
    }
}
