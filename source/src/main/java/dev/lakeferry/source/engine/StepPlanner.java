package dev.lakeferry.source.engine;

import dev.lakeferry.source.internal.plan.DeleteManifestCache;
import dev.lakeferry.source.internal.plan.FileChange;
import dev.lakeferry.source.internal.plan.KeyCheck;
import dev.lakeferry.source.internal.plan.ManifestPosition;
import dev.lakeferry.source.internal.plan.Manifests;
import dev.lakeferry.source.internal.plan.Partitions;
import dev.lakeferry.source.internal.plan.Step;
import dev.lakeferry.source.internal.spec.SplitSettings;
import dev.lakeferry.source.model.PlanLimits;
import dev.lakeferry.source.model.ReadSpec;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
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

    /** A step for a target that cannot delete a row. With {@code overwrite}, its rows replace the target's. */
    public record Keyless(StepPlan plan, boolean overwrite) {}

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

    /** Plans all rows of a snapshot, after those that {@link StepPlan.Part#cursor} names. */
    public StepPlan load(Table table, ReadSpec read, @Nullable Long snapshotId, PlanLimits limits, long cursor) {
        ManifestPosition after = cursor == StepPlan.START
                ? ManifestPosition.START
                : new ManifestPosition(ManifestPosition.START.time(), (int) (cursor >> Integer.SIZE), (int) cursor);
        return resume(
                table,
                read,
                SplitSettings.of(limits, true),
                Step.of(Step.Kind.DIFF, null, snapshotId).at(Step.Wave.ADDITIONS, after));
    }

    /** Plans the added rows if none were removed, and otherwise all rows. */
    public Keyless keyless(Table table, ReadSpec read, @Nullable Long from, @Nullable Long to) throws IOException {
        StepPlan plan = resume(table, read, SplitSettings.DEFAULT, Step.of(Step.Kind.DIFF, from, to));
        try (CloseableIterable<FileChange> removals = plan.diff().removals(ManifestPosition.START)) {
            return removals.iterator().hasNext()
                    ? new Keyless(wholeSnapshot(table, read, to), true)
                    : new Keyless(plan, false);
        }
    }

    /** Lists the change file by file, for a read with no key. */
    public SnapshotFiles files(Table table, ReadSpec read, @Nullable Long from, @Nullable Long to) {
        return new SnapshotFiles(
                table,
                resume(table, read, SplitSettings.DEFAULT, Step.of(Step.Kind.DIFF, from, to))
                        .diff());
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
