package dev.lakeferry.sync.internal.table;

import static org.apache.paimon.deletionvectors.DeletionVectorsIndexFile.DELETION_VECTORS_INDEX;

import dev.lakeferry.sink.engine.Commits;
import java.util.Objects;
import java.util.Set;
import org.apache.paimon.Snapshot;
import org.apache.paimon.index.IndexFileHandler;
import org.apache.paimon.table.FileStoreTable;
import org.jspecify.annotations.Nullable;

/** Tells Paimon's upkeep from the commits that can change what a table reads as, by their metadata. */
final class ForeignCommits {
    private ForeignCommits() {}

    /**
     * {@code previous} is null if it has expired, or if there is none.
     *
     * @param risky whether the table has had options or types under which a compaction alters rows
     */
    static boolean mayChangeRows(FileStoreTable table, Snapshot snapshot, @Nullable Snapshot previous, boolean risky) {
        return switch (snapshot.commitKind()) {
            case OVERWRITE -> true;
            case ANALYZE -> false;
            // Some engines have committed deletion vectors, or as many removed rows as new ones, as an append.
            case APPEND ->
                snapshot.deltaRecordCount() != 0
                        || !table.store()
                                .manifestListFactory()
                                .create()
                                .readDeltaManifests(snapshot)
                                .isEmpty()
                        || (previous != null && changesVectors(table, previous, snapshot));
            // Others have committed a DELETE on a table with no key as a compaction.
            case COMPACT ->
                risky
                        || (table.primaryKeys().isEmpty()
                                ? changesRowCount(table, previous, snapshot)
                                : previous != null && revivesRows(table, previous, snapshot));
        };
    }

    /** Paimon lets a compaction replace a file whose deletion vector has grown since it was read, and those rows come back. */
    private static boolean revivesRows(FileStoreTable table, Snapshot previous, Snapshot snapshot) {
        return table.coreOptions().deletionVectorsEnabled()
                && liveRows(table, snapshot) > liveRows(table, previous)
                && !Commits.hasUncompactedFiles(table, previous);
    }

    private static boolean changesRowCount(FileStoreTable table, @Nullable Snapshot previous, Snapshot snapshot) {
        return (previous == null || Objects.equals(previous.indexManifest(), snapshot.indexManifest()))
                ? snapshot.deltaRecordCount() != 0
                : liveRows(table, previous) != liveRows(table, snapshot);
    }

    /** For a table with no key, or with deletion vectors and no uncompacted files. A compaction drops the rows that deletion vectors hid. */
    static long liveRows(FileStoreTable table, Snapshot snapshot) {
        return snapshot.totalRecordCount()
                - table.store().newIndexFileHandler().scan(snapshot, DELETION_VECTORS_INDEX).stream()
                        .flatMap(index -> index.indexFile().dvRanges().values().stream())
                        .mapToLong(vector -> Objects.requireNonNullElse(vector.cardinality(), 0L))
                        .sum();
    }

    private static boolean changesVectors(FileStoreTable table, Snapshot previous, Snapshot snapshot) {
        if (Objects.equals(previous.indexManifest(), snapshot.indexManifest())) {
            return false;
        }
        IndexFileHandler indexes = table.store().newIndexFileHandler();
        return !Set.copyOf(indexes.scan(previous, DELETION_VECTORS_INDEX))
                .equals(Set.copyOf(indexes.scan(snapshot, DELETION_VECTORS_INDEX)));
    }
}
