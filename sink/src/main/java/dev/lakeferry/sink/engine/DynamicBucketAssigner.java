package dev.lakeferry.sink.engine;

import dev.lakeferry.sink.internal.paimon.KeyIndexChanges;
import dev.lakeferry.sink.internal.paimon.PaimonField;
import dev.lakeferry.sink.internal.paimon.SnapshotWatch;
import java.io.IOException;
import java.util.Collections;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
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

/** The {@link KeyAssigner} of a table with dynamic buckets. A partition's keys are read from the table's index at first use. */
@Internal
public final class DynamicBucketAssigner implements KeyAssigner {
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

    @Override
    public void assign(WriterInput input, Consumer<WriterInput> out) {
        out.accept(assign(input));
    }

    /** Forgets the partitions in which another job has given keys their buckets. */
    @Override
    @SuppressWarnings("unchecked") // Paimon's assigner has no way to be told.
    public void catchUp() throws IOException {
        if (!(assigner instanceof HashBucketAssigner)) {
            return;
        }
        var loaded = (Map<BinaryRow, PartitionIndex>) PaimonField.ASSIGNED_PARTITIONS.get(assigner);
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
        long committed = Commits.latestIdentifier(table, commitUser);
        loaded.entrySet()
                .removeIf(partition -> (!changes.complete() || changed.contains(partition.getKey()))
                        && !partition.getValue().accessed
                        && partition.getValue().lastAccessedCommitIdentifier <= committed);
        if (!Collections.disjoint(changed, loaded.keySet())) {
            throw KeyIndexChanges.reassigned();
        }
    }

    /** Lets idle partitions leave memory once the table holds their keys. */
    @Override
    public void prepareCommit(long identifier) {
        assigner.prepareCommit(identifier);
    }
}
