package dev.lakeferry.sync.internal.lineage;

import java.io.IOException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.paimon.Snapshot;
import org.apache.paimon.table.FileStoreTable;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the small groups that are merged. Only those of one source partition are, so that filters go on skipping as much as in
 * the source, and only those of like size, so that a row is rewritten a few times and not at each commit.
 */
final class SmallGroups {
    private static final int MOST_PARTITIONS = 64;
    private static final long OPEN_COST = 64 << 10;
    private static final double LIKE_SIZE = 1.5;

    private final int fewest;

    SmallGroups(int fewest) {
        this.fewest = Math.max(2, fewest);
    }

    /** The small groups of the source partitions that have the most. */
    List<FileGroup> candidates(FileStoreTable table, @Nullable Snapshot snapshot) throws IOException {
        Map<Long, Set<Label>> byPartition = new HashMap<>();
        TargetFiles.entries(table, snapshot, null, name -> true).forEachRemaining(entry -> {
            Label label = entry.file().fileSize() < GroupPlan.PACK_BYTES ? Label.of(entry.fileName()) : null;
            if (label != null && isSmall(label, entry.file().fileSize())) {
                byPartition
                        .computeIfAbsent(label.partition(), id -> new HashSet<>())
                        .add(label);
            }
        });
        Set<Label> wanted = byPartition.values().stream()
                .filter(labels -> labels.size() >= fewest)
                .sorted(Comparator.comparingInt(labels -> -labels.size()))
                .limit(MOST_PARTITIONS)
                .flatMap(labels -> labels.stream().limit(GroupPlan.PACK_FILES))
                .collect(Collectors.toCollection(HashSet::new));
        return wanted.isEmpty()
                ? List.of()
                : TargetFiles.scan(table, snapshot, null, name -> wanted.contains(Label.of(name))).groups().stream()
                        .filter(group -> isSmall(group.label(), group.bytes()))
                        .toList();
    }

    /** At most one merge for each partition. */
    List<List<FileGroup>> choose(List<FileGroup> candidates) {
        return candidates.stream()
                .sorted(Comparator.comparingLong(SmallGroups::cost))
                .collect(Collectors.groupingBy(group -> group.label().partition()))
                .values()
                .stream()
                .map(this::firstRun)
                .filter(run -> !run.isEmpty())
                .toList();
    }

    private List<FileGroup> firstRun(List<FileGroup> ascending) {
        for (int start = 0; start + fewest <= ascending.size(); start++) {
            long cost = 0;
            long bytes = 0;
            int sources = 0;
            int end = start;
            for (; end < ascending.size(); end++) {
                FileGroup next = ascending.get(end);
                bytes += next.bytes();
                sources += next.label().sources();
                if (bytes > GroupPlan.PACK_BYTES
                        || sources > GroupPlan.PACK_FILES
                        || (end > start && cost(next) > LIKE_SIZE * cost)) {
                    break;
                }
                cost += cost(next);
            }
            if (end - start >= fewest) {
                return ascending.subList(start, end);
            }
        }
        return List.of();
    }

    private static boolean isSmall(Label label, long bytes) {
        return label.sources() == 1
                ? bytes < GroupPlan.SMALL_FILE
                : bytes < GroupPlan.PACK_BYTES / 4 && label.sources() < GroupPlan.PACK_FILES / 4;
    }

    /** A merge reads the source's files again. */
    private static long cost(FileGroup group) {
        return group.bytes() + OPEN_COST * group.label().sources();
    }
}
