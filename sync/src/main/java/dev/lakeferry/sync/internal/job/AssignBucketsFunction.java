package dev.lakeferry.sync.internal.job;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.sink.internal.write.BucketRouter;
import dev.lakeferry.sink.internal.write.DynamicBuckets;
import dev.lakeferry.sync.internal.table.SyncContext;
import java.io.IOException;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/** Gives the rows of a dynamic-bucket table their buckets. */
final class AssignBucketsFunction extends StepFunction {
    private static final long serialVersionUID = 1L;

    private transient @Nullable DynamicBuckets buckets;
    private transient @Nullable BucketRouter router;
    private transient int channels;

    AssignBucketsFunction(SyncContext sync, boolean fromAll) {
        super(sync, fromAll);
    }

    @Override
    void begin(SyncStep next, SyncRecord record, Collector<SyncRecord> out) throws IOException {
        if (buckets == null || next.base().reopen()) {
            buckets = new DynamicBuckets(table(next), sync.run(), next.mode(), channel(next), next.channels());
        }
        router = new BucketRouter(next.schema());
        channels = next.channels();
        record.broadcast(channels, out::collect);
    }

    @Override
    void accept(SyncRecord record, Collector<SyncRecord> out) {
        BucketRouter row = requireNonNull(router).of(record.row);
        record.bucket = requireNonNull(buckets).assign(row.partition(), row.keyHash());
        record.channel = BucketRouter.channel(row.partitionHash(), record.bucket, channels);
        out.collect(record);
    }

    @Override
    void end(SyncStep done, Collector<SyncRecord> out) {
        requireNonNull(buckets).prepareCommit(done.number());
        new SyncRecord(SyncRecord.Kind.END).broadcast(channels, out::collect);
    }
}
