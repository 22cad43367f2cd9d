package dev.lakeferry.sink.internal.flink;

import dev.lakeferry.sink.engine.WriterInput;
import dev.lakeferry.sink.internal.before.ClusterKey;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/**
 * Draws an even sample of a batch job's cluster keys. Each row draws a random number, which travels in place of its
 * bucket, and those with the highest are kept. So the same operator also makes one sample of several tasks' samples.
 */
@SuppressWarnings("NullAway.Init") // Set in open().
final class ClusterSampleOperator extends TableOperator<WriterInput, WriterInput> implements BoundedOneInput {
    private static final long serialVersionUID = 1L;

    /** What the operator is given. */
    enum Input {
        ROWS,
        SAMPLES
    }

    private final Input input;
    private final int size;
    private transient ClusterKey key;
    private transient PriorityQueue<WriterInput> kept;

    ClusterSampleOperator(SinkPlan plan, Input input, int size) {
        super(plan);
        this.input = input;
        this.size = size;
    }

    @Override
    public void open() {
        key = new ClusterKey(plan.schema());
        kept = new PriorityQueue<>(Comparator.comparingInt(sample -> sample.bucket));
    }

    @Override
    public void processElement(StreamRecord<WriterInput> element) {
        WriterInput next = element.getValue();
        int draw = input == Input.ROWS ? ThreadLocalRandom.current().nextInt() : next.bucket;
        if (kept.size() == size) {
            if (draw <= kept.element().bucket) {
                return;
            }
            kept.remove();
        }
        var sample = new WriterInput();
        sample.row = (input == Input.ROWS ? key.of(next.row) : next.row).copy();
        sample.bucket = draw;
        kept.add(sample);
    }

    @Override
    public void endInput() {
        kept.forEach(sample -> output.collect(new StreamRecord<>(sample)));
    }
}
