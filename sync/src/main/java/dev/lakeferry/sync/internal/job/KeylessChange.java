package dev.lakeferry.sync.internal.job;

import dev.lakeferry.sink.internal.write.BucketRouter;
import dev.lakeferry.source.internal.plan.DeleteManifestCache;
import dev.lakeferry.source.internal.plan.FileChange;
import dev.lakeferry.source.internal.plan.ManifestPosition;
import dev.lakeferry.source.internal.plan.Manifests;
import dev.lakeferry.source.internal.plan.Partitions;
import dev.lakeferry.source.internal.plan.SnapshotDiff;
import dev.lakeferry.source.model.ReadSpec;
import java.io.IOException;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.BucketMode;
import org.jspecify.annotations.Nullable;

/**
 * How a table with no key gets from one snapshot to another. It cannot delete a row, so each partition that lost rows
 * is loaded anew, and the others get what was added.
 *
 * @param overwrite whether the whole table is loaded anew, because the partitions cannot be told
 */
record KeylessChange(boolean overwrite, Set<BinaryRow> replaced, CloseableIterable<FileChange> files) {

    static KeylessChange between(
            Table source,
            ReadSpec read,
            TableSchema schema,
            DeleteManifestCache cache,
            @Nullable Snapshot from,
            @Nullable Snapshot to)
            throws IOException {
        var diff = new SnapshotDiff(source, read, cache, from, to, false);
        var partitions = new TargetPartitions(read, schema);
        Set<BinaryRow> replaced = new HashSet<>();
        // A bucket's writer builds on the files that it has, so it cannot replace some partitions and add to others.
        boolean byPartition = BucketRouter.mode(schema) == BucketMode.BUCKET_UNAWARE
                && !schema.partitionKeys().isEmpty();
        boolean overwrite = false;
        try (CloseableIterable<FileChange> removals = diff.removals(ManifestPosition.START)) {
            for (Iterator<FileChange> each = removals.iterator(); !overwrite && each.hasNext(); ) {
                BinaryRow partition = partitions.of(each.next().task());
                overwrite = partition == null || !byPartition;
                replaced.add(partition);
            }
        }
        if (replaced.isEmpty()) {
            return new KeylessChange(false, Set.of(), diff.additions(ManifestPosition.START));
        }
        CloseableIterable<FileChange> all =
                new SnapshotDiff(source, read, cache, null, to, false).additions(ManifestPosition.START);
        if (overwrite
                || !Manifests.data(source, to).stream()
                        .filter(manifest -> manifest.hasAddedFiles() || manifest.hasExistingFiles())
                        .allMatch(manifest ->
                                partitions.decidedBy(Partitions.spec(source, manifest.partitionSpecId())))) {
            return new KeylessChange(true, Set.of(), all);
        }
        Predicate<FileChange> inReplaced = change -> replaced.contains(partitions.of(change.task()));
        return new KeylessChange(
                false,
                replaced,
                CloseableIterable.concat(List.of(
                        CloseableIterable.filter(all, inReplaced),
                        CloseableIterable.filter(diff.additions(ManifestPosition.START), inReplaced.negate()))));
    }
}
