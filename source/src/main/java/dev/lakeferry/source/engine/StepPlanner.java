package dev.lakeferry.source.engine;

import dev.lakeferry.source.internal.plan.DeleteManifestCache;
import dev.lakeferry.source.internal.plan.FileChange;
import dev.lakeferry.source.internal.plan.KeyCheck;
import dev.lakeferry.source.internal.plan.ManifestPosition;
import dev.lakeferry.source.internal.plan.Manifests;
import dev.lakeferry.source.internal.plan.Partitions;
import dev.lakeferry.source.internal.plan.Step;
import dev.lakeferry.source.internal.spec.SplitSettings;
import dev.lakeferry.source.model.FileTask;
import dev.lakeferry.source.model.PlanLimits;
import dev.lakeferry.source.model.ReadSpec;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.CloseableIterable;
import org.jspecify.annotations.Nullable;

/**
 * Plans the step from one Iceberg snapshot to another, for the enumerators of {@code IcebergSource} and of sync. A null
 * snapshot id is an empty table. It keeps delete manifests from step to step, and serves one thread at a time.
 */
@Internal
public final class StepPlanner {
    private final int parallelism;
    private final DeleteManifestCache cache = new DeleteManifestCache();

    /** A step by key, and by how much it changes the number of rows that repeat the key of another row. */
    public record Keyed(StepPlan plan, long duplicatesGained) {}

    /**
     * A step for a target with no key. The plan only adds rows.
     *
     * @param overwrite whether its rows replace the whole target
     * @param replaced the partitions whose rows it replaces
     */
    public record Keyless<P>(StepPlan plan, boolean overwrite, Set<P> replaced) {}

    /** How a target with no key is partitioned. */
    public interface Partitioning<P> {
        /** Whether one commit can replace some partitions and add to others. */
        boolean replaceable();

        /** Whether every file of this spec lies in one partition of the target. */
        boolean decidedBy(PartitionSpec spec);

        /** The partition of a file's rows; null if they may lie in several. */
        @Nullable
        P of(FileTask task);
    }

    public StepPlanner(int parallelism) {
        this.parallelism = parallelism;
    }

    /** Plans a step from where its planning stands, which is its start unless it was restored. */
    public StepPlan resume(Table table, ReadSpec read, SplitSettings settings, Step step) {
        return new StepPlan(table, read, settings, parallelism, cache, step);
    }

    /** Plans all rows of a snapshot. */
    public StepPlan wholeSnapshot(Table table, ReadSpec read, @Nullable Long snapshotId) {
        return resume(table, read, SplitSettings.DEFAULT, Step.of(Step.Kind.DIFF, null, snapshotId));
    }

    /**
     * Plans the net change by key, and counts the duplicate keys that it leaves.
     *
     * @param duplicates the count at {@code from}. Unless it is 0, keys are checked in spite of {@code trustKey}
     */
    public Keyed keyed(
            Table table,
            ReadSpec read,
            @Nullable Long from,
            @Nullable Long to,
            PlanLimits limits,
            boolean trustKey,
            long duplicates)
            throws IOException {
        var settings = SplitSettings.of(limits, trustKey && duplicates == 0);
        StepPlan plan = resume(table, read, settings, Step.of(Step.Kind.DIFF, from, to));
        KeyCheck.Scope scope = duplicates == 0 ? KeyCheck.Scope.NEW_DUPLICATES : KeyCheck.Scope.ALL_DUPLICATES;
        return new Keyed(plan, plan.checkKeys(scope).duplicatesGained());
    }

    /**
     * Plans for a target that cannot delete a row: each partition that lost rows is loaded anew, and the others get what
     * was added. If those partitions cannot be told, the whole target is loaded anew.
     *
     * @param whole the files that are neither cut nor packed with others, so that they can be copied
     */
    public <P> Keyless<P> keyless(
            Table table,
            ReadSpec read,
            @Nullable Long from,
            @Nullable Long to,
            Partitioning<P> partitions,
            Predicate<FileTask> whole)
            throws IOException {
        StepPlan plan = resume(table, read, SplitSettings.DEFAULT, Step.of(Step.Kind.DIFF, from, to));
        Set<P> replaced = new HashSet<>();
        boolean overwrite = false;
        try (CloseableIterable<FileChange> removals = plan.diff().removals(ManifestPosition.START)) {
            for (Iterator<FileChange> each = removals.iterator(); !overwrite && each.hasNext(); ) {
                P partition = partitions.of(each.next().task());
                overwrite = partition == null || !partitions.replaceable();
                replaced.add(partition);
            }
        }
        CloseableIterable<FileChange> added = plan.diff().additions(ManifestPosition.START);
        if (replaced.isEmpty()) {
            return new Keyless<>(plan.adding(added, whole), false, Set.of());
        }
        CloseableIterable<FileChange> all =
                wholeSnapshot(table, read, to).diff().additions(ManifestPosition.START);
        if (overwrite
                || !Manifests.data(table, SnapshotHistory.required(table, to)).stream()
                        .filter(manifest -> manifest.hasAddedFiles() || manifest.hasExistingFiles())
                        .allMatch(
                                manifest -> partitions.decidedBy(Partitions.spec(table, manifest.partitionSpecId())))) {
            return new Keyless<>(plan.adding(all, whole), true, Set.of());
        }
        Predicate<FileChange> inReplaced = change -> replaced.contains(partitions.of(change.task()));
        CloseableIterable<FileChange> files = CloseableIterable.concat(List.of(
                CloseableIterable.filter(all, inReplaced), CloseableIterable.filter(added, inReplaced.negate())));
        return new Keyless<>(plan.adding(files, whole), false, replaced);
    }

    /** The bytes in a snapshot's largest group of files with the same identity partition values in these columns. */
    public static long largestPartitionBytes(Table table, @Nullable Snapshot snapshot, List<Integer> fieldIds) {
        Map<List<@Nullable ByteBuffer>, Long> bytes = new HashMap<>();
        for (ManifestFile manifest : Manifests.data(table, snapshot)) {
            PartitionSpec spec = Partitions.spec(table, manifest.partitionSpecId());
            Manifests.forEachDataFile(table, manifest, file -> {
                Map<Integer, @Nullable ByteBuffer> values = Partitions.constants(file, spec);
                bytes.merge(fieldIds.stream().map(values::get).toList(), file.fileSizeInBytes(), Long::sum);
            });
        }
        return bytes.values().stream().max(Long::compare).orElse(0L);
    }
}
