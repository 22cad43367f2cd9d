package dev.lakeferry.source.internal.plan;

import dev.lakeferry.source.model.DeleteRef;
import dev.lakeferry.source.model.FileTask;
import dev.lakeferry.source.model.FileTask.Side;
import dev.lakeferry.source.model.ReadSpec;
import dev.lakeferry.source.model.StoredFile;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.CloseableIterable;
import org.jspecify.annotations.Nullable;

/**
 * The files whose rows differ between two snapshots. It compares what they list, so it needs no ancestry and covers
 * rollback. A file in one snapshot only gives all its live rows; a file in both gives those whose deletes changed.
 */
@Internal
public final class SnapshotDiff {
    private final Table table;
    private final ManifestStats stats;
    private final DataManifests manifests;
    private final Listing from;
    private final Listing to;
    private final Side addedSide;
    private final KeptFiles keptFiles;
    private final List<DeleteEntry> keyDeletes = new ArrayList<>();
    private final ChangedDeletes removingDeletes;
    private final ChangedDeletes revivingDeletes;

    private record Listing(List<ManifestFile> data, List<ManifestFile> deleteManifests, DeleteIndex deletes) {}

    /** With {@code statistics}, the changes' files carry their column statistics. */
    public SnapshotDiff(
            Table table,
            ReadSpec read,
            DeleteManifestCache cache,
            @Nullable Snapshot fromSnapshot,
            @Nullable Snapshot toSnapshot,
            boolean statistics) {
        this.table = table;
        this.stats = new ManifestStats(table, read.statistics());
        this.from = list(table, fromSnapshot, stats, cache);
        this.to = list(table, toSnapshot, stats, cache);
        cache.keepOnly(table, from.deleteManifests(), to.deleteManifests());
        this.manifests = new DataManifests(
                table, read, stats, statistics || !to.deleteManifests().isEmpty());
        this.addedSide = fromSnapshot == null ? Side.LOADED : Side.ADDED;
        this.keptFiles = new KeptFiles(table, from.data(), to.data());

        List<DeleteEntry> removing = new ArrayList<>();
        List<DeleteEntry> reviving = new ArrayList<>();
        if (fromSnapshot != null) {
            Map<DeleteRef, DeleteEntry> gained = onlyIn(to, from, cache);
            Map<DeleteRef, DeleteEntry> lost = onlyIn(from, to, cache);
            gained.keySet().removeIf(delete -> lost.remove(delete) != null);
            for (DeleteEntry delete : gained.values()) {
                (namesKeys(delete, read, fromSnapshot) ? keyDeletes : removing).add(delete);
            }
            reviving.addAll(lost.values());
            // A vector hides position delete files, so one that goes can also remove rows.
            lost.values().stream()
                    .filter(delete -> delete.ref().kind() == DeleteRef.Kind.VECTOR)
                    .forEach(removing::add);
        }
        this.removingDeletes = new ChangedDeletes(table, stats, removing);
        this.revivingDeletes = new ChangedDeletes(table, stats, reviving);
    }

    /** The files that rows left, after the given position. */
    public CloseableIterable<FileChange> removals(ManifestPosition after) {
        List<FileChange> keys = new ArrayList<>();
        for (int i = 0; i < keyDeletes.size(); i++) {
            DeleteEntry delete = keyDeletes.get(i);
            var task = FileTask.whole(Side.REMOVED_KEYS, delete.ref().file(), Map.of(), List.of(), null);
            keys.add(new FileChange(
                    new ManifestPosition(ManifestPosition.START.time(), -1, i),
                    delete.file(),
                    task,
                    task.file().rows()));
        }
        keys.removeIf(change -> change.position().compareTo(after) <= 0);
        return CloseableIterable.concat(List.of(
                CloseableIterable.withNoopClose(keys), changes(Side.REMOVED, from, to, removingDeletes, after)));
    }

    /** The files that rows came into, after the given position. */
    public CloseableIterable<FileChange> additions(ManifestPosition after) {
        return changes(addedSide, to, from, revivingDeletes, after);
    }

    private CloseableIterable<FileChange> changes(
            Side side, Listing withRows, Listing other, ChangedDeletes changed, ManifestPosition after) {
        List<ManifestFile> all = withRows.data();
        Iterable<CloseableIterable<FileChange>> byManifest = () -> IntStream.range(
                        Math.max(0, after.manifest()), all.size())
                .filter(i -> !keptFiles.allKept(all.get(i)) || changed.mayReach(all.get(i)))
                .mapToObj(i -> CloseableIterable.filter(
                        CloseableIterable.transform(manifests.wanted(all.get(i)), file -> {
                            var position = new ManifestPosition(ManifestPosition.START.time(), i, file.pos());
                            if (position.compareTo(after) <= 0) {
                                return null;
                            }
                            boolean kept = keptFiles.kept(all.get(i), file);
                            long rows = kept ? changed.rowsOf(file) : file.recordCount();
                            return kept && rows == 0
                                    ? null
                                    : new FileChange(
                                            position, file, task(side, file, withRows, kept ? other : null), rows);
                        }),
                        Objects::nonNull))
                .iterator();
        return CloseableIterable.concat(byManifest);
    }

    private FileTask task(Side side, DataFile file, Listing withRows, @Nullable Listing other) {
        return FileTask.whole(
                side,
                StoredFile.of(file),
                Partitions.constants(file, Partitions.spec(table, file.specId())),
                withRows.deletes().forFile(file),
                other == null ? null : other.deletes().forFile(file));
    }

    /**
     * Whether a new delete removes exactly the old rows that have its keys, so that no data need be read to name them.
     * It must be newer than every old file, and reach each partition that such a row can lie in.
     */
    private boolean namesKeys(DeleteEntry delete, ReadSpec read, Snapshot fromSnapshot) {
        if (!delete.equality()
                || !Set.copyOf(delete.ref().equalityIds()).equals(Set.copyOf(read.key()))
                || delete.ref().file().sequence() <= fromSnapshot.sequenceNumber()) {
            return false;
        }
        PartitionSpec spec = Partitions.spec(table, delete.file().specId());
        return delete.global()
                || (spec.fields().stream().allMatch(field -> read.key().contains(field.sourceId()))
                        && from.data().stream().allMatch(manifest -> manifest.partitionSpecId() == spec.specId()));
    }

    private Map<DeleteRef, DeleteEntry> onlyIn(Listing listing, Listing other, DeleteManifestCache cache) {
        Set<String> shared =
                other.deleteManifests().stream().map(ManifestFile::path).collect(Collectors.toSet());
        Map<DeleteRef, DeleteEntry> deletes = new LinkedHashMap<>();
        for (ManifestFile manifest : listing.deleteManifests()) {
            if (!shared.contains(manifest.path())) {
                cache.read(table, manifest).forEach(delete -> deletes.put(delete.ref(), delete));
            }
        }
        return deletes;
    }

    private static Listing list(
            Table table, @Nullable Snapshot snapshot, ManifestStats stats, DeleteManifestCache cache) {
        List<ManifestFile> data = Manifests.data(table, snapshot);
        List<ManifestFile> deletes = Manifests.deletes(table, snapshot);
        return new Listing(data, deletes, new DeleteIndex(stats, deletes, manifest -> cache.read(table, manifest)));
    }
}
