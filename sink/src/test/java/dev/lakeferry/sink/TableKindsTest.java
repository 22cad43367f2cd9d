package dev.lakeferry.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.apache.paimon.Snapshot;
import org.apache.paimon.Snapshot.CommitKind;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TableKindsTest extends SinkTestBase {

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            file.format=orc                  | a,1,1 a,2,2   | -U,a,1,1 +U,a,1,3 -D,a,2 | a,1,3
            deletion-vectors.enabled=true    | a,1,1 a,2,2   | a,1,3 -D,a,2             | a,1,3
            merge-engine=partial-update      | a,1,1         | a,1,,x                   | a,1,1,x
            merge-engine=first-row           | a,1,1         | a,1,2 a,2,2              | a,1,1 a,2,2
            sequence.field=v                 | a,1,5,new     | a,1,4,old                | a,1,5,new
            rowkind.field=s                  | a,1,1,+I      | a,1,1,-D a,2,2,+I        | a,2,2,+I
            ignore-delete=true               | a,1,1         | -D,a,1                   | a,1,1
            merge-engine=aggregation fields.v.aggregate-function=sum | a,1,1 a,1,2 | a,1,4 | a,1,7
            """)
    void rowsMergeAsTheTableSaysAcrossARestore(String options, String before, String after, String expected)
            throws Exception {
        PaimonTable table = create("primary-key=k bucket=2 " + options);
        feed.add(before);
        Job job = start(table);
        String savepoint = job.savepoint();
        job.cancel();
        feed.add(after);

        start(table, 1, from(savepoint)).finish();

        assertThat(Rows.read(table)).containsExactlyInAnyOrder(expected.split(" "));
    }

    @Test
    void theInputChangelogIsKeptThroughACrash() throws Exception {
        PaimonTable table = create("primary-key=k bucket=1 changelog-producer=input");
        Job job = start(table);
        feed.add("a,1,1");
        job.checkpoint();
        feed.add("-U,a,1,1 +U,a,1,2");
        feed.crash();
        job.finish();

        assertThat(Rows.changelog(table)).containsExactly("+I,a,1,1", "-U,a,1,1", "+U,a,1,2");
    }

    @Test
    void aFullCompactionComesAtEveryNthCheckpoint() throws Exception {
        PaimonTable table =
                create("primary-key=k bucket=1 changelog-producer=full-compaction full-compaction.delta-commits=2");
        Job job = start(table);
        for (int value = 1; value <= 5; value++) {
            feed.add("a,1," + value);
            job.checkpoint();
        }
        job.finish();

        assertThat(Rows.changelog(table)).containsExactly("+I,a,1,2", "-U,a,1,2", "+U,a,1,4", "-U,a,1,4", "+U,a,1,5");
    }

    @Test
    void aBucketedAppendTableKeepsItsOrder() throws Exception {
        PaimonTable table = create("bucket=2 bucket-key=p compaction.min.file-num=2");
        Job job = start(table);
        feed.add("a,3 a,1");
        job.checkpoint();
        feed.add("a,2 a,1");
        feed.crash();
        job.finish();

        assertThat(Rows.read(table)).containsExactly("a,3", "a,1", "a,2", "a,1");
    }

    @Test
    void aBucketlessTablesSmallFilesAreMergedWhileStreaming() throws Exception {
        PaimonTable table = create("compaction.min.file-num=3");
        Job job = start(table, 1, "");
        for (int k = 1; k <= 3; k++) {
            feed.add("a," + k);
            job.checkpoint();
        }
        awaitRows(table, "a,1", "a,2", "a,3");

        await(() -> job.tryCheckpoint() && files(table) == 1);

        job.finish();
        assertThat(Rows.read(table)).containsExactlyInAnyOrder("a,1", "a,2", "a,3");
    }

    @Test
    void aHashStrategySendsEachPartitionToOneWriter() throws Exception {
        PaimonTable table = create("partition=p partition.sink-strategy=hash");

        batch(PaimonSink.forTable(table), "a,1 a,2 a,3 b,1 b,2 b,3");

        assertThat(files(table)).isEqualTo(2);
    }

    @Test
    void aSmallBufferSpillsInsteadOfMakingMoreFiles() throws Exception {
        PaimonTable table = create("primary-key=k bucket=1 write-buffer-size=256kb write-only=true");
        var rows = new StringBuilder();
        for (int k = 0; k < 20_000; k++) {
            rows.append(" a,").append(k * 7 % 20_000).append(",1");
        }

        batch(PaimonSink.forTable(table), rows.toString());

        assertThat(Rows.read(table)).hasSize(20_000);
        assertThat(files(table)).isEqualTo(1);
    }

    @Test
    void aColumnDefaultDecidesTheBucket() throws Exception {
        Schema schema = Schema.newBuilder()
                .column("p", DataTypes.STRING())
                .column("k", DataTypes.INT(), null, "7")
                .column("v", DataTypes.BIGINT())
                .column("s", DataTypes.STRING())
                .option("bucket-key", "k")
                .option("bucket", "16")
                .build();
        PaimonTable table = PaimonTables.create(tableFolder(), schema);
        feed.add("a,7,1 b");

        start(table).finish();

        assertThat(Rows.read(table)).containsExactly("a,7,1", "b,7");
        assertThat(files(table)).isEqualTo(1);
    }

    @Test
    void aDeleteForATableWithNoKeyStopsTheJob() throws Exception {
        feed.add("-D,a,1");

        assertThat(start(create("")).failure()).contains("Cannot write a DELETE row", "no primary key");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "primary-key=p,k bucket=2", "primary-key=p,k deletion-vectors.enabled=true"})
    void aBatchOverwritesWrittenOrNamedPartitionsOrTheTable(String options) throws Exception {
        PaimonTable table = create("partition=p " + options);
        batch(PaimonSink.forTable(table), "a,1 b,1 c,1");

        batch(PaimonSink.forTable(table).overwriteWrittenPartitions(), "a,2");
        assertThat(Rows.read(table)).containsExactlyInAnyOrder("a,2", "b,1", "c,1");

        batch(PaimonSink.forTable(table).overwritePartitions(Map.of("p", "b")), "b,3");
        assertThat(Rows.read(table)).containsExactlyInAnyOrder("a,2", "b,3", "c,1");

        batch(PaimonSink.forTable(table).overwriteTable(), "c,4 c,5");
        batch(PaimonSink.forTable(table), "c,6");
        assertThat(Rows.read(table)).containsExactlyInAnyOrder("c,4", "c,5", "c,6");
    }

    @Test
    void anOverwriteWithNoRowsEmptiesTheTable() throws Exception {
        PaimonTable table = create("primary-key=k");
        batch(PaimonSink.forTable(table), "a,1");
        var env = env(2, "execution.runtime-mode=BATCH execution.checkpointing.interval=");
        env.fromData(Rows.parse("a,1"), Rows.TYPE_INFO)
                .filter(row -> false)
                .sinkTo(PaimonSink.forTable(table).overwriteTable().build());

        env.execute();

        assertThat(Rows.read(table)).isEmpty();
    }

    @Test
    void aRowOutsideTheNamedPartitionFailsTheOverwrite() throws Exception {
        PaimonTable table = create("partition=p");
        batch(PaimonSink.forTable(table), "a,1");

        assertThatThrownBy(() -> batch(PaimonSink.forTable(table).overwritePartitions(Map.of("p", "a")), "b,2"))
                .hasStackTraceContaining("does not belong to this partition");

        assertThat(Rows.read(table)).containsExactly("a,1");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void snapshotsExpireAndFilesCompactUnlessTheSinkOnlyWrites(boolean writeOnly) throws Exception {
        PaimonTable table = create("primary-key=k bucket=1 num-sorted-run.compaction-trigger=2"
                + " snapshot.num-retained.min=2 snapshot.num-retained.max=2");

        for (int k = 0; k < 4; k++) {
            batch(PaimonSink.forTable(table).option("write-only", String.valueOf(writeOnly)), "a," + k);
        }

        assertThat(snapshots(table)).hasSize(writeOnly ? 4 : 2);
        assertThat(snapshots(table).stream().anyMatch(snapshot -> snapshot.commitKind() == CommitKind.COMPACT))
                .isEqualTo(!writeOnly);
    }

    @ParameterizedTest
    @ValueSource(strings = {"partition.expiration-check-interval=0s", "end-input.check-partition-expire=true"})
    void oldPartitionsExpire(String trigger) throws Exception {
        PaimonTable table =
                create("partition=p partition.expiration-time=1d partition.timestamp-formatter=yyyyMMdd " + trigger);

        batch(PaimonSink.forTable(table), "20000101,1 29990101,2");

        assertThat(Rows.read(table)).containsExactly("29990101,2");
    }

    @Test
    void aWatermarkAloneReachesTheCommitAndMakesATag() throws Exception {
        PaimonTable table = create("primary-key=k bucket=1 tag.automatic-creation=watermark");
        long first = Instant.parse("2024-01-02T10:00:00Z").toEpochMilli();
        long second = Instant.parse("2024-01-03T00:00:01Z").toEpochMilli();
        Job job = start(table);
        feed.add("a,1");
        feed.watermark(first);
        job.checkpoint();
        feed.watermark(second);
        job.checkpoint();
        job.finish();

        assertThat(snapshots(table)).map(Snapshot::watermark).containsExactly(first, second);
        assertThat(PaimonTables.load(table).tagManager().allTagNames()).contains("2024-01-02");
    }

    @Test
    void aBatchIsTaggedAndTakesItsWatermarkFromTheOption() throws Exception {
        PaimonTable table =
                create("tag.automatic-creation=batch tag.batch.customized-name=load end-input.watermark=42");

        batch(PaimonSink.forTable(table), "a,1");

        assertThat(PaimonTables.load(table).tagManager().allTagNames()).containsExactly("load");
        assertThat(snapshots(table)).map(Snapshot::watermark).containsExactly(42L);
    }

    private static long files(PaimonTable table) {
        List<DataSplit> splits =
                PaimonTables.load(table).newSnapshotReader().read().dataSplits();
        return splits.stream().mapToLong(split -> split.dataFiles().size()).sum();
    }
}
