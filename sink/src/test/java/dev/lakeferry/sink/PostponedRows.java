package dev.lakeferry.sink;

import dev.lakeferry.sink.engine.Commits;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.reader.RecordReaderIterator;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.PostponeUtils;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.table.sink.FixedBucketRowKeyExtractor;
import org.apache.paimon.table.source.DataSplit;

/** Stands in for the job that compacts a table with postponed buckets, which only Paimon's engines have. */
public final class PostponedRows {
    private static final int BUCKETS = 2;

    private PostponedRows() {}

    /**
     * Moves the waiting rows into real buckets. Paimon's own rule puts the files in groups, and orders each. It gives the
     * groups no order, so the newest goes first here, which shows any key whose order depends on theirs.
     */
    public static void compact(FileStoreTable table) {
        List<DataSplit> groups = new ArrayList<>(PostponeUtils.groupPostponeFiles(table.newSnapshotReader()
                .withBucket(BucketMode.POSTPONE_BUCKET)
                .read()
                .dataSplits()));
        groups.sort(Comparator.comparing(
                        (DataSplit group) -> group.dataFiles().get(0).creationTime())
                .reversed());
        replay(table, groups);
    }

    /** The same for a compaction at parallelism 1, which takes all of a partition's files by their age. */
    public static void compactInOneTask(FileStoreTable table) {
        List<DataSplit> files = new ArrayList<>();
        for (DataSplit split : table.newSnapshotReader()
                .withBucket(BucketMode.POSTPONE_BUCKET)
                .read()
                .dataSplits()) {
            split.dataFiles().forEach(file -> files.add(only(split, file)));
        }
        files.sort(Comparator.comparing(split -> split.dataFiles().get(0).creationTime()));
        replay(table, files);
    }

    private static void replay(FileStoreTable table, List<DataSplit> splits) {
        Map<BinaryRow, Integer> known = PostponeUtils.getKnownNumBuckets(table);
        var keys = new FixedBucketRowKeyExtractor(table.schema());
        List<CommitMessage> messages = new ArrayList<>();
        try (var write = table.newPostponeFixedBucketWriteBuilder().newWrite();
                var commit = table.newCommit("neighbour")) {
            for (DataSplit split : splits) {
                int buckets = known.getOrDefault(split.partition(), BUCKETS);
                for (DataFileMeta file : split.dataFiles()) {
                    try (var rows = new RecordReaderIterator<>(table.newRead().createReader(only(split, file)))) {
                        while (rows.hasNext()) {
                            InternalRow row = rows.next();
                            keys.setRecord(row);
                            write.writeAndReturn(row, keys.bucket(buckets), buckets);
                        }
                    }
                }
                messages.add(removal(split));
            }
            for (CommitMessage written : write.prepareCommit()) {
                var merged = new CompactIncrement(
                        List.of(), Commits.dataFiles(List.of(written)).toList(), List.of());
                messages.add(new CommitMessageImpl(
                        written.partition(),
                        written.bucket(),
                        written.totalBuckets(),
                        DataIncrement.emptyIncrement(),
                        merged));
            }
            commit.commit(messages);
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }

    private static CommitMessage removal(DataSplit split) {
        return new CommitMessageImpl(
                split.partition(),
                split.bucket(),
                split.totalBuckets(),
                DataIncrement.emptyIncrement(),
                new CompactIncrement(split.dataFiles(), List.of(), List.of()));
    }

    private static DataSplit only(DataSplit split, DataFileMeta file) {
        return DataSplit.builder()
                .withPartition(split.partition())
                .withBucket(split.bucket())
                .withBucketPath(split.bucketPath())
                .withTotalBuckets(split.totalBuckets())
                .withDataFiles(List.of(file))
                .build();
    }
}
