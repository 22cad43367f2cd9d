package dev.lakeferry.sink.internal.paimon;

import static org.apache.paimon.index.HashIndexFile.HASH_INDEX;

import java.io.IOException;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.Snapshot;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.index.IndexFileHandler;
import org.apache.paimon.manifest.FileKind;
import org.apache.paimon.manifest.IndexManifestEntry;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.ScanMode;

/**
 * Finds the partitions of a dynamic-bucket table in which a snapshot gave keys their buckets. A row that got its bucket
 * before another job did that may now be in the wrong one, and its key would be read twice.
 */
@Internal
public final class KeyIndexChanges {
    private KeyIndexChanges() {}

    /** If the snapshot before it has expired, those where it may have. */
    public static Set<BinaryRow> partitions(FileStoreTable table, Snapshot snapshot) {
        if (snapshot.commitKind() == Snapshot.CommitKind.COMPACT) {
            return Set.of();
        }
        if (table.bucketMode() == BucketMode.KEY_DYNAMIC) {
            return written(table, snapshot);
        }
        Snapshot before = SnapshotWatch.find(table.snapshotManager(), snapshot.id() - 1);
        if (before != null && Objects.equals(before.indexManifest(), snapshot.indexManifest())) {
            return Set.of();
        }
        IndexFileHandler indexes = table.store().newIndexFileHandler();
        Set<IndexManifestEntry> added = new HashSet<>(indexes.scan(snapshot, HASH_INDEX));
        if (before != null) {
            indexes.scan(before, HASH_INDEX).forEach(added::remove);
        } else if (snapshot.commitKind() == Snapshot.CommitKind.APPEND) {
            Set<BinaryRow> written = written(table, snapshot);
            added.removeIf(index -> !written.contains(index.partition()));
        }
        return added.stream().map(IndexManifestEntry::partition).collect(Collectors.toSet());
    }

    /** The failure for rows whose buckets such a change has outdated. */
    public static IOException reassigned() {
        return new IOException(
                "another job has changed the dynamic buckets of a partition while rows were on their way to it. A restart assigns those rows again. Let only one job write a partition at a time.");
    }

    private static Set<BinaryRow> written(FileStoreTable table, Snapshot snapshot) {
        Set<BinaryRow> written = new HashSet<>();
        table.store()
                .newScan()
                .withSnapshot(snapshot)
                .withKind(ScanMode.DELTA)
                .readFileIterator()
                .forEachRemaining(file -> {
                    if (file.kind() == FileKind.ADD) {
                        written.add(file.partition().copy());
                    }
                });
        return written;
    }
}
