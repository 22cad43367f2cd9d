package dev.lakeferry.sync.internal.table;

import dev.lakeferry.sink.engine.Commits;
import dev.lakeferry.sink.engine.SchemaFiles;
import java.io.FileNotFoundException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Predicate;
import org.apache.flink.annotation.Internal;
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
@Internal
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
        TableSchema schema = SchemaFiles.latest(table);
        List<Snapshot> since = new ArrayList<>();
        Snapshot recorded = latest;
        for (; recorded != null && !Position.isIn(recorded); recorded = before(snapshots, recorded)) {
            since.add(recorded);
        }
        // Whatever lay between a tagged position and the oldest snapshot has expired unseen.
        boolean gap = recorded == null && latest != null;
        recorded = gap ? PositionPin.tagged(table) : recorded;
        Position position = recorded == null ? null : Position.of(recorded);
        var columns = TargetColumns.since(table, position == null ? schema.id() : position.schemaId(), schema);

        Snapshot foreign = null;
        for (int i = 0; i < since.size() && foreign == null; i++) {
            boolean oldest = i == since.size() - 1;
            Snapshot previous = !oldest ? since.get(i + 1) : gap ? null : recorded;
            if ((oldest && gap && recorded != null)
                    || ForeignCommits.mayChangeRows(table, since.get(i), previous, columns.risky())) {
                foreign = since.get(i);
            }
        }
        // An append that adds rows needs no second look. All else may have left them as they were.
        boolean same = foreign != null
                && recorded != null
                && (foreign.commitKind() != Snapshot.CommitKind.APPEND || foreign.deltaRecordCount() == 0)
                && SameRows.in(table, recorded, foreign);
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

    /** The Iceberg snapshot that the position names, if any. */
    public @Nullable Long sourceSnapshot() {
        return position == null ? null : position.snapshotId();
    }

    /** See {@link Position#duplicates}. */
    public long duplicates() {
        return position == null ? 0 : position.duplicates();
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
        return latest != null && Commits.hasUncompactedFiles(table, latest);
    }

    /** With deletion vectors, readers skip such files, so the table still reads as an earlier position. */
    public boolean hidesRows(FileStoreTable table) {
        return CoreOptions.fromMap(schema.options()).deletionVectorsEnabled() && hasUncompactedFiles(table);
    }

    /** Why a target that nobody else has changed does not read as the snapshot that it records; null if it does. */
    public @Nullable String whyNotEqual(FileStoreTable table) {
        long duplicates = duplicates();
        if (duplicates > 0) {
            return String.format(
                    Locale.ROOT,
                    "The source has duplicate keys: the target holds one row for each key, and lacks %,d %s. 'lakeferry verify' lists the keys.",
                    duplicates,
                    duplicates == 1 ? "row" : "rows");
        }
        return hidesRows(table)
                ? "The target's newest rows stay hidden until their compaction, which sync finishes."
                : null;
    }

    private static @Nullable Snapshot before(SnapshotManager snapshots, Snapshot snapshot) {
        try {
            return snapshot.id() == Snapshot.FIRST_SNAPSHOT_ID ? null : snapshots.tryGetSnapshot(snapshot.id() - 1);
        } catch (FileNotFoundException expired) {
            return null;
        }
    }
}
