package dev.lakeferry.sink.engine;

import java.util.HashSet;
import java.util.Set;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;

/**
 * The files that wait in a table with postponed buckets.
 *
 * @param any whether there are some
 * @param foreign whether some have a writer other than the sink's, so that a compaction may replay them
 *     beside the sink's files and not before
 */
@Internal
public record PostponedFiles(boolean any, boolean foreign) {
    static final String USER = "lakeferry";
    static final int WRITER = 0;
    /** How Paimon puts these two into a file's name. */
    private static final String IN_NAMES = "-u-" + USER + "-s-" + WRITER + "-w-";

    public static PostponedFiles of(FileStoreTable table) {
        Set<Boolean> ours = new HashSet<>();
        table.store()
                .newScan()
                .dropStats()
                .withBucket(BucketMode.POSTPONE_BUCKET)
                .readFileIterator()
                .forEachRemaining(file -> ours.add(file.fileName().contains(IN_NAMES)));
        return new PostponedFiles(!ours.isEmpty(), ours.contains(false));
    }
}
