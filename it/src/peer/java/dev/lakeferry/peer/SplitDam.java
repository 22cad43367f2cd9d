package dev.lakeferry.peer;

import java.util.ArrayList;
import java.util.List;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/**
 * Holds back all splits but a subtask's first, and hands them to the chained legacy reader just ahead of a barrier.
 * Left alone, that reader works off its queue before it looks at a barrier, so the queue is hardly ever saved.
 */
final class SplitDam<T> extends AbstractStreamOperator<T> implements OneInputStreamOperator<T, T> {
    private final List<T> held = new ArrayList<>();
    private boolean first = true;

    @Override
    public void processElement(StreamRecord<T> split) {
        if (first) {
            output.collect(split);
        } else {
            held.add(split.getValue());
        }
        first = false;
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpointId) {
        held.forEach(split -> output.collect(new StreamRecord<>(split)));
        held.clear();
    }
}
