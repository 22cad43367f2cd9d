package dev.lakeferry.sink.internal.flink;

import dev.lakeferry.sink.engine.DynamicBucketAssigner;
import dev.lakeferry.sink.engine.WriterInput;
import java.io.IOException;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/**
 * Runs the {@link DynamicBucketAssigner} in the sink. It is the first operator to read the table, so after a restore it
 * is the one that waits for the committer.
 */
@SuppressWarnings("NullAway.Init") // Set in initializeState().
final class BucketAssignerOperator extends TableOperator<WriterInput, WriterInput> implements BoundedOneInput {
    private static final long serialVersionUID = 1L;

    private transient DynamicBucketAssigner buckets;

    private transient boolean caughtUp;

    BucketAssignerOperator(SinkPlan plan) {
        super(plan);
    }

    @Override
    public void initializeState(StateInitializationContext context) throws Exception {
        passGate(context);
        TaskInfo task = getRuntimeContext().getTaskInfo();
        buckets = new DynamicBucketAssigner(
                table().table(),
                commitUser(),
                plan.mode(),
                task.getIndexOfThisSubtask(),
                task.getNumberOfParallelSubtasks());
    }

    @Override
    public void processElement(StreamRecord<WriterInput> element) throws IOException {

        try {
            if (!caughtUp) {
                buckets.catchUp();
                caughtUp = true;
            }
            buckets.assign(element.getValue());
        } catch (IOException | RuntimeException e) {
            throw plan.failure("assign a bucket in", e);
        }
        output.collect(element);
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpointId) throws IOException {
        catchUp();
        caughtUp = false;
        buckets.prepareCommit(checkpointId);
    }

    @Override
    public void endInput() throws IOException {
        catchUp();
    }

    private void catchUp() throws IOException {
        try {
            buckets.catchUp();
        } catch (IOException | RuntimeException e) {
            throw plan.failure("assign a bucket in", e);
        }
    }
}
