package dev.lakeferry.sync.internal.job;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.sink.internal.row.RowEncoder;
import dev.lakeferry.sink.internal.write.BucketRouter;
import dev.lakeferry.sink.internal.write.DynamicBuckets;
import java.io.IOException;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.connector.base.source.reader.RecordEmitter;
import org.apache.flink.table.data.RowData;
import org.apache.paimon.table.BucketMode;
import org.jspecify.annotations.Nullable;

/** Encodes each row once, and addresses it to the task that owns its bucket or assigns one. */
final class SyncRecordEmitter implements RecordEmitter<Object, SyncRecord, SyncSplit> {
    private record Current(
            SyncStep step, RowEncoder encoder, BucketRouter router, BucketMode mode, int spread, int receivers) {}

    private final boolean shuffled;
    private final SyncRecord record = new SyncRecord(SyncRecord.Kind.ROW);
    private @Nullable SyncSplit split;
    private @Nullable Current current;

    SyncRecordEmitter(boolean shuffled) {
        this.shuffled = shuffled;
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // It only spares each row the comparison of steps.
    public void emitRecord(Object element, SourceOutput<SyncRecord> output, SyncSplit from) throws IOException {
        if (from != split && (current == null || !from.step().sameAs(current.step()))) {
            begin(from.step(), output);
        }
        split = from;
        Current step = requireNonNull(current);
        if (!(element instanceof SyncRecord)) {
            record.row = step.encoder().encode((RowData) element);
            address(step);
            output.collect(record);
        } else if (element instanceof SyncRecord ready && ready.kind == SyncRecord.Kind.END) {
            ready.broadcast(step.receivers(), output::collect);
        } else {
            output.collect((SyncRecord) element);
        }
    }

    private void address(Current step) {
        if (step.mode() == BucketMode.HASH_FIXED) {
            BucketRouter router = step.router().of(record.row);
            record.bucket = router.bucket();
            record.channel = BucketRouter.channel(router.partitionHash(), record.bucket, step.receivers());
        } else if (step.mode() == BucketMode.HASH_DYNAMIC) {
            BucketRouter router = step.router().of(record.row);
            record.channel =
                    DynamicBuckets.channel(router.partitionHash(), router.keyHash(), step.spread(), step.receivers());
        } else if (shuffled) {
            record.channel = BucketRouter.channel(step.router().of(record.row).partitionHash(), 0, step.receivers());
        }
    }

    private void begin(SyncStep step, SourceOutput<SyncRecord> output) throws IOException {
        int receivers = shuffled ? step.channels() : 1;
        current = new Current(
                step,
                new RowEncoder(step.read().rowType(), step.schema()),
                new BucketRouter(step.schema()),
                BucketRouter.mode(step.schema()),
                DynamicBuckets.spread(step.schema()),
                receivers);
        new SyncRecord(SyncRecord.Kind.BEGIN, step.toBytes()).broadcast(receivers, output::collect);
    }
}
