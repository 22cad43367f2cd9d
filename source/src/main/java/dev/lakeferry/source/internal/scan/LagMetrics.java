package dev.lakeferry.source.internal.scan;

import dev.lakeferry.source.engine.SnapshotHistory;
import dev.lakeferry.source.internal.plan.ScanCursor;
import java.util.List;
import org.apache.flink.metrics.MetricGroup;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/**
 * The gauges that say how far the readers are behind the table. {@link ScanPlanner} updates them from two threads, and
 * metric reporters read them from others.
 */
final class LagMetrics {
    private final String branch;
    private volatile @Nullable Table table;
    private volatile @Nullable ScanCursor handedOut;

    LagMetrics(String branch, MetricGroup metrics) {
        this.branch = branch;
        metrics.gauge("lastSnapshotId", this::lastSnapshot);
        metrics.gauge("snapshotLag", this::snapshotsBehind);
    }

    void saw(Table loaded) {
        table = loaded;
    }

    void handedOut(ScanCursor cursor) {
        handedOut = cursor;
    }

    private long lastSnapshot() {
        ScanCursor cursor = handedOut;
        Long id = cursor == null ? null : cursor.snapshotId();
        return id == null ? -1 : id;
    }

    private int snapshotsBehind() {
        Table seen = table;
        ScanCursor cursor = handedOut;
        if (seen == null || cursor == null) {
            return 0;
        }
        Long end = cursor.endId();
        Snapshot target = end == null ? seen.snapshot(branch) : seen.snapshot(end);
        var history = new SnapshotHistory(seen, branch);
        List<Snapshot> behind = history.between(cursor.snapshotId(), target);
        return (behind == null ? history.ancestors(target) : behind).size();
    }
}
