package dev.lakeferry.source.internal.plan;

import dev.lakeferry.source.internal.spec.SplitSettings;
import dev.lakeferry.source.model.FileTask;
import dev.lakeferry.source.model.IcebergSplit;
import dev.lakeferry.source.model.PlanLimits;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.LongStream;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.util.BinPacking;
import org.apache.iceberg.util.PropertyUtil;

/** Makes splits of one page of a step: it cuts large files at their row groups, and packs the pieces together. */
@Internal
public final class SplitPacker {
    private static final long SMALLEST_DEFAULT_SPLIT = 16 << 20;
    private static final long SMALLEST_BLIND_SLICE = 1 << 20;
    private static final int SPLITS_PER_READER = 4;

    private final Table table;
    private final boolean sizeGiven;
    private final long splitSize;
    private final int lookback;
    private final long openFileCost;
    private final int parallelism;
    private final PlanLimits limits;

    public SplitPacker(Table table, SplitSettings splitSettings, int parallelism) {
        Map<String, String> properties = table.properties();
        this.table = table;
        this.sizeGiven = splitSettings.splitSize() != null;
        this.splitSize = Objects.requireNonNullElse(
                splitSettings.splitSize(),
                PropertyUtil.propertyAsLong(
                        properties, TableProperties.SPLIT_SIZE, TableProperties.SPLIT_SIZE_DEFAULT));
        this.lookback = Objects.requireNonNullElse(
                splitSettings.lookback(),
                PropertyUtil.propertyAsInt(
                        properties, TableProperties.SPLIT_LOOKBACK, TableProperties.SPLIT_LOOKBACK_DEFAULT));
        this.openFileCost = Objects.requireNonNullElse(
                splitSettings.openFileCost(),
                PropertyUtil.propertyAsLong(
                        properties,
                        TableProperties.SPLIT_OPEN_FILE_COST,
                        TableProperties.SPLIT_OPEN_FILE_COST_DEFAULT));
        this.parallelism = parallelism;
        this.limits = splitSettings.limits();
    }

    public PlanLimits limits() {
        return limits;
    }

    /** Unless the user gave a size, splits shrink until each reader gets a few. */
    public List<IcebergSplit> pack(List<FileChange> changes) {
        List<IcebergSplit> splits = new ArrayList<>();
        long total = changes.stream().mapToLong(change -> weight(change.task())).sum();
        long target = sizeGiven
                ? splitSize
                : Math.min(splitSize, Math.max(SMALLEST_DEFAULT_SPLIT, total / parallelism / SPLITS_PER_READER));
        List<FileTask> slices = new ArrayList<>();
        changes.forEach(change -> slice(change, target, slices));
        for (List<FileTask> tasks : new BinPacking.PackingIterable<>(slices, target, lookback, this::weight)) {
            splits.add(IcebergSplit.of(table, tasks, false, IcebergSplit.NO_TIME));
        }
        return splits;
    }

    /** About how many tasks the file becomes. */
    int tasksOf(FileChange change) {
        return (int) Math.min(Short.MAX_VALUE, 1 + change.task().length() / Math.max(splitSize, SMALLEST_BLIND_SLICE));
    }

    private long weight(FileTask task) {
        return Math.max(task.length(), openFileCost);
    }

    private static void slice(FileChange change, long target, List<FileTask> slices) {
        FileTask task = change.task();
        long size = task.file().bytes();
        List<Long> cuts = change.file().splitOffsets();
        if (cuts == null || cuts.isEmpty()) {
            long step = Math.max(target, SMALLEST_BLIND_SLICE);
            cuts = LongStream.iterate(0, cut -> cut < size, cut -> cut + step)
                    .boxed()
                    .toList();
        }
        long start = 0;
        // The first offset is where the first row group starts, and a cut there would leave an empty slice.
        for (long cut : cuts.subList(Math.min(1, cuts.size()), cuts.size())) {
            if (cut - start >= target / 2 && cut > start && cut < size && size > target) {
                slices.add(task.slice(start, cut - start));
                start = cut;
            }
        }
        slices.add(task.slice(start, size - start));
    }
}
