package dev.lakeferry.sync.internal.job;

import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.stream.IntStream;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.utils.KeyComparatorSupplier;

/**
 * Counts the keys in the new files of a load, for {@link WriteTask}. A writer merges the rows of each key, so the
 * rows written less this count are the duplicates.
 */
final class DistinctKeys {
    private DistinctKeys() {}

    static long in(FileStoreTable table, List<CommitMessage> messages) throws IOException {
        Comparator<InternalRow> order = new KeyComparatorSupplier(table.schema().logicalTrimmedPrimaryKeysType()).get();
        long keys = 0;
        for (CommitMessage message : messages) {
            List<DataFileMeta> files =
                    ((CommitMessageImpl) message).newFilesIncrement().newFiles();
            boolean oneSortedRun = IntStream.range(1, files.size())
                    .allMatch(i -> order.compare(
                                    files.get(i - 1).maxKey(), files.get(i).minKey())
                            < 0);
            keys += oneSortedRun
                    ? files.stream()
                            .mapToLong(file ->
                                    file.rowCount() - file.deleteRowCount().orElse(0L))
                            .sum()
                    : merged(table, message, files);
        }
        return keys;
    }

    /** The same for a load that was saved in parts. */
    static long inBuckets(FileStoreTable table, BiPredicate<BinaryRow, Integer> mine) throws IOException {
        long keys = 0;
        for (DataSplit split : table.newSnapshotReader().dropStats().read().dataSplits()) {
            if (mine.test(split.partition(), split.bucket())) {
                keys += split.mergedRowCount().isPresent()
                        ? split.mergedRowCount().getAsLong()
                        : count(table, split);
            }
        }
        return keys;
    }

    /** A bucket that was flushed more than once can have a key in several files. */
    private static long merged(FileStoreTable table, CommitMessage bucket, List<DataFileMeta> files)
            throws IOException {
        DataSplit split = DataSplit.builder()
                .withPartition(bucket.partition())
                .withBucket(bucket.bucket())
                .withBucketPath(table.store()
                        .pathFactory()
                        .bucketPath(bucket.partition(), bucket.bucket())
                        .toString())
                .withDataFiles(files)
                .rawConvertible(false)
                .build();
        return count(table, split);
    }

    private static long count(FileStoreTable table, DataSplit split) throws IOException {
        long[] keys = {0};
        table.newRead()
                .withReadType(table.rowType().project(table.schema().trimmedPrimaryKeys()))
                .createReader(split)
                .forEachRemaining(row -> keys[0]++);
        return keys[0];
    }
}
