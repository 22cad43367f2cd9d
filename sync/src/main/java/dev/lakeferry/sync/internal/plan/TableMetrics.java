package dev.lakeferry.sync.internal.plan;

import dev.lakeferry.source.engine.SnapshotHistory;
import dev.lakeferry.sync.internal.table.SourceLag;
import java.util.Objects;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.MetricGroup;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/** The planner's metrics of one table. They last through restarts of the tasks. */
final class TableMetrics {
    private final Counter failures;
    private volatile SourceLag lag = SourceLag.NONE;

    TableMetrics(MetricGroup group) {
        this.failures = group.counter("failures");
        group.gauge("lagMillis", (Gauge<Long>) () -> lag.millis());
        group.gauge("snapshotsBehind", (Gauge<Integer>) () -> Objects.requireNonNullElse(lag.snapshots(), -1));
    }

    void failed() {
        failures.inc();
    }

    void measureLag(Table source, String branch, @Nullable Long reached) {
        var history = new SnapshotHistory(source, branch);
        lag = SourceLag.of(source, history, reached, history.head());
    }
}
