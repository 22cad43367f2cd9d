package dev.lakeferry.source.internal.plan;

import dev.lakeferry.source.model.DeleteRef;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.function.Function;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ManifestFile;
import org.jspecify.annotations.Nullable;

/**
 * Finds the deletes that apply to a data file, by the rules of the Iceberg specification, for {@link SnapshotDiff}.
 */
final class DeleteIndex {
    private final ManifestStats stats;
    private final Function<ManifestFile, List<DeleteEntry>> reader;
    private final PriorityQueue<ManifestFile> unread = new PriorityQueue<>(
            Comparator.comparingLong(ManifestFile::sequenceNumber).reversed());
    private final List<DeleteEntry> global = new ArrayList<>();
    private final Map<String, List<DeleteEntry>> byPartition = new HashMap<>();
    private final Map<String, List<DeleteEntry>> byPath = new HashMap<>();

    /** A manifest is read only once a data file is old enough for it to matter, so new files cost no old deletes. */
    DeleteIndex(ManifestStats stats, List<ManifestFile> manifests, Function<ManifestFile, List<DeleteEntry>> reader) {
        this.stats = stats;
        this.reader = reader;
        unread.addAll(manifests);
    }

    static DeleteIndex of(ManifestStats stats, List<DeleteEntry> deletes) {
        var index = new DeleteIndex(stats, List.of(), manifest -> List.of());
        deletes.forEach(index::add);
        return index;
    }

    /** The deletes that apply, where a deletion vector stands for all position deletes. */
    List<DeleteRef> forFile(DataFile data) {
        List<DeleteRef> found = reaching(data);
        if (found.stream().anyMatch(delete -> delete.kind() == DeleteRef.Kind.VECTOR)) {
            found.removeIf(delete -> delete.kind() == DeleteRef.Kind.POSITIONS);
        }
        return found;
    }

    /** The deletes that reach the file, superseded or not. */
    List<DeleteRef> reaching(DataFile data) {
        while (!unread.isEmpty() && unread.peek().sequenceNumber() >= data.dataSequenceNumber()) {
            reader.apply(unread.poll()).forEach(this::add);
        }
        List<DeleteRef> found = new ArrayList<>();
        collect(global, data, found);
        collect(byPath.get(data.location()), data, found);
        if (!byPartition.isEmpty()) {
            collect(byPartition.get(Partitions.key(data)), data, found);
        }
        return found;
    }

    private void collect(@Nullable List<DeleteEntry> candidates, DataFile data, List<DeleteRef> found) {
        for (DeleteEntry delete : candidates == null ? List.<DeleteEntry>of() : candidates) {
            if (delete.reaches(data, stats)) {
                found.add(delete.ref());
            }
        }
    }

    private void add(DeleteEntry delete) {
        if (delete.global()) {
            global.add(delete);
            return;
        }
        if (delete.dataPath() != null) {
            byPath.computeIfAbsent(delete.dataPath(), path -> new ArrayList<>(1))
                    .add(delete);
        }
        // Unless the delete names its data file, that path came from its bounds.
        if (delete.dataPath() == null || (!stats.trusted() && delete.file().referencedDataFile() == null)) {
            byPartition
                    .computeIfAbsent(Partitions.key(delete.file()), key -> new ArrayList<>())
                    .add(delete);
        }
    }
}
