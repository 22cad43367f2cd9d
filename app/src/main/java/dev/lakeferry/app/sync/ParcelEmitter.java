package dev.lakeferry.app.sync;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.sink.internal.row.RowEncoder;
import dev.lakeferry.sink.internal.write.BucketRouter;
import dev.lakeferry.sink.internal.write.DynamicBuckets;
import dev.lakeferry.source.internal.read.TaskBatch;
import java.io.IOException;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.connector.base.source.reader.RecordEmitter;
import org.apache.paimon.table.BucketMode;
import org.jspecify.annotations.Nullable;

/** Encodes each row once, and addresses it to the task that owns its bucket or assigns one. */
final class ParcelEmitter implements RecordEmitter<Object, Parcel, MirrorSplit> {
    private record Current(
            Leg leg, RowEncoder encoder, BucketRouter router, BucketMode mode, int spread, int receivers) {}

    private final boolean shuffled;
    private final Parcel parcel = new Parcel(Parcel.Kind.ROW);
    private @Nullable MirrorSplit split;
    private @Nullable Current current;

    ParcelEmitter(boolean shuffled) {
        this.shuffled = shuffled;
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // It only spares each row the comparison of legs.
    public void emitRecord(Object element, SourceOutput<Parcel> output, MirrorSplit from) throws IOException {
        if (from != split && (current == null || !from.leg().sameAs(current.leg()))) {
            begin(from.leg(), output);
        }
        split = from;
        Current leg = requireNonNull(current);
        if (element instanceof TaskBatch batch) {
            parcel.row = leg.encoder().encode(batch.row());
            address(leg);
            output.collect(parcel);
        } else if (element instanceof Parcel ready && ready.kind == Parcel.Kind.END) {
            ready.broadcast(leg.receivers(), output::collect);
        } else {
            output.collect((Parcel) element);
        }
    }

    private void address(Current leg) {
        if (leg.mode() == BucketMode.HASH_FIXED) {
            BucketRouter router = leg.router().of(parcel.row);
            parcel.bucket = router.bucket();
            parcel.channel = BucketRouter.channel(router.partitionHash(), parcel.bucket, leg.receivers());
        } else if (leg.mode() == BucketMode.HASH_DYNAMIC) {
            BucketRouter router = leg.router().of(parcel.row);
            parcel.channel =
                    DynamicBuckets.channel(router.partitionHash(), router.keyHash(), leg.spread(), leg.receivers());
        } else if (shuffled) {
            parcel.channel = BucketRouter.channel(leg.router().of(parcel.row).partitionHash(), 0, leg.receivers());
        }
    }

    private void begin(Leg leg, SourceOutput<Parcel> output) throws IOException {
        int receivers = shuffled ? leg.channels() : 1;
        current = new Current(
                leg,
                new RowEncoder(leg.read().rowType(), leg.schema()),
                new BucketRouter(leg.schema()),
                BucketRouter.mode(leg.schema()),
                DynamicBuckets.spread(leg.schema()),
                receivers);
        new Parcel(Parcel.Kind.BEGIN, leg.toBytes()).broadcast(receivers, output::collect);
    }
}
