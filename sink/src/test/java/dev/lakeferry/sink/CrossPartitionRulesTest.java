package dev.lakeferry.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.sink.engine.BucketWriters;
import dev.lakeferry.sink.engine.KeyAssigner;
import dev.lakeferry.sink.engine.RowRouter;
import dev.lakeferry.sink.engine.WriteMode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.function.ThrowingConsumer;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.table.FileStoreTable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs the engine alone. Each write has a new assigner, which must learn the keys from the table. */
class CrossPartitionRulesTest {
    @TempDir
    Path folder;

    private PaimonTable target;
    private long commits;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            merge-engine=partial-update                                              | a,1,1     | b,1,,x          | a,1,1,x
            merge-engine=aggregation fields.v.aggregate-function=sum                 | a,1,5     | b,1,2 -U,c,1,1  | a,1,6
            merge-engine=first-row write-only=true                                   | a,1,1     | b,1,2           | a,1,1
            merge-engine=partial-update partial-update.remove-record-on-delete=true  | a,1,1     | -D,a,1 b,1,,x   | b,1,,x
            deletion-vectors.enabled=true write-only=true                            | a,1,1     | b,1,2           | b,1,2
            rowkind.field=s                                                          | a,1,1,+I  | b,1,2,+U        | b,1,2,+U
            ignore-delete=true                                                       | a,1,1     | -D,b,1 a,1,2    | a,1,2
            """)
    void theMergeEngineDecidesWhereAKeyEnds(String options, String first, String second, String expected)
            throws Exception {
        create(options);
        write(first);
        write(second);

        // Without its level filter, a scan also has the rows that wait for a compaction.
        FileStoreTable table = PaimonTables.load(target);
        List<List<Object>> rows = new ArrayList<>();
        table.newRead()
                .createReader(table.newSnapshotReader().read().splits())
                .forEachRemaining(row -> rows.add(PaimonTables.values(row, table.rowType())));
        assertThat(Rows.text(rows)).containsExactly(expected);
    }

    @Test
    void aMoveThatWouldLeaveItsOldRowIsRefused() throws Exception {
        create("ignore-delete=true");
        write("a,1,1");

        assertThatThrownBy(() -> write("b,1,2")).hasMessageContainingAll("p=a", "ignore-delete=true");
    }

    @Test
    void anExpiredKeyIsNotFollowedAndATableThatHasAKeyTwiceIsRefusedWithoutATimeToLive() throws Exception {
        create("cross-partition-upsert.index-ttl=1ms");
        write("a,1,1");
        long written = System.currentTimeMillis();
        SinkTestBase.await(() -> System.currentTimeMillis() > written + 1);
        write("b,1,2");
        assertThat(Rows.read(target)).containsExactlyInAnyOrder("a,1,1", "b,1,2");

        target.engineAccess().alter(List.of(SchemaChange.removeOption("cross-partition-upsert.index-ttl")));
        assertThatThrownBy(() -> write("c,1,3")).hasMessageContaining("a key in both p=a/bucket-0 and p=b/bucket-0");
    }

    private void create(String options) {
        target = Rows.create(folder.resolve("t"), "primary-key=k partition=p " + options);
    }

    private void write(String rows) throws Exception {
        FileStoreTable table = PaimonTables.load(target);
        String[] spill = {folder.toString()};
        var router = new RowRouter(Rows.TYPE, table.schema());
        try (var assigner = KeyAssigner.of(table, "test", WriteMode.MERGE, 0, 1, spill);
                var writers = new BucketWriters(table, "test", WriteMode.MERGE, spill);
                var commit = table.newCommit("test")) {
            for (RowData row : Rows.parse(rows)) {
                assigner.assign(
                        router.route(row), ThrowingConsumer.unchecked(sent -> writers.write(sent.row, sent.bucket)));
            }
            commit.commit(++commits, writers.prepareCommit(commits));
        }
    }
}
