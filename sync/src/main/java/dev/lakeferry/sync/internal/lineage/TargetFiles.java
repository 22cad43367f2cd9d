package dev.lakeferry.sync.internal.lineage;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.paimon.Snapshot;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.deletionvectors.DeletionVectorsIndexFile;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.operation.FileStoreScan;
import org.apache.paimon.table.FileStoreTable;
import org.jspecify.annotations.Nullable;

/**
 * Files of one Paimon snapshot, sorted by their labels.
 *
 * @param unlabelled those that others wrote, and what is left of a group of which another job has compacted a part
 */
record TargetFiles(List<FileGroup> groups, List<TargetFile> unlabelled) {
    static final TargetFiles NONE = new TargetFiles(List.of(), List.of());

    /** @param partitions null for all */
    static TargetFiles scan(
            FileStoreTable table,
            @Nullable Snapshot snapshot,
            @Nullable Set<BinaryRow> partitions,
            Predicate<String> names)
            throws IOException {
        Map<Label, List<TargetFile>> labelled = new LinkedHashMap<>();
        List<TargetFile> unlabelled = new ArrayList<>();
        Map<BinaryRow, BinaryRow> shared = new HashMap<>();
        entries(table, snapshot, partitions, names).forEachRemaining(entry -> {
            var file = TargetFile.of(
                    shared.computeIfAbsent(entry.partition().copy(), partition -> partition), entry.file());
            Label label = Label.of(file.name());
            (label == null ? unlabelled : labelled.computeIfAbsent(label, unused -> new ArrayList<>(1))).add(file);
        });
        List<FileGroup> groups = new ArrayList<>();
        for (Map.Entry<Label, List<TargetFile>> group : labelled.entrySet()) {
            List<TargetFile> files = group.getValue();
            boolean complete = files.stream().mapToLong(TargetFile::rows).sum()
                    == group.getKey().rows();
            SourceList list = complete ? SourceList.read(table, group.getKey(), files.get(0)) : null;
            if (list == null) {
                unlabelled.addAll(files);
            } else {
                files.sort(Comparator.comparingInt(TargetFile::number));
                groups.add(new FileGroup(group.getKey(), files, list));
            }
        }
        return new TargetFiles(groups, unlabelled);
    }

    static Iterator<ManifestEntry> entries(
            FileStoreTable table,
            @Nullable Snapshot snapshot,
            @Nullable Set<BinaryRow> partitions,
            Predicate<String> names) {
        if (snapshot == null) {
            return Collections.emptyIterator();
        }
        FileStoreScan scan =
                table.store().newScan().withSnapshot(snapshot).dropStats().withDataFileNameFilter(names::test);
        if (partitions != null && !table.partitionKeys().isEmpty()) {
            scan.withPartitionFilter(List.copyOf(partitions))
                    .withManifestEntryFilter(entry -> partitions.contains(entry.partition()));
        }
        return scan.readFileIterator();
    }

    /** The same, where a group that has lost one of these files counts as unlabelled. */
    TargetFiles without(Set<String> missing) {
        List<TargetFile> lost = new ArrayList<>(unlabelled);
        List<FileGroup> complete = new ArrayList<>();
        for (FileGroup group : groups) {
            if (group.files().stream().map(TargetFile::name).anyMatch(missing::contains)) {
                lost.addAll(group.files());
            } else {
                complete.add(group);
            }
        }
        return new TargetFiles(complete, lost);
    }

    /** The names of the files that have a deletion vector. */
    static Set<String> withVectors(FileStoreTable table, @Nullable Snapshot snapshot) {
        return snapshot == null || snapshot.indexManifest() == null
                ? Set.of()
                : table
                        .store()
                        .newIndexFileHandler()
                        .scan(snapshot, DeletionVectorsIndexFile.DELETION_VECTORS_INDEX)
                        .stream()
                        .flatMap(index -> index.indexFile().dvRanges().keySet().stream())
                        .collect(Collectors.toSet());
    }
}
