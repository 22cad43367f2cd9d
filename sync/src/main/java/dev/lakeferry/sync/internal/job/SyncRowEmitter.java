package dev.lakeferry.sync.internal.job;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.sink.engine.RowRouter;
import dev.lakeferry.sink.engine.WriterInput;
import dev.lakeferry.sync.internal.table.TargetEncoder;
import org.apache.flink.api.common.functions.Partitioner;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.connector.base.source.reader.RecordEmitter;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** Runs the {@link RowRouter} in sync's source reader, and begins and ends each step on every channel. */
final class SyncRowEmitter implements RecordEmitter<Object, WriterInput, SyncSplit> {
    private record Current(SyncStep step, TargetEncoder router, Partitioner<WriterInput> channels, int receivers) {}

    private final boolean shuffled;
    private final WriterInput unrouted = new WriterInput();
    private @Nullable SyncSplit split;
    private @Nullable Current current;

    SyncRowEmitter(boolean shuffled) {
        this.shuffled = shuffled;
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // It only spares each row the comparison of steps.
    public void emitRecord(Object element, SourceOutput<WriterInput> output, SyncSplit from) {
        if (from != split && (current == null || !from.step().sameAs(current.step()))) {
            begin(from.step(), output);
        }
        split = from;
        Current step = requireNonNull(current);
        if (!(element instanceof WriterInput ready)) {
            output.collect(encode((RowData) element, step));
        } else if (StepFunction.endsStep(ready)) {
            ready.broadcast(step.receivers(), output::collect);
        } else {
            output.collect(ready);
        }
    }

    private WriterInput encode(RowData row, Current step) {
        if (!shuffled) {
            // Only a table without buckets is written with no shuffle, so the row needs no address.
            unrouted.row = step.router().encode(row);
            return unrouted;
        }
        WriterInput routed = step.router().route(row);
        routed.channel = step.channels().partition(routed, step.receivers());
        return routed;
    }

    private void begin(SyncStep step, SourceOutput<WriterInput> output) {
        int receivers = shuffled ? step.channels() : 1;
        current = new Current(
                step, new TargetEncoder(step.read(), step.schema()), RowRouter.toNextTask(step.schema()), receivers);
        new WriterInput(step).broadcast(receivers, output::collect);
    }
}
