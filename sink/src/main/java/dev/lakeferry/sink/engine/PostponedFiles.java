package dev.lakeferry.sink.engine;

import java.util.HashSet;
import java.util.Set;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.postpone.PostponeBucketFileStoreWrite;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;

/**
 * The files that wait in a table with postponed buckets.
 *
 * @param any whether there are some
 * @param foreign whether some have a writer's number other than the sink's, so that a compaction may replay them
 *     beside the sink's files and not before
 */
@Internal
public record PostponedFiles(boolean any, boolean foreign) {
    static final String USER = "lakeferry";
    static final int WRITER = 0;

    public static PostponedFiles of(FileStoreTable table) {
        Set<Integer> writers = new HashSet<>();
        table.store()
                .newScan()
                .dropStats()
                .withBucket(BucketMode.POSTPONE_BUCKET)
                .readFileIterator()
                .forEachRemaining(file -> writers.add(PostponeBucketFileStoreWrite.getWriteId(file.fileName())));
        return new PostponedFiles(!writers.isEmpty(), !Set.of(WRITER).containsAll(writers));
    }
}
