package dev.lakeferry.sink.internal.flink;

import dev.lakeferry.sink.engine.RowRouter;
import dev.lakeferry.sink.engine.SmallFileCompactor;
import dev.lakeferry.sink.engine.StockOptions;
import dev.lakeferry.sink.engine.TableSupport;
import dev.lakeferry.sink.internal.after.ChorePlanner;
import dev.lakeferry.sink.internal.commit.CommitRecovery;
import dev.lakeferry.sink.internal.paimon.PaimonMetrics;
import dev.lakeferry.sink.internal.state.Chore;
import dev.lakeferry.sink.internal.state.Committable;
import dev.lakeferry.sink.internal.state.PreCommitState;
import dev.lakeferry.sink.internal.state.SinkStates;
import dev.lakeferry.sink.internal.state.WriteResult;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.OperatorStateStore;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.checkpoint.SavepointType;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.connector.sink2.CommittableSummary;
import org.apache.flink.streaming.api.connector.sink2.CommittableWithLineage;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OperatorSnapshotFutures;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.IOUtils;
import org.apache.paimon.table.BucketMode;
import org.jspecify.annotations.Nullable;

/**
 * Gathers all writers' files into exactly one committable for each checkpoint, empty or not, and a last one at the end
 * of input. It runs at parallelism 1, and holds no files when a checkpoint passes.
 */
