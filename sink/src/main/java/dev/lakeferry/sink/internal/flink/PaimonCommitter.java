package dev.lakeferry.sink.internal.flink;

import dev.lakeferry.sink.engine.OpenTable;
import dev.lakeferry.sink.internal.commit.CommitRecovery;
import dev.lakeferry.sink.internal.commit.GlobalCommitter;
import dev.lakeferry.sink.internal.state.Committable;
import java.io.IOException;
import java.util.Collection;
import java.util.concurrent.TimeUnit;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.util.IOUtils;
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
    private @Nullable OpenTable open;
    private @Nullable GlobalCommitter global;
    private volatile long commitMillis;

    public PaimonCommitter(SinkPlan plan, CommitterInitContext context) {
        this.plan = plan;
        this.commitUser = plan.commitUser(context.getJobInfo());
        this.restoredId = context.getRestoredCheckpointId().orElse(Committable.NONE);
        context.metricGroup().gauge("lastCommitMillis", (Gauge<Long>) () -> commitMillis);
    }

    /** A failure fails the task. Were Flink asked to retry later, a newer checkpoint could overtake this one. */
    @Override
    public void commit(Collection<CommitRequest<Committable>> requests) throws IOException {
        for (CommitRequest<Committable> request : requests) {
            Committable committable = request.getCommittable();
            long start = System.nanoTime();
            try {
                if (!apply(committable) && committable.hasNewFiles()) {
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
        IOUtils.closeAll(global, open);
    }

    private boolean apply(Committable committable) throws Exception {
        if (open == null) {
            open = plan.open();
        }
        FileStoreTable table = open.table();
        if (committable.checkpointId() <= restoredId) {
            return new CommitRecovery(table, plan.tableId(), commitUser, restoredId).recover(committable);
        }
        if (global == null) {
            SinkSettings.Overwrite overwrite = plan.settings().overwrite();
            global = new GlobalCommitter(
                    plan.settings().table(),
                    table,
                    commitUser,
                    plan.startSnapshot(),
                    overwrite == null ? null : overwrite.partition());
        }
        return global.commit(committable);
    }
}
