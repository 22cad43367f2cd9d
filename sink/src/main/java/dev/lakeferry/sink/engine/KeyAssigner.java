package dev.lakeferry.sink.engine;

import java.io.IOException;
import java.util.function.Consumer;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;

/**
 * Gives keys their buckets where the row alone does not tell, for one of several tasks. The sink and sync both run one in
 * the operator "Assign buckets". It has no state of its own and learns the keys from the table, so the number of tasks may
 * change between runs, and every earlier commit must be in the table when it is made. Not thread-safe.
 */
@Internal
public sealed interface KeyAssigner extends AutoCloseable permits DynamicBucketAssigner, CrossPartitionAssigner {
    static boolean isNeeded(BucketMode mode) {
        return mode == BucketMode.HASH_DYNAMIC || mode == BucketMode.KEY_DYNAMIC;
    }

    static KeyAssigner of(
            FileStoreTable table, String commitUser, WriteMode mode, int channel, int channels, String[] spillFolders)
            throws IOException {
        return table.bucketMode() == BucketMode.KEY_DYNAMIC
                ? new CrossPartitionAssigner(table, commitUser, mode, channel, channels, spillFolders)
                : new DynamicBucketAssigner(table, commitUser, mode, channel, channels);
    }

    /** Takes a row from {@link RowRouter#route}, and sends on the rows that are to be written for it, with their buckets. */
    void assign(WriterInput input, Consumer<WriterInput> out) throws IOException;

    /**
     * Learns what other jobs have done to the keys. Call it before a commit's first row and after its last.
     *
     * @throws IOException if rows that are not committed yet may have the wrong bucket
     */
    void catchUp() throws IOException;

    /**
     * Ends the rows of a commit.
     *
     * @param identifier no lower than that of the commit that will hold the rows assigned so far
     */
    void prepareCommit(long identifier);

    @Override
    default void close() {}
}