@SuppressWarnings("NullAway.Init") // Set in initializeState().
final class PreCommitOperator extends TableOperator<CommittableMessage<WriteResult>, CommittableMessage<Committable>>
        implements BoundedOneInput {
    private static final long serialVersionUID = 1L;

    private final boolean checkpointed;
    private final int writers;
    private transient ListState<PreCommitState> state;
    private transient @Nullable ListState<Chore> owed;
    private transient ChorePlanner chores;
    private transient long stoppingAt;
    private transient Committable.Origin origin;
    private transient List<WriteResult> results;
    private transient @Nullable SmallFileCompactor smallFiles;
    private transient @Nullable Long watermark;
    private transient long previous;
    private transient long lastId;
    private transient boolean ended;

    PreCommitOperator(SinkPlan plan, boolean checkpointed, int writers) {
        super(plan);
        this.writers = writers;
        this.checkpointed = checkpointed;
    }

    @Override
    public void initializeState(StateInitializationContext context) throws Exception {
        state = SinkStates.preCommit(context.getOperatorStateStore());
        origin = new Committable.Origin(plan.tableId(), commitUser(), commitUser());
        results = new ArrayList<>();
        previous = Committable.NONE;
        lastId = context.getRestoredCheckpointId().orElse(0);
        resumeChores(context.getOperatorStateStore());
        for (PreCommitState restored : state.get()) {
            origin = new Committable.Origin(plan.tableId(), restored.job(), commitUser());
            previous = restored.previous();
            recover(restored);
        }
        if (SmallFileCompactor.isNeeded(table().table())) {
            int threads = plan.options()
                    .toConfiguration()
                    .getOptional(StockOptions.COMPACTION_THREADS)
                    .orElse(Math.min(writers, Runtime.getRuntime().availableProcessors()));
            smallFiles = new SmallFileCompactor(
                    plan.settings().table(), table().table(), threads, new PaimonMetrics(getMetricGroup()));
            getMetricGroup().gauge("compactionBacklog", (Gauge<Long>) smallFiles::backlog);
        }
    }

    @Override
    public void processElement(StreamRecord<CommittableMessage<WriteResult>> element) {
        if (element.getValue() instanceof CommittableWithLineage<WriteResult> written) {
            results.add(written.getCommittable());
        }
    }

    /** The watermark that ends the input says nothing of event time. */
    @Override
    public void processWatermark(Watermark mark) throws Exception {
        if (mark.getTimestamp() != Long.MAX_VALUE) {
            watermark = mark.getTimestamp();
        }
        super.processWatermark(mark);
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpointId) throws Exception {
        if (!ended) {
            if (smallFiles != null) {
                smallFiles.poll().forEach(merged -> results.add(new WriteResult(merged)));
            }
            emit(checkpointId);
        }
    }

    /** No checkpoint with a lower id than this can still follow, so the next one to complete commits it. */
    @Override
    public void endInput() throws Exception {
        ended = true;
        String atEnd = plan.schema().options().get(TableSupport.END_INPUT_WATERMARK.key());
        if (atEnd != null) {
            watermark = Long.parseLong(atEnd.strip());
        }
        emit(lastId + 1);
    }

    @Override
    public OperatorSnapshotFutures snapshotState(
            long id, long time, CheckpointOptions options, CheckpointStreamFactory streams) throws Exception {
        if (options.getCheckpointType() instanceof SavepointType savepoint) {
            chores.savepointTaken(id);
            stoppingAt = savepoint.isSynchronous() ? id : stoppingAt;
        }
        return super.snapshotState(id, time, options, streams);
    }

    @Override
    public void notifyCheckpointAborted(long id) throws Exception {
        super.notifyCheckpointAborted(id);
        chores.checkpointAborted(id);
    }

    @Override
    public void notifyCheckpointComplete(long id) throws Exception {
        super.notifyCheckpointComplete(id);
        if (id == stoppingAt) {
            try {
                chores.stopped(id);
            } catch (RuntimeException e) {
                throw plan.failure("tag", e);
            }
        }
    }

    /** Without checkpoints Flink commits at the end of input, and a savepoint after that finds the committer empty. */
    @Override
    public void snapshotState(StateSnapshotContext context) throws Exception {
        Committable closing = ended && !checkpointed ? committable(List.of()) : null;
        state.update(List.of(new PreCommitState(origin.job(), previous, closing, null)));
        if (owed != null) {
            owed.update(chores.owed());
        }
    }

    @Override
    public void close() throws Exception {
        IOUtils.closeAll(smallFiles, super::close);
    }

    private void resumeChores(OperatorStateStore store) throws Exception {
        chores = new ChorePlanner(table().table(), checkpointed, System::currentTimeMillis);
        if (!chores.isIdle() || store.getRegisteredStateNames().contains(SinkStates.CHORES_STATE)) {
            owed = SinkStates.chores(store);
            chores.resume(owed.get());
        }
    }

    private void recover(PreCommitState restored) throws Exception {
        Committable closing = restored.closing();
        if (closing == null) {
            return;
        }
        var recovery = new CommitRecovery(table().table(), plan.tableId(), commitUser(), lastId);
        try {
            if (restored.handover() == null) {
                recovery.recover(closing);
            } else {
                recovery.takeOver(restored.handover(), closing);
                restored.handover()
                        .pending()
                        .forEach(files -> chores.written(files.fileCommittables(), files.watermark()));
            }
        } catch (Exception e) {
            throw plan.failure("commit to", e);
        }
    }

    @SuppressWarnings("deprecation") // The only constructor of the summary that Flink 1.20 has.
    private void emit(long id) throws Exception {
        lastId = id;
        Committable committable = chores.plan(committable(List.copyOf(results)));
        results.clear();
        if (committable.hasNewFiles()) {
            previous = id;
        }
        output.collect(new StreamRecord<>(new CommittableSummary<>(0, 1, id, 1, 1, 0)));
        output.collect(new StreamRecord<>(new CommittableWithLineage<>(committable, id, 0)));
    }

    private Committable committable(List<WriteResult> written) throws Exception {
        try {
            Long latest = table().table().snapshotManager().latestSnapshotId();
            long base =
                    written.stream().mapToLong(WriteResult::snapshot).reduce(latest == null ? 0 : latest, Math::min);
            // In a batch job, the keys got their buckets in a stage that ended before the writers saw the table.
            if (!checkpointed && RowRouter.mode(plan.schema()) == BucketMode.KEY_DYNAMIC) {
                base = Math.min(base, plan.startSnapshot());
            }

            return new Committable(origin, lastId, ended, previous, base, watermark, written);
        } catch (RuntimeException e) {
            throw plan.failure("read", e);
        }
    }
}
