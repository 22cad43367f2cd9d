package dev.lakeferry.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.SpecialFields;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.types.RowType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BeforeCommitTest extends SinkTestBase {
    @Test
    void aCheckpointsSmallFilesBecomeOneForEachPartition() throws Exception {
        PaimonTable table = create("partition=p precommit-compact=true write-only=true");
        feed.add("a,1 a,2 a,3 b,4 b,5 b,6 c,7");
        start(table, 3, "").finish();

        assertThat(Rows.read(table)).containsExactlyInAnyOrder("a,1", "a,2", "a,3", "b,4", "b,5", "b,6", "c,7");
        assertThat(dataFiles(table)).hasSize(3);
        assertThat(stored("data-")).hasSize(3);
    }

    @ParameterizedTest
    @ValueSource(strings = {"input", "lookup"})
    void aCheckpointsChangelogFilesAreJoined(String producer) throws Exception {
        PaimonTable table =
                create("primary-key=k bucket=4 changelog.precommit-compact=true changelog-producer=" + producer);
        feed.add("a,1 a,2 a,3 a,4 a,5 a,6 a,7 a,8");
        start(table).finish();

        assertThat(stored("changelog-")).isEmpty();
        assertThat(stored("compacted-changelog-")).hasSize(1);
        assertThat(Rows.read(table)).hasSize(8);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            merge-engine=deduplicate                                                 | a,1,1 a,1,2 a,2,1 -D,a,2          | a,1,2   | 2
            merge-engine=aggregation fields.v.aggregate-function=sum                 | a,1,1 a,1,2 -U,a,1,1 a,1,4 a,1,8  | a,1,14  | 3
            merge-engine=partial-update partial-update.remove-record-on-delete=true  | a,1,1 -D,a,1 a,1,,x a,1,,y        | a,1,,y  | 3
            """)
    void aKeysRowsAreMergedBeforeTheShuffle(String options, String input, String row, int shuffled) throws Exception {
        PaimonTable table =
                create("primary-key=k bucket=2 changelog-producer=input local-merge-buffer-size=1mb " + options);
        feed.add(input);
        feed.watermark(5);
        start(table).finish();

        assertThat(Rows.read(table)).containsExactly(row);
        assertThat(Rows.changelog(table)).hasSize(shuffled);
        assertThat(snapshots(table).get(0).watermark()).isEqualTo(5);
    }

    /** With these columns in the key, all others have a fixed width. */
    @ParameterizedTest
    @ValueSource(strings = {"1mb", "2mb"})
    void rowsOfAFixedWidthAreMergedInABufferOfAnySize(String size) throws Exception {
        PaimonTable table =
                create("primary-key=p,k,s bucket=2 changelog-producer=input local-merge-buffer-size=" + size);
        feed.add("a,1,1,x a,1,2,x a,2,3,x -D,a,2,3,x");
        start(table).finish();

        assertThat(Rows.read(table)).containsExactly("a,1,2,x");
        assertThat(Rows.changelog(table)).hasSize(2);
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(
            strings = {
                "bucket=3 changelog-producer=lookup precommit-compact=true",
                "bucket=-1 local-merge-buffer-size=1kb"
            })
    void mergingLosesNoChangeThroughRestores(String options) throws Exception {
        PaimonTable table = create("primary-key=p,k partition=p " + options);
        var changes = new RandomChanges(options.hashCode(), false);

        writeThroughRestores(table, () -> changes.next(60));

        assertThat(Rows.read(table)).containsExactlyInAnyOrder(changes.rows());
    }

    @Test
    void aBatchJobGivesEachWriterOneSortedRange() throws Exception {
        PaimonTable table = create("clustering.columns=v sink.parallelism=3");
        List<String> rows = shuffled(600, i -> "a," + i + "," + i);
        batch(PaimonSink.forTable(table), String.join(" ", rows));

        List<List<Long>> ranges = new ArrayList<>(byFile(table, row -> row.getLong(2)));
        ranges.sort(Comparator.comparing(range -> range.get(0)));
        assertThat(ranges).hasSize(3).allSatisfy(range -> assertThat(range).hasSizeBetween(100, 300));
        assertThat(ranges.stream().flatMap(List::stream))
                .containsExactlyElementsOf(LongStream.range(0, 600).boxed().toList());
    }

    /** Along either curve, the first quarter of a square's points is a quarter of the square. */
    @Tag("slow")
    @ParameterizedTest
    @ValueSource(strings = {"zorder", "hilbert"})
    void severalColumnsAreClusteredAlongACurve(String curve) throws Exception {
        PaimonTable table = create("clustering.columns=k,v sink.parallelism=1 clustering.strategy=" + curve);
        batch(PaimonSink.forTable(table), String.join(" ", shuffled(256, i -> "a," + i / 16 + "," + i % 16)));

        List<Long> quarters = byFile(table, row -> row.getInt(1) / 8 * 2L + row.getLong(2) / 8)
                .get(0);
        assertThat(quarters).hasSize(256);
        assertThat(quarters.subList(0, 64)).containsOnly(quarters.get(0));
    }

    @Test
    void aClusteringColumnThatTheTableLacksIsNamed() {
        assertThatThrownBy(() -> batch(PaimonSink.forTable(create("clustering.columns=V")), "a,1"))
                .hasMessageContaining("The nearest is 'v'");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void rowsKeepTheirIdsWhenSmallFilesAreMerged(boolean precommit) throws Exception {
        PaimonTable table = create(
                "partition=p row-tracking.enabled=true compaction.min.file-num=2 unaware-bucket.compaction.parallelism=2 precommit-compact="
                        + precommit);
        Job job = start(table);
        for (int round = 1; round <= 2; round++) {
            feed.add("a,%1$s1 a,%1$s2 b,%1$s3 b,%1$s4".formatted(round));
            job.checkpoint();
            int rows = round * 4;
            await(() -> Rows.read(table).size() == rows);
        }
        List<List<Object>> before = tracked(table);
        await(() -> job.tryCheckpoint() && dataFiles(table).size() == 2);
        job.cancel();

        assertThat(before).extracting(row -> row.get(4)).containsExactlyInAnyOrder(0L, 1L, 2L, 3L, 4L, 5L, 6L, 7L);
        assertThat(before).allSatisfy(row -> assertThat(row.get(5)).isEqualTo((Integer) row.get(1) / 10L));
        assertThat(tracked(table)).containsExactlyInAnyOrderElementsOf(before);
    }

    /** Each row with its id and its sequence number behind it. */
    private static List<List<Object>> tracked(PaimonTable target) throws IOException {
        FileStoreTable table = PaimonTables.load(target);
        RowType type = SpecialFields.rowTypeWithRowTracking(table.rowType());
        List<List<Object>> rows = new ArrayList<>();
        table.newRead()
                .withReadType(type)
                .createReader(table.newSnapshotReader().read().splits())
                .forEachRemaining(row -> rows.add(PaimonTables.values(row, type)));
        return rows;
    }

    private static List<String> shuffled(int count, IntFunction<String> row) {
        List<String> rows =
                new ArrayList<>(IntStream.range(0, count).mapToObj(row).toList());
        Collections.shuffle(rows, new Random(1));
        return rows;
    }

    private static List<List<Long>> byFile(PaimonTable target, Function<InternalRow, Long> value) throws IOException {
        FileStoreTable table = PaimonTables.load(target).copy(Map.of("source.split.target-size", "1b"));
        List<List<Long>> files = new ArrayList<>();
        for (DataSplit split : table.newSnapshotReader().read().dataSplits()) {
            List<Long> values = new ArrayList<>();
            table.newRead().createReader(split).forEachRemaining(row -> values.add(value.apply(row)));
            files.add(values);
        }
        return files;
    }

    private List<Path> stored(String prefix) throws IOException {
        try (Stream<Path> files = Files.walk(tableFolder())) {
            return files.filter(
                            file -> file.getParent().getFileName().toString().startsWith("bucket-")
                                    && file.getFileName().toString().startsWith(prefix))
                    .toList();
        }
    }
}
