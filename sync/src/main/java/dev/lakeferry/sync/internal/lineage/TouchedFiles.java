package dev.lakeferry.sync.internal.lineage;

import dev.lakeferry.source.engine.SnapshotFiles;
import dev.lakeferry.source.engine.SnapshotFiles.Listed;
import java.io.IOException;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.paimon.data.BinaryRow;
import org.jspecify.annotations.Nullable;

/** The files of a step's first snapshot that the step removes, or whose deletes it changes. */
final class TouchedFiles {
    private final Set<UUID> ids = new HashSet<>();
    private final Set<Long> sourcePartitions = new HashSet<>();
    private final Map<UUID, Listed> kept = new LinkedHashMap<>();
    private @Nullable Set<BinaryRow> partitions = new HashSet<>();
    private boolean twins;

    TouchedFiles(SnapshotFiles diff, TargetPartitions target) throws IOException {
        try (CloseableIterable<Listed> removals = diff.removals()) {
            removals.forEach(file -> add(file, target));
        }
        Set<UUID> revived = new HashSet<>();
        try (CloseableIterable<Listed> additions = diff.additions()) {
            for (Listed file : CloseableIterable.filter(additions, Listed::kept)) {
                // A file can both lose and regain rows.
                if (!revived.add(file.id()) || !kept.containsKey(file.id())) {
                    add(file, target);
                }
            }
        }
    }

    private void add(Listed file, TargetPartitions target) {
        twins |= !ids.add(file.id());
        sourcePartitions.add(file.partitionId());
        if (file.kept()) {
            kept.put(file.id(), file);
        }
        BinaryRow partition = target.of(file);
        if (partition == null) {
            partitions = null;
        } else if (partitions != null) {
            partitions.add(partition);
        }
    }

    Set<UUID> ids() {
        return ids;
    }

    /** Those that the second snapshot has too, with its deletes. */
    Collection<Listed> kept() {
        return kept.values();
    }

    /** The target's partitions that can hold their rows; null for any. */
    @Nullable
    Set<BinaryRow> partitions() {
        return partitions;
    }

    /** Whether the name alone allows that a file of the target holds rows of these. */
    boolean mayBeIn(String fileName) {
        Label label = Label.of(fileName);
        return label != null
                && (label.sources() == 1 ? ids.contains(label.id()) : sourcePartitions.contains(label.partition()));
    }

    /** Whether the groups hold each of these files exactly once. */
    boolean areIn(List<FileGroup> groups) {
        List<UUID> held = groups.stream()
                .flatMap(FileGroup::sourceIds)
                .filter(ids::contains)
                .toList();
        return !twins && held.size() == ids.size() && new HashSet<>(held).equals(ids);
    }
}
