package dev.lakeferry.sink.internal.flink;

import dev.lakeferry.sink.engine.Commits;
import dev.lakeferry.sink.engine.OpenTable;
import dev.lakeferry.sink.engine.RowRouter;
import dev.lakeferry.sink.engine.WriterInput;
import dev.lakeferry.sink.internal.commit.TrackedWriters;
import dev.lakeferry.sink.internal.paimon.PaimonMetrics;
import dev.lakeferry.sink.internal.state.WriteResult;
import dev.lakeferry.sink.internal.state.WrittenPartitions;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.api.connector.sink2.CommittingSinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.groups.SinkWriterMetricGroup;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * The sink's writer. It writes the buckets that its subtask owns, and hands their new files to {@link PreCommitOperator}. It has no state.
 *
 * @param <T> what the user's stream holds. Sink V2 has no type for what the pre-write topology makes of it, which here
 *     is {@link WriterInput}
 */
@Internal
@SuppressWarnings("try") // Flink's close() declares Exception.
public final class PaimonWriter<T> implements CommittingSinkWriter<T, WriteResult> {
    private final SinkPlan plan;
    private final OpenTable open;
    private final String commitUser;
    private final TaskInfo task;

    private final Counter records;
    private final Counter bytes;
    private final PaimonMetrics paimonMetrics;
    private volatile @Nullable TrackedWriters writers;
    private volatile long flushMillis;
    private long checkpointId;
    private boolean ended;

    public PaimonWriter(SinkPlan plan, WriterInitContext context) throws IOException {
        this.plan = plan;
        this.open = plan.open();
        this.commitUser = plan.commitUser(context.getJobInfo());
        this.task = context.getTaskInfo();

        SinkWriterMetricGroup metrics = context.metricGroup();
        this.records = metrics.getNumRecordsSendCounter();
        this.bytes = metrics.getNumBytesSendCounter();
        this.paimonMetrics = new PaimonMetrics(metrics);
        metrics.setCurrentSendTimeGauge(() -> flushMillis);
        metrics.gauge("compactionBacklog", (Gauge<Long>) this::backlog);
    }

    @Override
    public void write(T element, Context context) throws IOException {
        var input = (WriterInput) element;
        try {
            if (input.signal == null) {
                writers().write(input.row, input.bucket);
                records.inc();
            } else if (input.signal instanceof WriterContextOperator.Checkpoint checkpoint) {
                checkpointId = checkpoint.id();
            } else {
                begin((WriterContextOperator.Begin) input.signal);
            }
        } catch (Exception e) {
            throw plan.failure("write to", e);
        }
    }

    @Override
    public void flush(boolean endOfInput) {
        ended = endOfInput;
    }

    @Override
    public Collection<WriteResult> prepareCommit() throws IOException {
        long start = System.nanoTime();
        List<WriteResult> results;
        try {
            results = ended ? writers().prepareLastCommit() : writers().prepareCommit(checkpointId);
        } catch (Exception e) {
            throw plan.failure("write to", e);
        }
        flushMillis = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start);
        bytes.inc(Commits.bytes(WriteResult.messages(results)));
        return results;
    }

    @Override
    public void close() throws Exception {
        IOUtils.closeAll(writers, open);
    }

    private void begin(WriterContextOperator.Begin begin) throws Exception {
        writers = new TrackedWriters(
                open.table(),
                commitUser,
                plan.mode(),
                begin.placement(),
                begin.spillFolders().toArray(String[]::new));
        writers().reportTo(paimonMetrics);
        WrittenPartitions restored = begin.restored();
        if (!restored.equals(WrittenPartitions.NONE)) {
            var owned = RowRouter.ownedBy(task.getIndexOfThisSubtask(), task.getNumberOfParallelSubtasks());
            writers().resumeCompaction(owned.and((partition, bucket) -> restored.contains(partition.hashCode())));
        }
    }

    private TrackedWriters writers() {
        return Objects.requireNonNull(writers, "The context operator begins every writer.");
    }

    private long backlog() {
        TrackedWriters current = writers;
        return current == null ? 0 : current.compactionBacklog();
    }
}
