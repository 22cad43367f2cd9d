package dev.lakeferry.sink.internal.flink;

import dev.lakeferry.sink.engine.Commits;
import dev.lakeferry.sink.engine.OpenTable;
import dev.lakeferry.sink.internal.after.ChoreRunner;
import dev.lakeferry.sink.internal.commit.CommitRecovery;
import dev.lakeferry.sink.internal.commit.GlobalCommitter;
import dev.lakeferry.sink.internal.paimon.PaimonMetrics;
import dev.lakeferry.sink.internal.state.Committable;
import java.io.IOException;
import java.util.Collection;
import java.util.concurrent.TimeUnit;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.MeterView;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.util.IOUtils;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.table.FileStoreTable;
import org.jspecify.annotations.Nullable;

/**
 * Hands restored committables to {@link CommitRecovery}, and new ones to the {@link GlobalCommitter}. Flink runs one for each
 * writer, but only the first gets new committables; the rest never open the table.
 */
@Internal
@SuppressWarnings("try") // Flink's close() declares Exception.
public final class PaimonCommitter implements Committer<Committable> {
    private final SinkPlan plan;
    private final String commitUser;
    private final long restoredId;
    private final PaimonMetrics metrics;
    private final Counter bytesOut;
    private final Counter recordsOut;
    private @Nullable OpenTable open;
    private @Nullable ChoreRunner chores;
    private @Nullable GlobalCommitter global;
    private volatile long commitMillis;

    public PaimonCommitter(SinkPlan plan, CommitterInitContext context) {
        this.plan = plan;
        this.commitUser = plan.commitUser(context.getJobInfo());
        this.restoredId = context.getRestoredCheckpointId().orElse(Committable.NONE);
        this.metrics = new PaimonMetrics(context.metricGroup());
        this.bytesOut = meteredCounter(context.metricGroup(), "numBytesOut");
        this.recordsOut = meteredCounter(context.metricGroup(), "numRecordsOut");
        context.metricGroup().gauge("lastCommitMillis", (Gauge<Long>) () -> commitMillis);
    }

    /** A failure fails the task. Were Flink asked to retry later, a newer checkpoint could overtake this one. */
    @Override
    public void commit(Collection<CommitRequest<Committable>> requests) throws IOException {
        for (CommitRequest<Committable> request : requests) {
            Committable committable = request.getCommittable();
            long start = System.nanoTime();
            try {
                if (apply(committable)) {
                    bytesOut.inc(Commits.bytes(committable.messages()));
                    recordsOut.inc(Commits.dataFiles(committable.messages())
                            .mapToLong(DataFileMeta::rowCount)
                            .sum());
                } else if (committable.hasNewFiles()) {
                    request.signalAlreadyCommitted();
                }
            } catch (Exception e) {
                // This only counts the failure.
                request.signalFailedWithKnownReason(e);
                throw plan.failure("commit to", e);
            }
            if (!committable.messages().isEmpty()) {
                commitMillis = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start);
            }
        }
    }

    @Override
    public void close() throws Exception {
        IOUtils.closeAll(chores, global, open);
    }

    private boolean apply(Committable committable) throws Exception {
        if (open == null || chores == null) {
            open = plan.open();
            chores = new ChoreRunner(open.table());
        }
        FileStoreTable table = open.table();
        if (committable.checkpointId() <= restoredId) {
            boolean missing = new CommitRecovery(table, plan.tableId(), commitUser, restoredId).recover(committable);
            chores.replay(committable);
            return missing;
        }
        if (global == null) {
            SinkSettings.Overwrite overwrite = plan.settings().overwrite();
            global = new GlobalCommitter(
                    plan.settings().table(),
                    table,
                    commitUser,
                    plan.startSnapshot(),
                    overwrite == null ? null : overwrite.partition(),
                    metrics);
        }
        boolean fresh = global.commit(committable);
        chores.run(committable);
        return fresh;
    }

    /** Under the names that the stock committer has. */
    private static Counter meteredCounter(MetricGroup operator, String name) {
        MetricGroup sink = operator.addGroup("sink");
        Counter counter = sink.counter(name);
        sink.meter(name + "PerSecond", new MeterView(counter));
        return counter;
    }
}
