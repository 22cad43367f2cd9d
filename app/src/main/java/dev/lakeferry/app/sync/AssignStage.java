package dev.lakeferry.app.sync;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.app.mirror.Mirror;
import dev.lakeferry.sink.internal.write.BucketRouter;
import dev.lakeferry.sink.internal.write.DynamicBuckets;
import java.io.IOException;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/** Gives the rows of a dynamic-bucket table their buckets. */
final class AssignStage extends LegStage {
    private static final long serialVersionUID = 1L;

    private transient @Nullable DynamicBuckets buckets;
    private transient @Nullable BucketRouter router;
    private transient int channels;

    AssignStage(Mirror mirror, boolean fromAll) {
        super(mirror, fromAll);
    }

    @Override
    void begin(Leg next, Parcel parcel, Collector<Parcel> out) throws IOException {
        if (buckets == null || next.base().reopen()) {
            buckets = new DynamicBuckets(table(next), mirror.run(), next.mode(), channel(next), next.channels());
        }
        router = new BucketRouter(next.schema());
        channels = next.channels();
        parcel.broadcast(channels, out::collect);
    }

    @Override
    void accept(Parcel parcel, Collector<Parcel> out) {
        BucketRouter row = requireNonNull(router).of(parcel.row);
        parcel.bucket = requireNonNull(buckets).assign(row.partition(), row.keyHash());
        parcel.channel = BucketRouter.channel(row.partitionHash(), parcel.bucket, channels);
        out.collect(parcel);
    }

    @Override
    void end(Leg done, Collector<Parcel> out) {
        requireNonNull(buckets).prepareCommit(done.number());
        new Parcel(Parcel.Kind.END).broadcast(channels, out::collect);
    }
}
