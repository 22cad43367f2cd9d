package dev.lakeferry.sync.internal.job;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.sink.engine.KeyAssigner;
import dev.lakeferry.sink.engine.RowRouter;
import dev.lakeferry.sink.engine.WriterInput;
import dev.lakeferry.sync.internal.table.SyncContext;
import java.io.IOException;
import org.apache.flink.streaming.api.operators.StreamingRuntimeContext;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/** Runs the {@link KeyAssigner} in sync, and addresses each row to the writer of its bucket. */
@SuppressWarnings("try") // Flink's close() declares Exception.
final class AssignBucketsFunction extends StepFunction {
    private static final long serialVersionUID = 1L;

    private transient @Nullable KeyAssigner buckets;

    private transient int channels;

    AssignBucketsFunction(SyncContext sync, boolean fromAll) {
        super(sync, fromAll);
    }

    @Override
    void begin(SyncStep next, WriterInput record, Collector<WriterInput> out) throws IOException {
        if (buckets == null || next.base().reopen()) {
            closeAssigner();
            String[] folders = ((StreamingRuntimeContext) getRuntimeContext())
                    .getTaskManagerRuntimeInfo()
                    .getTmpDirectories();
            buckets = KeyAssigner.of(table(next), sync.run(), next.mode(), channel(next), next.channels(), folders);
        }

        channels = next.channels();
        record.broadcast(channels, out::collect);
    }

    @Override
    void accept(WriterInput record, Collector<WriterInput> out) throws IOException {
        requireNonNull(buckets).assign(record, row -> {
            row.channel = RowRouter.writerOf(row.partitionHash, row.bucket, channels);
            out.collect(row);
        });
    }

    @Override
    void end(SyncStep done, Collector<WriterInput> out) {
        requireNonNull(buckets).prepareCommit(done.number());
        endOfStep(unmappedFiles).broadcast(channels, out::collect);
    }

    @Override
    public void close() throws Exception {
        closeAssigner();
        super.close();
    }

    private void closeAssigner() {
        if (buckets != null) {
            buckets.close();
            buckets = null;
        }
    }
}
