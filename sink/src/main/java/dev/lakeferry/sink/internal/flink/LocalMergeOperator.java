package dev.lakeferry.sink.internal.flink;

import dev.lakeferry.sink.engine.Placement;
import dev.lakeferry.sink.engine.RowRouter;
import dev.lakeferry.sink.engine.WriterInput;
import dev.lakeferry.sink.internal.before.LocalMerge;
import java.io.IOException;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.jspecify.annotations.Nullable;

/** Runs {@link LocalMerge} beside the encoder. It has no state: it is empty whenever a checkpoint passes. */
@SuppressWarnings("NullAway.Init") // Set in open().
final class LocalMergeOperator extends TableOperator<WriterInput, WriterInput> implements BoundedOneInput {
    private static final long serialVersionUID = 1L;

    private final Placement placement;
    private transient LocalMerge merge;
    private transient @Nullable Watermark held;

    LocalMergeOperator(SinkPlan plan, Placement placement) {
        super(plan);
        this.placement = placement;
    }

    @Override
    public void open() {
        var router = new RowRouter(plan.rowType(), plan.schema(), placement);
        var sent = new StreamRecord<>(new WriterInput());
        merge = new LocalMerge(plan.schema(), row -> output.collect(sent.replace(router.routeEncoded(row))));
    }

    @Override
    public void processElement(StreamRecord<WriterInput> element) throws IOException {
        merge.add(element.getValue().row);
    }

    /** A watermark must not overtake the rows in the buffer. */
    @Override
    public void processWatermark(Watermark mark) throws Exception {
        if (merge.isEmpty() || mark.getTimestamp() == Long.MAX_VALUE) {
            flush();
            super.processWatermark(mark);
        } else {
            held = mark;
        }
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpointId) throws Exception {
        flush();
    }

    @Override
    public void endInput() throws Exception {
        flush();
    }

    private void flush() throws Exception {
        merge.flush();
        if (held != null) {
            super.processWatermark(held);
            held = null;
        }
    }
}
