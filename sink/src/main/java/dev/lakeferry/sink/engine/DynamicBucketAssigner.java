package dev.lakeferry.sink.engine;

import dev.lakeferry.sink.internal.paimon.KeyIndexChanges;
import dev.lakeferry.sink.internal.paimon.PaimonFields;
import dev.lakeferry.sink.internal.paimon.SnapshotWatch;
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
 * Gives each key of a dynamic-bucket table its bucket, for one of several tasks. The sink and sync both run it
 * in the operator "Assign buckets". Not thread-safe.
 *
 * <p>It has no state of its own: a partition's keys are read from the table's index at first use, so the number of
 * channels may change between runs. Every earlier commit must therefore be in the table before the first row.
 */
@Internal
public final class DynamicBucketAssigner {
    private final FileStoreTable table;
    private final String commitUser;
    private final SnapshotWatch watch;
    private final BucketAssigner assigner;
    private final RowKeys keys;

    public DynamicBucketAssigner(FileStoreTable table, String commitUser, WriteMode mode, int channel, int channels) {
        this.table = table;
        this.keys = new RowKeys(table.schema());
        this.commitUser = commitUser;
        this.watch = new SnapshotWatch(table.snapshotManager());
        CoreOptions options = table.coreOptions();
        long rowsPerBucket = options.dynamicBucketTargetRowNum();
        int maxBuckets = options.dynamicBucketMaxBuckets();
        int assigners = Math.min(maxAssigners(table.schema()), channels);
        this.assigner = mode == WriteMode.OVERWRITE
                ? new SimpleHashBucketAssigner(assigners, channel, rowsPerBucket, maxBuckets)
                : new HashBucketAssigner(
                        table.snapshotManager(),
                        commitUser,
                        table.store().newIndexFileHandler(),
                        channels,
                        assigners,
                        channel,
                        rowsPerBucket,
                        maxBuckets);
    }

    /** The most assigners that one partition's keys may spread over. Each of them opens a bucket of its own. */
    static int maxAssigners(TableSchema schema) {
        CoreOptions options = CoreOptions.fromMap(schema.options());
        Integer initial = options.dynamicBucketInitialBuckets();
        int max = options.dynamicBucketMaxBuckets();
        return Math.min(initial == null ? Integer.MAX_VALUE : initial, max > 0 ? max : Integer.MAX_VALUE);
    }

    /** Replaces the key's hash, which {@link RowRouter#route} left in the row, by the key's bucket. */
    public WriterInput assign(WriterInput input) {
        input.bucket = assigner.assign(keys.of(input.row).partition(), input.bucket);
        return input;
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
        SnapshotWatch.Changes changes = watch.look();
        Set<BinaryRow> changed = new HashSet<>();
        for (Snapshot snapshot : changes.snapshots()) {
            if (!loaded.isEmpty() && !snapshot.commitUser().equals(commitUser)) {
                changed.addAll(KeyIndexChanges.partitions(table, snapshot));
            }
        }
        if (changes.complete() && changed.isEmpty()) {
            return;
        }
        long committed = table.snapshotManager()
                .latestSnapshotOfUserFromFilesystem(commitUser)
                .map(Snapshot::commitIdentifier)
                .orElse(Long.MIN_VALUE);
        loaded.entrySet()
                .removeIf(partition -> (!changes.complete() || changed.contains(partition.getKey()))
                        && !partition.getValue().accessed
                        && partition.getValue().lastAccessedCommitIdentifier <= committed);
        if (!Collections.disjoint(changed, loaded.keySet())) {
            throw KeyIndexChanges.reassigned();
        }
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
