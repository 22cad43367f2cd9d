package dev.lakeferry.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Files;
import java.util.List;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.types.RowKind;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CrossPartitionTest extends SinkTestBase {
    private static final String TABLE = "primary-key=k partition=p ";

    @Test
    void aKeyThatMovesLeavesItsPartitionAlsoAfterARescale() throws Exception {
        PaimonTable table = create(TABLE);
        Job first = start(table, 2, "");
        feed.add("a,1,1 a,2,2 a,3,3 +U,b,1,4");
        String savepoint = first.savepoint();
        first.cancel();

        feed.add("+U,c,1,5 +U,b,2,6 -D,z,3");
        start(table, 3, from(savepoint)).finish();

        assertThat(Rows.read(table)).containsExactlyInAnyOrder("c,1,5", "b,2,6");
        assertThat(tableFolder().resolve("p=z")).doesNotExist();
    }

    @Test
    void aDeleteNeedsOnlyItsKeyThoughNoColumnMayBeNull() throws Exception {
        PaimonTable table = PaimonTables.create(
                tableFolder(),
                Schema.newBuilder()
                        .column("p", DataTypes.STRING().notNull())
                        .column("k", DataTypes.INT())
                        .column("v", DataTypes.BIGINT().notNull())
                        .column("s", DataTypes.STRING().notNull())
                        .options(PaimonTables.options(TABLE))
                        .build());
        feed.add("a,1,1,x a,2,2,y a,3,3,z -D,a,3 -D,a,98");
        for (int key : List.of(1, 99)) {
            feed.add(0, List.of(GenericRowData.ofKind(RowKind.DELETE, null, key, null, null)));
        }
        start(table).finish();

        assertThat(Rows.read(table)).containsExactly("a,2,2,y");
        assertThat(PaimonTables.load(table).newSnapshotReader().partitions()).hasSize(1);
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(
            strings = {
                "dynamic-bucket.target-row-num=3 sink.cross-partition.managed-memory=0b",
                "deletion-vectors.enabled=true dynamic-bucket.assigner-parallelism=4",
                "changelog-producer=lookup lookup-wait=false cross-partition-upsert.index-ttl=1d",
                "local-merge-buffer-size=1mb write-only=true"
            })
    void randomChangesLeaveOneRowForEachKey(String options) throws Exception {
        PaimonTable table = create(TABLE + options);
        var changes = new RandomChanges(options.hashCode(), true);

        writeThroughRestores(table, () -> changes.next(60));

        assertThat(Rows.read(table)).containsExactlyInAnyOrder(changes.rows());
    }

    @Test
    void aLostFileStopsTheIndexThoughReadersMaySkipIt() throws Exception {
        PaimonTable table = create(TABLE + "scan.ignore-lost-files=true");
        batch(PaimonSink.forTable(table), "a,1,1");
        String file = dataFiles(table).get(0).fileName();
        Files.delete(tableFolder().resolve("p=a/bucket-0").resolve(file));

        assertThatThrownBy(() -> batch(PaimonSink.forTable(table), "b,1,2")).hasStackTraceContaining(file);
        assertThat(snapshots(table)).hasSize(1);
    }

    @Test
    void onlyTheWholeTableMayBeOverwritten() throws Exception {
        PaimonTable table = create(TABLE);
        batch(PaimonSink.forTable(table), "a,1,1 b,2,2");

        assertThatThrownBy(() -> batch(PaimonSink.forTable(table).overwriteWrittenPartitions(), "b,1,3"))
                .hasMessageContaining("Overwrite the whole table");
        batch(PaimonSink.forTable(table).overwriteTable(), "b,1,3");

        assertThat(Rows.read(table)).containsExactly("b,1,3");
    }

    @Tag("slow")
    @Test
    void keysThatAnotherJobAddsAreFollowed() throws Exception {
        PaimonTable table = create(TABLE);
        Job job = start(table);
        feed.add("a,1,1");
        job.checkpoint();
        awaitRows(table, "a,1,1");

        batch(PaimonSink.forTable(table), "b,1,2 b,2,2");
        feed.add("c,1,3 c,2,3");
        job.finish();

        assertThat(Rows.read(table)).containsExactlyInAnyOrder("c,1,3", "c,2,3");
    }
}
