package dev.lakeferry.sync.internal.job;

import dev.lakeferry.sync.internal.step.Signal;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.MetricGroup;

/** The committer's metrics of one table. */
final class CommitMetrics {
    private final AtomicLong rows = new AtomicLong();
    private final AtomicLong filesCopied = new AtomicLong();
    private final AtomicLong commits = new AtomicLong();
    private final AtomicLong bytes = new AtomicLong();
    private final AtomicLong commitMillis = new AtomicLong();

    CommitMetrics(MetricGroup group) {
        Map.of(
                        "rowsWritten",
                        rows,
                        "filesCopied",
                        filesCopied,
                        "commits",
                        commits,
                        "bytesCommitted",
                        bytes,
                        "lastCommitMillis",
                        commitMillis)
                .forEach((name, value) -> group.gauge(name, (Gauge<Long>) value::get));
    }

    void add(Signal.Read read) {
        rows.addAndGet(read.rows());
        filesCopied.addAndGet(read.copiedFiles());
    }

    void committed(long newBytes, long nanos) {
        commits.incrementAndGet();
        bytes.addAndGet(newBytes);
        commitMillis.set(TimeUnit.NANOSECONDS.toMillis(nanos));
    }
}
