package dev.lakeferry.sink.internal.write;

import dev.lakeferry.sink.internal.table.PaimonFields;
import java.io.IOException;
import java.util.Collections;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.Snapshot;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.index.BucketAssigner;
import org.apache.paimon.index.HashBucketAssigner;
import org.apache.paimon.index.PartitionIndex;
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
    private final FileStoreTable table;
    private final String commitUser;
    private final SnapshotWatch watch;
    private final BucketAssigner assigner;

    public DynamicBuckets(FileStoreTable table, String commitUser, WriteMode mode, int channel, int channels) {
        this.table = table;
        this.commitUser = commitUser;
        this.watch = new SnapshotWatch(table.snapshotManager());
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
     * Forgets the partitions in which another job has given keys their buckets. Call it before a commit's first row and
     * after its last.
     *
     * @throws IOException if rows that are not committed yet may have the wrong bucket
     */
    @SuppressWarnings("unchecked") // Paimon's assigner has no way to be told.
    public void catchUp() throws IOException {
        if (!(assigner instanceof HashBucketAssigner)) {
            return;
        }
        var loaded =
                (Map<BinaryRow, PartitionIndex>) PaimonFields.get(HashBucketAssigner.class, "partitionIndex", assigner);
        SnapshotWatch.News news = watch.look();
        Set<BinaryRow> changed = new HashSet<>();
        for (Snapshot snapshot : news.snapshots()) {
            if (!loaded.isEmpty() && !snapshot.commitUser().equals(commitUser)) {
                changed.addAll(KeyIndexChanges.partitions(table, snapshot));
            }
        }
        if (news.whole() && changed.isEmpty()) {
            return;
        }
        long committed = table.snapshotManager()
                .latestSnapshotOfUserFromFilesystem(commitUser)
                .map(Snapshot::commitIdentifier)
                .orElse(Long.MIN_VALUE);
        loaded.entrySet()
                .removeIf(partition -> (!news.whole() || changed.contains(partition.getKey()))
                        && !partition.getValue().accessed
                        && partition.getValue().lastAccessedCommitIdentifier <= committed);
        if (!Collections.disjoint(changed, loaded.keySet())) {
            throw reassigned();
        }
    }

    static IOException reassigned() {
        return new IOException(
                "another job has changed the dynamic buckets of a partition while rows were on their way to it. A restart assigns those rows again. Let only one job write a partition at a time.");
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
