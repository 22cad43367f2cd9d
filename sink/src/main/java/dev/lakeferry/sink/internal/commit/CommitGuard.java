package dev.lakeferry.sink.internal.commit;

import static org.apache.paimon.deletionvectors.DeletionVectorsIndexFile.DELETION_VECTORS_INDEX;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.sink.engine.KeyAssigner;
import dev.lakeferry.sink.internal.paimon.Bucket;
import dev.lakeferry.sink.internal.paimon.KeyIndexChanges;
import dev.lakeferry.sink.internal.paimon.PaimonField;
import dev.lakeferry.sink.internal.state.WriteResult;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.paimon.Snapshot;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.manifest.IndexManifestEntry;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.manifest.SimpleFileEntry;
import org.apache.paimon.operation.FileStoreScan;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.table.sink.CommitPreCallback;
import org.apache.paimon.table.sink.TableCommitImpl;

/**
 * Stops a commit that another job's change has made wrong, and that Paimon would accept. Paimon calls it for every
 * snapshot that it is about to write, so no other commit can fall between the check and the snapshot.
 */
final class CommitGuard implements CommitPreCallback {
    private final FileStoreTable table;
    private final String job;
    private final long baseSnapshot;
    private final List<WriteResult> compactions;

    /** For a commit of {@code job} with these compactions, whose writers knew the table up to {@code baseSnapshot}. */
    CommitGuard(FileStoreTable table, String job, long baseSnapshot, List<WriteResult> compactions) {
        this.table = table;
        this.job = job;
        this.baseSnapshot = baseSnapshot;
        this.compactions = compactions;
    }

    /** For a commit that adds no rows, or rows of which nothing is known. */
    CommitGuard(FileStoreTable table, List<WriteResult> compactions) {
        this(table, "", Long.MAX_VALUE, compactions);
    }

    /** Runs {@code action}, which commits with {@code commit}, under this guard. */
    @SuppressWarnings("unchecked") // Paimon has the interface, and no way to be given one.
    void during(TableCommitImpl commit, Runnable action) {
        var callbacks =
                (List<CommitPreCallback>) PaimonField.PRE_COMMIT_CALLBACKS.get(PaimonField.STORE_COMMIT.get(commit));
        callbacks.add(this);
        try {
            action.run();
        } finally {
            callbacks.remove(this);
        }
    }

    @Override
    public void call(
            List<SimpleFileEntry> files, List<ManifestEntry> delta, List<IndexManifestEntry> indexes, Snapshot next) {
        if (next.commitKind() == Snapshot.CommitKind.APPEND && KeyAssigner.isNeeded(table.bucketMode())) {
            requireSameBuckets(delta, next);
        }
        if (next.commitKind() == Snapshot.CommitKind.COMPACT
                && admitted(files, next.id() - 1).size() < compactions.size()) {
            throw new IllegalStateException("another job has changed the files that a compaction rests on.");
        }
    }

    /** The compactions that the table still admits. Ask once the commit's new files are in it. */
    List<WriteResult> admitted() {
        long latest = CommitHistory.latestId(table.snapshotManager());
        List<BinaryRow> partitions = compactions.stream()
                .map(compaction -> compaction.message().partition())
                .distinct()
                .toList();
        if (partitions.isEmpty() || latest == 0) {
            return admitted(List.of(), 0);
        }
        FileStoreScan scan = table.store().newScan().withSnapshot(latest).withPartitionFilter(partitions);
        return admitted(scan.readSimpleEntries(), latest);
    }

    @Override
    public void close() {}

    private List<WriteResult> admitted(List<SimpleFileEntry> files, long snapshotId) {
        Map<Bucket, BucketLayout> layouts = new HashMap<>();
        Function<Bucket, BucketLayout> empty = bucket -> new BucketLayout(new HashSet<>(), new HashSet<>());
        for (SimpleFileEntry file : files) {
            layouts.computeIfAbsent(new Bucket(file.partition(), file.bucket()), empty)
                    .files()
                    .add(new BucketLayout.File(file.fileName(), file.level()));
        }
        if (table.coreOptions().deletionVectorsEnabled()
                && table.bucketMode() != BucketMode.BUCKET_UNAWARE
                && snapshotId > 0) {
            Snapshot snapshot = table.snapshotManager().snapshot(snapshotId);
            for (IndexManifestEntry vectors :
                    table.store().newIndexFileHandler().scan(snapshot, DELETION_VECTORS_INDEX)) {
                layouts.computeIfAbsent(new Bucket(vectors.partition(), vectors.bucket()), empty)
                        .vectors()
                        .add(vectors.indexFile().fileName());
            }
        }
        List<WriteResult> admitted = new ArrayList<>();
        for (WriteResult written : compactions) {
            Bucket bucket = Bucket.of(written.message());
            BucketLayout layout = layouts.computeIfAbsent(bucket, empty);
            CompactIncrement compaction = ((CommitMessageImpl) written.message()).compactIncrement();
            if (written.basis() == null) {
                admitted.add(written);
            } else if (layout.admits(compaction, written.basis())) {
                admitted.add(written);
                layouts.put(bucket, layout.after(compaction));
            }
        }
        return admitted;
    }

    /** The rows are past their checkpoint, so they cannot be given their buckets again. */
    private void requireSameBuckets(List<ManifestEntry> delta, Snapshot next) {
        Set<BinaryRow> partitions = delta.stream().map(ManifestEntry::partition).collect(Collectors.toSet());
        // With cross-partition upsert, a key may be in any partition.
        Predicate<BinaryRow> sharesKeys =
                table.bucketMode() == BucketMode.KEY_DYNAMIC ? any -> !partitions.isEmpty() : partitions::contains;
        List<Long> changes = new ArrayList<>();
        CommitHistory.newest(table.snapshotManager(), baseSnapshot, next.id() - 1, snapshot -> {
            if (!CommitHistory.isOf(snapshot, job)
                    && KeyIndexChanges.partitions(table, snapshot).stream().anyMatch(sharesKeys)) {
                changes.add(snapshot.id());
            }
            return false;
        });
        if (!changes.isEmpty()) {
            throw new Refusal(
                    "Cannot commit checkpoint %s to %s: snapshot %s of another job has given keys their dynamic buckets since these rows got theirs, so keys could be read twice. Roll the table back to before that snapshot and restore the latest checkpoint, or %s."
                            .formatted(
                                    next.commitIdentifier(),
                                    table.name(),
                                    Collections.min(changes),
                                    CommitRecovery.START_AFRESH));
        }
    }
}
