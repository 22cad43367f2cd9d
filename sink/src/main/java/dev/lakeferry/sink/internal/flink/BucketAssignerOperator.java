package dev.lakeferry.sink.internal.flink;

import dev.lakeferry.sink.internal.flink.WriterInput.Row;
import dev.lakeferry.sink.internal.write.BucketRouter;
import dev.lakeferry.sink.internal.write.DynamicBuckets;
import java.io.IOException;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/** Gives rows their dynamic buckets. It is the first to read the table, so it is the gate. */
@SuppressWarnings("NullAway.Init") // Set in initializeState().
final class BucketAssignerOperator extends TableOperator<WriterInput, WriterInput> implements BoundedOneInput {
    private static final long serialVersionUID = 1L;

    private transient DynamicBuckets buckets;
    private transient BucketRouter router;
    private transient boolean caughtUp;

    BucketAssignerOperator(SinkPlan plan) {
        super(plan);
    }

    @Override
    public void initializeState(StateInitializationContext context) throws Exception {
        passGate(context);
        TaskInfo task = getRuntimeContext().getTaskInfo();
        buckets = new DynamicBuckets(
                table().table(),
                commitUser(),
                plan.mode(),
                task.getIndexOfThisSubtask(),
                task.getNumberOfParallelSubtasks());
        router = new BucketRouter(plan.schema());
    }

    @Override
    public void processElement(StreamRecord<WriterInput> element) throws IOException {
        Row row = (Row) element.getValue();
        int bucket;
        try {
            if (!caughtUp) {
                buckets.catchUp();
                caughtUp = true;
            }
            bucket = buckets.assign(router.of(row.data()).partition(), row.slot());
        } catch (IOException | RuntimeException e) {
            throw plan.failure("assign a bucket in", e);
        }
        output.collect(element.replace(new Row(row.partitionHash(), bucket, row.data())));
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
