package dev.lakeferry.sink.internal.write;

import org.apache.flink.annotation.Internal;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.index.BucketAssigner;
import org.apache.paimon.index.HashBucketAssigner;
import org.apache.paimon.index.SimpleHashBucketAssigner;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.FileStoreTable;

/**
 * Gives each key of a dynamic-bucket table its bucket, for one of several channels. Not thread-safe.
 *
 * <p>It has no state of its own: a partition's keys are read from the table's index at first use, so the number of
 * channels may change between runs. Every earlier commit must therefore be in the table before the first row.
 */
@Internal
public final class DynamicBuckets {
    private final BucketAssigner assigner;

    public DynamicBuckets(FileStoreTable table, String commitUser, WriteMode mode, int channel, int channels) {
        CoreOptions options = table.coreOptions();
        long rowsPerBucket = options.dynamicBucketTargetRowNum();
        int maxBuckets = options.dynamicBucketMaxBuckets();
        int spread = Math.min(spread(table.schema()), channels);
        this.assigner = mode == WriteMode.OVERWRITE
                ? new SimpleHashBucketAssigner(spread, channel, rowsPerBucket, maxBuckets)
                : new HashBucketAssigner(
                        table.snapshotManager(),
                        commitUser,
                        table.store().newIndexFileHandler(),
                        channels,
                        spread,
                        channel,
                        rowsPerBucket,
                        maxBuckets);
    }

    /** The most channels that one partition's keys may spread over. Each of them opens a bucket of its own. */
    public static int spread(TableSchema schema) {
        CoreOptions options = CoreOptions.fromMap(schema.options());
        Integer initial = options.dynamicBucketInitialBuckets();
        int max = options.dynamicBucketMaxBuckets();
        return Math.min(initial == null ? Integer.MAX_VALUE : initial, max > 0 ? max : Integer.MAX_VALUE);
    }

    /** The channel that assigns a key. The hashes are {@link BucketRouter}'s. */
    public static int channel(int partitionHash, int keyHash, int spread, int channels) {
        return BucketAssigner.computeAssigner(partitionHash, keyHash, channels, Math.min(spread, channels));
    }

    public int assign(BinaryRow partition, int keyHash) {
        return assigner.assign(partition, keyHash);
    }

    /**
     * Lets idle partitions leave memory once the table holds their keys.
     *
     * @param identifier no lower than that of the commit that will hold the rows assigned so far
     */
    public void prepareCommit(long identifier) {
        assigner.prepareCommit(identifier);
    }
}
