package dev.lakeferry.source.internal.plan;

import dev.lakeferry.common.Refusal;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.stream.StreamSupport;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;
import org.apache.iceberg.exceptions.NotFoundException;
import org.jspecify.annotations.Nullable;

/**
 * Tells {@link Manifests} whether a manifest list has fewer files than its snapshot's summary counts. Writers keep
 * those totals by adding to the parent's, so one miscount stays for ever, and some keep none. A total that is too high
 * is therefore accepted if the list adds up with that of the snapshot before or after.
 */
final class SnapshotTotals {
    private final Table table;
    private final ManifestContent content;

    /** The files that a manifest list has in all, and those that it says its own snapshot added and removed. */
    private record Counts(long live, long added, long removed) {}

    SnapshotTotals(Table table, ManifestContent content) {
        this.table = table;
        this.content = content;
    }

    /** What the list lacks, in words; null if nothing shows that it lacks anything. */
    @Nullable
    String shortfall(Snapshot snapshot) {
        Counts listed = count(snapshot);
        if (listed == null) {
            return null;
        }
        long added = added(snapshot).orElse(0);
        OptionalLong total = number(
                snapshot, data() ? SnapshotSummary.TOTAL_DATA_FILES_PROP : SnapshotSummary.TOTAL_DELETE_FILES_PROP);
        long least = added;
        if (total.isEmpty() && DataOperations.APPEND.equals(snapshot.operation())) {
            Counts before = before(snapshot);
            least += before == null ? 0 : before.live();
        }
        long expected = total.orElse(least);
        if (listed.live() >= expected
                || hasAllRecords(snapshot)
                || addsUp(snapshot, listed)
                || standsAlone(snapshot, listed)) {
            return null;
        }
        return "it lists %s %s files, and snapshot %s should have %s"
                .formatted(listed.live(), data() ? "data" : "delete", snapshot.snapshotId(), expected);
    }

    /** With no neighbour left, a miscount cannot be told from damage, so a list that has its own snapshot's files is believed. */
    private boolean standsAlone(Snapshot snapshot, Counts listed) {
        Long parent = snapshot.parentId();
        return parent != null
                && table.snapshot(parent) == null
                && (listed.live() > 0 || !data())
                && listed.added() >= added(snapshot).orElse(0)
                && StreamSupport.stream(table.snapshots().spliterator(), false)
                        .noneMatch(child -> Objects.equals(child.parentId(), snapshot.snapshotId()));
    }

    private boolean hasAllRecords(Snapshot snapshot) {
        long records = 0;
        for (ManifestFile manifest : new WholeFileIO(table).manifests(snapshot, content)) {
            records += Objects.requireNonNullElse(manifest.addedRowsCount(), 0L)
                    + Objects.requireNonNullElse(manifest.existingRowsCount(), 0L);
        }
        return data() && number(snapshot, SnapshotSummary.TOTAL_RECORDS_PROP).equals(OptionalLong.of(records));
    }

    private boolean addsUp(Snapshot snapshot, Counts listed) {
        // A first snapshot that does not say what it added would add up with any list.
        boolean hasStart = snapshot.parentId() != null || added(snapshot).isPresent() || !data();
        if (hasStart && follows(before(snapshot), snapshot, listed)) {
            return true;
        }
        for (Snapshot child : table.snapshots()) {
            if (Objects.equals(child.parentId(), snapshot.snapshotId()) && follows(listed, child, ifReadable(child))) {
                return true;
            }
        }
        return false;
    }

    private boolean follows(@Nullable Counts before, Snapshot snapshot, @Nullable Counts after) {
        return before != null
                && after != null
                && after.added() >= added(snapshot).orElse(0)
                && after.live() == before.live() + after.added() - after.removed();
    }

    private @Nullable Counts before(Snapshot snapshot) {
        Long parent = snapshot.parentId();
        return parent == null ? new Counts(0, 0, 0) : ifReadable(table.snapshot(parent));
    }

    /** A neighbour that has expired or is damaged tells nothing, and is not this snapshot's fault. */
    private @Nullable Counts ifReadable(@Nullable Snapshot neighbour) {
        try {
            return neighbour == null ? null : count(neighbour);
        } catch (Refusal | NotFoundException e) {
            return null;
        }
    }

    /** Null for a list without counts, which version 1 allows. */
    private @Nullable Counts count(Snapshot snapshot) {
        long live = 0;
        long added = 0;
        long removed = 0;
        for (ManifestFile manifest : new WholeFileIO(table).manifests(snapshot, content)) {
            if (manifest.addedFilesCount() == null || manifest.existingFilesCount() == null) {
                return null;
            }
            live += manifest.addedFilesCount() + manifest.existingFilesCount();
            if (Objects.equals(manifest.snapshotId(), snapshot.snapshotId())) {
                added += manifest.addedFilesCount();
                removed += Objects.requireNonNullElse(manifest.deletedFilesCount(), 0);
            }
        }
        return new Counts(live, added, removed);
    }

    private OptionalLong added(Snapshot snapshot) {
        return number(snapshot, data() ? SnapshotSummary.ADDED_FILES_PROP : SnapshotSummary.ADDED_DELETE_FILES_PROP);
    }

    private boolean data() {
        return content == ManifestContent.DATA;
    }

    private static OptionalLong number(Snapshot snapshot, String key) {
        String text = snapshot.summary() == null ? null : snapshot.summary().get(key);
        return text != null && text.matches("\\d{1,18}") ? OptionalLong.of(Long.parseLong(text)) : OptionalLong.empty();
    }
}
