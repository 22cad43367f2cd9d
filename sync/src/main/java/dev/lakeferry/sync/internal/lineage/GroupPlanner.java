package dev.lakeferry.sync.internal.lineage;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.source.engine.SnapshotFiles;
import dev.lakeferry.source.engine.SnapshotFiles.Listed;
import dev.lakeferry.source.engine.StepPlanner;
import dev.lakeferry.source.model.ReadSpec;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.paimon.Snapshot;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.table.FileStoreTable;
import org.jspecify.annotations.Nullable;

/**
 * Plans the steps of a target with no buckets. Comparing all of its labels with all of the source's files is always right. The
 * other ways look at less, where the target is known to equal the step's first snapshot.
 */
@Internal
public final class GroupPlanner {
    private final Table source;
    private final ReadSpec read;
    private final StepPlanner planner;
    private final FileStoreTable target;
    private final @Nullable Snapshot snapshot;
    private final TargetPartitions partitions;

    /** Plans on top of this snapshot of the target, which must be at the step's schema. Null is an empty target. */
    public GroupPlanner(
            Table source, ReadSpec read, StepPlanner planner, FileStoreTable target, @Nullable Snapshot snapshot) {
        this.source = source;
        this.read = read;
        this.planner = planner;
        this.target = target;
        this.snapshot = snapshot;
        this.partitions = new TargetPartitions(read, target.schema());
    }

    /** Makes the target equal to a snapshot, whatever it holds now. The {@code missing} files are written again. */
    public GroupPlan compare(@Nullable Long to, Set<String> missing) throws IOException {
        return plan(
                all(to), TargetFiles.scan(target, snapshot, null, name -> true).without(missing));
    }

    public boolean hasVectors() {
        return !TargetFiles.withVectors(target, snapshot).isEmpty();
    }

    /** The change between two snapshots. Unlabelled files are replaced only if they could hold a changed file's rows. */
    public GroupPlan change(Long from, @Nullable Long to) throws IOException {
        return requireNonNull(change(from, to, true));
    }

    /**
     * Follows a compaction, so that a later delete finds its file. Null if that would replace unlabelled files, which can wait
     * until a change needs it.
     *
     * @param afterOthers whether earlier compactions were not followed
     */
    public @Nullable GroupPlan compaction(Long from, @Nullable Long to, boolean afterOthers) throws IOException {
        if (afterOthers) {
            TargetFiles present = TargetFiles.scan(target, snapshot, null, name -> true);
            if (present.unlabelled().isEmpty()) {
                return plan(all(to), present);
            }
        }
        return change(from, to, false);
    }

    /** Merges small groups of a target that equals this snapshot; null if none are due. */
    public @Nullable GroupPlan merge(@Nullable Long at) throws IOException {
        var small = new SmallGroups(target.coreOptions().compactionMinFileNum());
        List<FileGroup> candidates = small.candidates(target, snapshot);
        Map<UUID, Listed> found =
                find(at, candidates.stream().flatMap(FileGroup::sourceIds).collect(Collectors.toSet()));
        List<List<FileGroup>> merges = small.choose(candidates.stream()
                .filter(group -> group.sourceIds().allMatch(found::containsKey))
                .toList());
        if (merges.isEmpty()) {
            return null;
        }
        List<TargetFile> replaced = merges.stream()
                .flatMap(List::stream)
                .flatMap(group -> group.files().stream())
                .toList();
        GroupPlan plan = plan(CloseableIterable.empty(), new TargetFiles(List.of(), replaced));
        merges.forEach(merge -> plan.addPack(
                merge.stream().flatMap(FileGroup::sourceIds).map(found::get).toList()));
        return plan;
    }

    private @Nullable GroupPlan change(Long from, @Nullable Long to, boolean replacesUnlabelled) throws IOException {
        SnapshotFiles diff = planner.files(source, read, from, to);
        var touched = new TouchedFiles(diff, partitions);
        CloseableIterable<Listed> added = CloseableIterable.filter(diff.additions(), file -> !file.kept());
        if (touched.ids().isEmpty()) {
            return plan(added, TargetFiles.NONE);
        }
        List<FileGroup> groups =
                TargetFiles.scan(target, snapshot, touched.partitions(), touched::mayBeIn).groups().stream()
                        .filter(group -> group.sourceIds().anyMatch(touched.ids()::contains))
                        .toList();
        if (touched.areIn(groups)) {
            List<UUID> others = groups.stream()
                    .flatMap(FileGroup::sourceIds)
                    .filter(id -> !touched.ids().contains(id))
                    .toList();
            Map<UUID, Listed> found = find(to, new HashSet<>(others));
            // One that is not found went into a compaction that was not followed.
            if (others.stream().allMatch(found::containsKey)) {
                List<Listed> staying = Stream.concat(
                                touched.kept().stream(), others.stream().map(found::get))
                        .toList();
                return plan(
                        CloseableIterable.concat(List.of(CloseableIterable.withNoopClose(staying), added)),
                        new TargetFiles(groups, List.of()));
            }
        }
        Set<BinaryRow> scope = touched.partitions() != null && allHaveAPartition(to) ? touched.partitions() : null;
        TargetFiles present = TargetFiles.scan(target, snapshot, scope, name -> true);
        if (!replacesUnlabelled && !present.unlabelled().isEmpty()) {
            return null;
        }
        if (scope == null) {
            return plan(all(to), present);
        }
        Predicate<Listed> inScope = file -> scope.contains(partitions.of(file));
        return plan(
                CloseableIterable.concat(List.of(
                        CloseableIterable.filter(all(to), inScope), CloseableIterable.filter(added, inScope.negate()))),
                present);
    }

    private GroupPlan plan(CloseableIterable<Listed> files, TargetFiles present) {
        return new GroupPlan(
                files,
                present,
                present.groups().isEmpty() ? Set.of() : TargetFiles.withVectors(target, snapshot),
                partitions);
    }

    private boolean allHaveAPartition(@Nullable Long snapshotId) throws IOException {
        if (target.partitionKeys().isEmpty()) {
            return false;
        }
        try (CloseableIterable<Listed> files = all(snapshotId)) {
            return !CloseableIterable.filter(files, file -> partitions.of(file) == null)
                    .iterator()
                    .hasNext();
        }
    }

    private Map<UUID, Listed> find(@Nullable Long snapshotId, Set<UUID> ids) throws IOException {
        Map<UUID, Listed> found = new HashMap<>();
        if (!ids.isEmpty()) {
            try (CloseableIterable<Listed> files = all(snapshotId)) {
                for (Iterator<Listed> each = files.iterator(); found.size() < ids.size() && each.hasNext(); ) {
                    Listed file = each.next();
                    if (ids.contains(file.id())) {
                        found.put(file.id(), file);
                    }
                }
            }
        }
        return found;
    }

    private CloseableIterable<Listed> all(@Nullable Long snapshotId) {
        return planner.files(source, read, null, snapshotId).additions();
    }
}
