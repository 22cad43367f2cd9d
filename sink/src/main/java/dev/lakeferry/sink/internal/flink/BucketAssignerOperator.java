package dev.lakeferry.sink.internal.flink;

import dev.lakeferry.sink.engine.KeyAssigner;
import dev.lakeferry.sink.engine.WriterInput;
import java.io.IOException;
import java.util.function.Consumer;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.IOUtils;

/**
 * Runs the {@link KeyAssigner} in the sink. It is the first operator to read the table, so after a restore it
 * is the one that waits for the committer.
 */
@SuppressWarnings("NullAway.Init") // Set in initializeState().
final class BucketAssignerOperator extends TableOperator<WriterInput, WriterInput> implements BoundedOneInput {
    private static final long serialVersionUID = 1L;

    private transient KeyAssigner buckets;
    private transient Consumer<WriterInput> out;

    private transient boolean caughtUp;

    BucketAssignerOperator(SinkPlan plan) {
        super(plan);
    }

    @Override
    public void initializeState(StateInitializationContext context) throws Exception {
        passGate(context);
        TaskInfo task = getRuntimeContext().getTaskInfo();
        var sent = new StreamRecord<>(new WriterInput());
        out = row -> output.collect(sent.replace(row));
        try {
            buckets = KeyAssigner.of(
                    table().table(),
                    commitUser(),
                    plan.mode(),
                    task.getIndexOfThisSubtask(),
                    task.getNumberOfParallelSubtasks(),
                    spillFolders());
        } catch (IOException | RuntimeException e) {
            throw plan.failure("read", e);
        }
    }

    @Override
    public void processElement(StreamRecord<WriterInput> element) throws IOException {

        try {
            if (!caughtUp) {
                buckets.catchUp();
                caughtUp = true;
            }
            buckets.assign(element.getValue(), out);
        } catch (IOException | RuntimeException e) {
            throw plan.failure("assign a bucket in", e);
        }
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

    @Override
    public void close() throws Exception {
        IOUtils.closeAll(buckets, super::close);
    }

    private void catchUp() throws IOException {
        try {
            buckets.catchUp();
        } catch (IOException | RuntimeException e) {
            throw plan.failure("assign a bucket in", e);
        }
    }
}
