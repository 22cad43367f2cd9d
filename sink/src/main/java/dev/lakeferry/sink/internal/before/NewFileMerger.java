package dev.lakeferry.sink.internal.before;

import dev.lakeferry.sink.engine.BucketWriters;
import dev.lakeferry.sink.engine.Commits;
import dev.lakeferry.sink.engine.WriteMode;
import dev.lakeferry.sink.internal.paimon.StrictReads;
import dev.lakeferry.sink.internal.state.WriteResult;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.fs.Path;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.reader.RecordReaderIterator;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.table.source.DataSplit;

/**
 * Rewrites the small new files of a table with no buckets. It writes as the sink's writers do, and not as a compaction,
 * because Paimon's commit gives row ids only to files that a writer made.
 */
@SuppressWarnings("try") // Paimon's close() declares Exception.
final class NewFileMerger implements FileMerger {
    private static final int BUCKET = BucketMode.UNAWARE_BUCKET;

    private final FileStoreTable table;
    private final String[] spillFolders;

    NewFileMerger(FileStoreTable table, String[] spillFolders) {
        this.table = StrictReads.of(table);
        this.spillFolders = spillFolders;
    }

    @Override
    public List<WriteResult> merge(BinaryRow partition, List<WriteResult> results, Consumer<Path> replaced)
            throws Exception {
        long limit = table.coreOptions().compactionFileSize(false);
        List<DataFileMeta> small = Commits.dataFiles(WriteResult.messages(results))
                .filter(file -> file.fileSize() < limit)
                .toList();
        if (small.size() < 2) {
            return results;
        }
        List<WriteResult> merged = new ArrayList<>();
        for (CommitMessage message : WriteResult.messages(results)) {
            List<DataFileMeta> large = Commits.dataFiles(List.of(message))
                    .filter(file -> file.fileSize() >= limit)
                    .toList();
            if (!large.isEmpty()) {
                // These writers neither compact nor index, so their messages hold only new files.
                merged.add(new WriteResult(new CommitMessageImpl(
                        partition,
                        BUCKET,
                        message.totalBuckets(),
                        new DataIncrement(large, List.of(), List.of()),
                        CompactIncrement.emptyIncrement())));
            }
        }
        rewrite(partition, small).forEach(message -> merged.add(new WriteResult(message)));
        var paths = table.store().pathFactory().createDataFilePathFactory(partition, BUCKET);
        small.forEach(file -> file.collectFiles(paths).forEach(replaced));
        return merged;
    }

    private List<CommitMessage> rewrite(BinaryRow partition, List<DataFileMeta> files) throws Exception {
        DataSplit split = DataSplit.builder()
                .withPartition(partition)
                .withBucket(BUCKET)
                .withBucketPath(table.store()
                        .pathFactory()
                        .bucketPath(partition, BUCKET)
                        .toString())
                .withDataFiles(files)
                .rawConvertible(true)
                .build();
        try (var writers = new BucketWriters(table, "precommit-compact", WriteMode.MERGE, spillFolders);
                var rows = new RecordReaderIterator<>(table.newRead().createReader(split))) {
            while (rows.hasNext()) {
                writers.write(rows.next(), BUCKET);
            }
            return writers.prepareLastCommit(Long.MAX_VALUE);
        }
    }
}
