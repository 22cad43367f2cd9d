package dev.lakeferry.sink.internal.flink;

import dev.lakeferry.sink.engine.WriterInput;
import dev.lakeferry.sink.internal.before.ClusterKey;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import org.apache.flink.api.common.functions.Partitioner;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedMultiInput;
import org.apache.flink.streaming.api.operators.InputSelectable;
import org.apache.flink.streaming.api.operators.InputSelection;
import org.apache.flink.streaming.api.operators.TwoInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.paimon.data.InternalRow;

/** Reads the whole sample of cluster keys, and then notes in each row how far along their order it lies. */
@SuppressWarnings("NullAway.Init") // Set in open().
final class ClusterRangeOperator extends AbstractStreamOperator<WriterInput>
        implements TwoInputStreamOperator<WriterInput, WriterInput, WriterInput>, InputSelectable, BoundedMultiInput {
    private static final long serialVersionUID = 1L;
    private static final long STEPS = 1 << 20;

    private final SinkPlan plan;
    private transient ClusterKey key;
    private transient Comparator<InternalRow> order;
    private transient List<InternalRow> sample;
    private transient boolean sampled;

    ClusterRangeOperator(SinkPlan plan) {
        this.plan = plan;
    }

    /** Gives each writer one range of keys. */
    static Partitioner<WriterInput> toWriters() {
        return (row, writers) -> (int) (row.channel * (long) writers / STEPS);
    }

    @Override
    public void open() {
        key = new ClusterKey(plan.schema());
        order = key.order();
        sample = new ArrayList<>();
    }

    @Override
    public InputSelection nextSelection() {
        return sampled ? InputSelection.SECOND : InputSelection.FIRST;
    }

    @Override
    public void processElement1(StreamRecord<WriterInput> element) {
        sample.add(element.getValue().row);
    }

    @Override
    public void endInput(int input) {
        sample.sort(order);
        sampled = true;
    }

    @Override
    public void processElement2(StreamRecord<WriterInput> element) {
        WriterInput row = element.getValue();
        int found = Collections.binarySearch(sample, key.of(row.row), order);
        row.channel = (int) ((found < 0 ? -found - 1 : found) * STEPS / (sample.size() + 1));
        output.collect(element);
    }
}
