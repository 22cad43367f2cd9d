package dev.lakeferry.app.mirror;

import static java.util.Objects.requireNonNull;

import java.io.FileNotFoundException;
import java.util.Objects;
import java.util.function.Predicate;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.Snapshot;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.utils.SnapshotManager;
import org.jspecify.annotations.Nullable;

/**
 * What has happened to a target since the last commit of a sync: nothing, harmless upkeep, or a foreign change. A running
 * job, its start-up, {@code status} and {@code verify} all ask {@link #of}, so they cannot disagree.
 *
 * @param recorded the snapshot that holds the position
 * @param latest null if the table has no snapshot
 * @param schema the latest
 * @param ownSchema the latest that a sync made or accepted
 * @param foreign the newest commit after the position by which another writer changed rows
 * @param foreignColumns what another job did to the columns, as a clause such as "dropped column 'a'"
 * @param compared whether it took a comparison of the rows to show that none has changed
 */
public record TargetState(
        @Nullable Position position,
        @Nullable Snapshot recorded,
        @Nullable Snapshot latest,
        TableSchema schema,
        TableSchema ownSchema,
        @Nullable Snapshot foreign,
        @Nullable String foreignColumns,
        boolean compared) {

    /** What became of the files that a writer saw. */
    public enum Files {
        UNTOUCHED,
        /** New files can still go on top, but the writer's own compactions rest on files that may be gone. */
        COMPACTED,
        /** Sequence numbers and buckets may differ too, after an overwrite or a rollback. */
        REPLACED
    }

    /** Walks back from the latest snapshot to the first that has a position. */
    public static TargetState of(FileStoreTable table) {
        SnapshotManager snapshots = table.snapshotManager();
        Snapshot latest = snapshots.latestSnapshot();
        TableSchema schema = table.schemaManager().latest().orElseThrow();
        Snapshot recorded = latest;
        Snapshot foreign = null;
        Snapshot oldest = latest;
        while (recorded != null && !Position.isIn(recorded)) {
            oldest = recorded;
            recorded = before(snapshots, oldest);
            if (foreign == null && Upkeep.mayChangeRows(table, oldest, recorded)) {
                foreign = oldest;
            }
        }
        boolean comparable = foreign != null && foreign.commitKind() == Snapshot.CommitKind.OVERWRITE;
        if (recorded == null && oldest != null) {
            // Whatever lay between the tagged position and the oldest snapshot has expired unseen.
            recorded = PositionPin.tagged(table);
            if (recorded != null && foreign == null) {
                foreign = oldest;
                comparable = true;
            }
        }
        if (recorded == null) {
            return new TargetState(null, null, latest, schema, schema, foreign, null, false);
        }
        Position position = Position.of(recorded);
        boolean same = comparable && SameRows.in(table, recorded, requireNonNull(foreign));
        var columns = TargetColumns.since(table.schemaManager(), position.schemaId(), schema, same);
        return new TargetState(
                position,
                recorded,
                latest,
                schema,
                columns.own(),
                same ? null : foreign,
                columns.foreignChange(),
                same);
    }

    /** The position's id; empty if there is none. */
    public String id() {
        return position == null ? "" : position.id();
    }

    public long latestId() {
        return latest == null ? 0 : latest.id();
    }

    public boolean holdsRows() {
        return latest != null && latest.totalRecordCount() != 0;
    }

    /** What happened after snapshot {@code seen}, apart from the commits that the writer knows of. */
    public Files filesSince(FileStoreTable table, @Nullable Snapshot seen, Predicate<Snapshot> known) {
        Files files = Files.UNTOUCHED;
        Snapshot snapshot = latest;
        while (snapshot != null && (seen == null || snapshot.id() > seen.id())) {
            if (!known.test(snapshot)) {
                if (snapshot.commitKind() == Snapshot.CommitKind.OVERWRITE) {
                    return Files.REPLACED;
                }
                files = Files.COMPACTED;
            }
            snapshot = before(table.snapshotManager(), snapshot);
        }
        // A rollback frees snapshot ids, so an id alone does not say that this is the snapshot which was seen.
        return Objects.equals(snapshot, seen) ? files : Files.REPLACED;
    }

    /** Whether the latest snapshot of a keyed table has files that no compaction has taken up yet. */
    public boolean hasUncompactedFiles(FileStoreTable table) {
        return latest != null
                && !table.primaryKeys().isEmpty()
                && table.store()
                        .newScan()
                        .withSnapshot(latest)
                        .withLevel(0)
                        .dropStats()
                        .readFileIterator()
                        .hasNext();
    }

    /** With deletion vectors, readers skip such files, so the table still reads as an earlier position. */
    public boolean hidesRows(FileStoreTable table) {
        return CoreOptions.fromMap(schema.options()).deletionVectorsEnabled() && hasUncompactedFiles(table);
    }

    private static @Nullable Snapshot before(SnapshotManager snapshots, Snapshot snapshot) {
        try {
            return snapshot.id() == Snapshot.FIRST_SNAPSHOT_ID ? null : snapshots.tryGetSnapshot(snapshot.id() - 1);
        } catch (FileNotFoundException expired) {
            return null;
        }
    }
}
