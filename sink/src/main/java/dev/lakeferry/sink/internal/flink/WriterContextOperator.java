package dev.lakeferry.sink.internal.flink;

import dev.lakeferry.sink.engine.BucketWriters;
import dev.lakeferry.sink.engine.Placement;
import dev.lakeferry.sink.engine.WriterInput;
import dev.lakeferry.sink.internal.state.SinkStates;
import dev.lakeferry.sink.internal.state.WrittenPartitions;
import java.io.Serializable;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.OperatorStateStore;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.jspecify.annotations.Nullable;

/**
 * The operator "Feed", chained before each {@link PaimonWriter}. It does what a Sink V2 writer cannot: it holds state
 * that every subtask sees, and tells the writer the checkpoint's id and the folders to spill to.
 */
@SuppressWarnings("NullAway.Init") // Set in initializeState().
final class WriterContextOperator extends TableOperator<WriterInput, WriterInput> implements BoundedOneInput {
    private static final long serialVersionUID = 1L;

    /** The signal that comes first, once the table may be read. */
    record Begin(Placement placement, List<String> spillFolders, WrittenPartitions restored) implements Serializable {}

    /** The signal that comes just before the writer is asked for this checkpoint's files. */
    record Checkpoint(long id) implements Serializable {}

    private final Placement placement;
    private final boolean isGate;
    private transient @Nullable ListState<WrittenPartitions> state;
    private transient @Nullable WrittenPartitions restored;
    private transient Set<Integer> written;
    private transient boolean all;
    private transient boolean begun;
    private transient boolean ended;

    WriterContextOperator(SinkPlan plan, Placement placement, boolean isGate) {
        super(plan);
        this.placement = placement;
        this.isGate = isGate;
    }

    @Override
    public void initializeState(StateInitializationContext context) throws Exception {
        if (isGate) {
            passGate(context);
        }
        written = new HashSet<>();
        OperatorStateStore store = context.getOperatorStateStore();
        boolean hasState = store.getRegisteredStateNames().contains(SinkStates.PARTITIONS_STATE);
        if (hasState || BucketWriters.dependsOnCompaction(plan.options())) {
            state = SinkStates.partitions(store);
            if (hasState) {
                restore(state.get());
            }
        }
    }

    @Override
    public void processElement(StreamRecord<WriterInput> element) throws Exception {
        begin();
        if (state != null) {
            written.add(element.getValue().partitionHash);
        }
        output.collect(element);
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpointId) throws Exception {
        begin();
        if (!ended) {
            output.collect(new StreamRecord<>(new WriterInput(new Checkpoint(checkpointId))));
        }
    }

    @Override
    public void endInput() throws Exception {
        begin();
        ended = true;
    }

    @Override
    public void snapshotState(StateSnapshotContext context) throws Exception {
        if (state != null) {
            state.update(List.of(new WrittenPartitions(all, written)));
        }
    }

    /** Every subtask reads the whole set, and keeps its share for the next checkpoint. */
    private void restore(Iterable<WrittenPartitions> parts) {
        Set<Integer> hashes = new HashSet<>();
        for (WrittenPartitions part : parts) {
            all |= part.all();
            hashes.addAll(part.hashes());
        }
        restored = new WrittenPartitions(all, hashes);
        TaskInfo task = getRuntimeContext().getTaskInfo();
        written = hashes.stream()
                .filter(hash -> Math.floorMod(hash, task.getNumberOfParallelSubtasks()) == task.getIndexOfThisSubtask())
                .collect(Collectors.toCollection(HashSet::new));
    }

    /** Sends {@link Begin} once. Input comes only after a restore is finished, so the table may be read by now. If the
     * restored state lists no partitions, as in a converted savepoint, all of them count as written. */
    private void begin() throws Exception {
        if (begun) {
            return;
        }
        begun = true;
        if (state != null && restored == null) {
            all = plan.gate(table(), getRuntimeContext().getJobInfo()).wasRestored();
        }

        output.collect(new StreamRecord<>(new WriterInput(new Begin(
                placement,
                List.of(spillFolders()),
                restored == null ? new WrittenPartitions(all, Set.of()) : restored))));
    }
}
