package dev.lakeferry.source.internal.plan;

import dev.lakeferry.source.internal.rows.EqualityKeys;
import dev.lakeferry.source.internal.rows.RowSelector;
import dev.lakeferry.source.internal.rows.TableFiles;
import dev.lakeferry.source.model.ChangeMode;
import dev.lakeferry.source.model.DeleteRef;
import dev.lakeferry.source.model.FileTask;
import dev.lakeferry.source.model.ReadSpec;
import dev.lakeferry.source.model.StoredFile;
import dev.lakeferry.source.model.TimeMapping;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.CloseableIterable;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Tells whether a {@code replace} snapshot left the table's rows as they were, so that the planner may skip it. Its
 * writer says so, but a compaction can leave rows out, and one into a new partition spec can take rows out of the reach
 * of a concurrent equality delete. So the live rows on both sides are counted. Manifests suffice for that unless
 * deletes reach the rewritten files: those are then read, and for equality deletes the compared columns too.
 */
@Internal
public final class CompactionCheck {
    /** Bounds the bitmaps that are held at once. */
    private static final long BATCH_ROWS = 1L << 26;

    private static final int BATCH_FILES = 1_000;

    private final RowSelector selector;
    private long rowsOfKeptFiles;
    private final Set<StoredFile> equalityDeletes = new HashSet<>();

    private CompactionCheck(Table table, ReadSpec read) {
        var files = new TableFiles(table, () -> Thread.currentThread().isInterrupted());
        this.selector = new RowSelector(files, read, new EqualityKeys());
    }

    /** False also if that cannot be shown. */
    public static boolean changedNothing(Table table, Snapshot snapshot) {
        Long parentId = snapshot.parentId();
        Snapshot parent = parentId == null ? null : table.snapshot(parentId);
        if (parentId != null && parent == null) {
            return balancesAlone(table, snapshot);
        }
        long before = rowsWithoutDeletes(table, parent);
        if (before > 0 && before == rowsWithoutDeletes(table, snapshot)) {
            return true;
        }
        var read = new ReadSpec(
                table.schema(),
                new Schema(),
                Expressions.alwaysTrue(),
                TimeMapping.MICROS,
                ChangeMode.RETRACTIONS,
                List.of());
        var diff = new SnapshotDiff(table, read, new DeleteManifestCache(), parent, snapshot, false);
        var check = new CompactionCheck(table, read);
        try {
            long removed = check.count(diff.removals(ManifestPosition.START));
            int reachedOldFiles = check.equalityDeletes.size();
            // A delete that reaches only the new files can remove as many rows as have escaped another.
            return removed == check.count(diff.additions(ManifestPosition.START))
                    && check.rowsOfKeptFiles == 0
                    && check.equalityDeletes.size() == reachedOldFiles;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The rows by the manifest list; -1 if there are deletes, or the list has no counts. */
    private static long rowsWithoutDeletes(Table table, @Nullable Snapshot snapshot) {
        if (hasDeletes(table, snapshot)) {
            return -1;
        }
        long rows = 0;
        for (ManifestFile manifest : Manifests.data(table, snapshot)) {
            if (manifest.addedRowsCount() == null || manifest.existingRowsCount() == null) {
                return -1;
            }
            rows += manifest.addedRowsCount() + manifest.existingRowsCount();
        }
        return rows;
    }

    /** With the parent gone, only the snapshot's own account of what it added and removed is left. */
    private static boolean balancesAlone(Table table, Snapshot snapshot) {
        long data = 0;
        long deletes = 0;
        Set<Integer> specs = new HashSet<>();
        for (ManifestFile manifest : Stream.concat(
                        Manifests.data(table, snapshot).stream(), Manifests.deletes(table, snapshot).stream())
                .filter(manifest -> Objects.equals(manifest.snapshotId(), snapshot.snapshotId()))
                .toList()) {
            if (manifest.addedRowsCount() == null || manifest.deletedRowsCount() == null) {
                return false;
            }
            long gain = manifest.addedRowsCount() - manifest.deletedRowsCount();
            data += manifest.content() == ManifestContent.DATA ? gain : 0;
            deletes += manifest.content() == ManifestContent.DELETES ? gain : 0;
            if (manifest.hasAddedFiles() || manifest.hasDeletedFiles()) {
                specs.add(manifest.partitionSpecId());
            }
        }
        // A position delete stands for one row, and an equality delete for any number.
        boolean byPosition = deletes == 0
                || (snapshot.summary() != null
                        && Long.toString(-deletes)
                                .equals(snapshot.summary().get(SnapshotSummary.REMOVED_POS_DELETES_PROP)));
        if (byPosition && !hasDeletes(table, snapshot)) {
            return data == deletes;
        }
        // How many rows the deletes took cannot be told any more. A compaction within one spec that gains none is
        // believed.
        return specs.size() <= 1 && data <= 0;
    }

    private static boolean hasDeletes(Table table, @Nullable Snapshot snapshot) {
        return Manifests.deletes(table, snapshot).stream()
                .anyMatch(manifest -> manifest.hasAddedFiles() || manifest.hasExistingFiles());
    }

    private long count(CloseableIterable<FileChange> changes) throws IOException {
        long rows = 0;
        try (changes) {
            List<FileTask> batch = new ArrayList<>();
            long batchRows = 0;
            for (FileChange change : changes) {
                batch.add(change.task());
                batchRows += change.task().file().rows();
                if (batchRows >= BATCH_ROWS || batch.size() >= BATCH_FILES) {
                    rows += count(batch);
                    batch.clear();
                    batchRows = 0;
                }
            }
            return rows + count(batch);
        }
    }

    private long count(List<FileTask> tasks) throws IOException {
        long rows = 0;
        List<RoaringBitmap> bitmaps = selector.of(tasks);
        for (int i = 0; i < tasks.size(); i++) {
            long changed = bitmaps.get(i).getLongCardinality();
            rows += changed;
            tasks.get(i).liveUnder().stream()
                    .filter(delete -> delete.kind() == DeleteRef.Kind.EQUALITY)
                    .forEach(delete -> equalityDeletes.add(delete.file()));
            rowsOfKeptFiles += tasks.get(i).deadUnder() == null ? 0 : changed;
        }
        return rows;
    }
}
