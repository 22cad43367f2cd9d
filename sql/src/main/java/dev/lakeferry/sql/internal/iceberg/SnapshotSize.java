package dev.lakeferry.sql.internal.iceberg;

import dev.lakeferry.source.IcebergSourceOptions;
import java.util.Map;
import java.util.Objects;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.catalog.stats.CatalogTableStatistics;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/** What a snapshot's summary says of its size, or -1 where it is silent. The rows include deleted ones. */
record SnapshotSize(long rows, long files, long bytes) {
    // The source makes no smaller splits unless it is told to, and Iceberg weighs each file as at least 4 MB.
    private static final long SPLIT_BYTES = 16 << 20;
    private static final long FILE_BYTES = 4 << 20;

    /** Null is an empty table. */
    static SnapshotSize of(@Nullable Snapshot snapshot) {
        if (snapshot == null) {
            return new SnapshotSize(0, 0, 0);
        }
        Map<String, String> summary = Objects.requireNonNullElse(snapshot.summary(), Map.of());
        return new SnapshotSize(
                NumberUtils.toLong(summary.get(SnapshotSummary.TOTAL_RECORDS_PROP), -1),
                NumberUtils.toLong(summary.get(SnapshotSummary.TOTAL_DATA_FILES_PROP), -1),
                NumberUtils.toLong(summary.get(SnapshotSummary.TOTAL_FILE_SIZE_PROP), -1));
    }

    /** Of the snapshot that a read ends with. One that is not there counts as the newest: the source will refuse it. */
    static SnapshotSize of(Table table, ReadableConfig options) {
        Snapshot snapshot = options.getOptional(IcebergSourceOptions.SNAPSHOT_ID)
                .or(() -> options.getOptional(IcebergSourceOptions.AS_OF_TIMESTAMP)
                        .map(time -> SnapshotUtil.nullableSnapshotIdAsOfTime(table, time)))
                .map(id -> table.snapshot(id))
                .orElseGet(() -> table.snapshot(options.getOptional(IcebergSourceOptions.TAG)
                        .orElse(options.get(IcebergSourceOptions.BRANCH))));
        return of(snapshot == null ? table.currentSnapshot() : snapshot);
    }

    CatalogTableStatistics statistics() {
        return new CatalogTableStatistics(rows, (int) Math.min(files, Integer.MAX_VALUE), bytes, -1);
    }

    /** About how many splits it makes, and so how many readers it can keep busy. */
    long splits(ReadableConfig options) {
        if (files < 0 || bytes < 0) {
            return Long.MAX_VALUE;
        }
        long split = options.getOptional(IcebergSourceOptions.SPLIT_SIZE)
                .map(MemorySize::getBytes)
                .orElse(SPLIT_BYTES);
        long weight = Math.max(bytes, files * Math.min(split, FILE_BYTES));
        return Math.max(1, (weight + split - 1) / split);
    }
}
