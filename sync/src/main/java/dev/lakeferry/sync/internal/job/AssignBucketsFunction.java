package dev.lakeferry.sync.internal.job;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.sink.engine.DynamicBucketAssigner;
import dev.lakeferry.sink.engine.RowRouter;
import dev.lakeferry.sink.engine.WriterInput;
import dev.lakeferry.sync.internal.table.SyncContext;
import java.io.IOException;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/** Runs the {@link DynamicBucketAssigner} in sync, and addresses each row to the writer of its bucket. */
final class AssignBucketsFunction extends StepFunction {
    private static final long serialVersionUID = 1L;

    private transient @Nullable DynamicBucketAssigner buckets;

    private transient int channels;

    AssignBucketsFunction(SyncContext sync, boolean fromAll) {
        super(sync, fromAll);
    }

    @Override
    void begin(SyncStep next, WriterInput record, Collector<WriterInput> out) throws IOException {
        if (buckets == null || next.base().reopen()) {
            buckets = new DynamicBucketAssigner(table(next), sync.run(), next.mode(), channel(next), next.channels());
        }

        channels = next.channels();
        record.broadcast(channels, out::collect);
    }

    @Override
    void accept(WriterInput record, Collector<WriterInput> out) {
        requireNonNull(buckets).assign(record);
        record.channel = RowRouter.writerOf(record.partitionHash, record.bucket, channels);
        out.collect(record);
    }

    @Override
    void end(SyncStep done, Collector<WriterInput> out) {
        requireNonNull(buckets).prepareCommit(done.number());
        endOfStep(unmappedFiles).broadcast(channels, out::collect);
    }
}
