package dev.lakeferry.sync.internal.job;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.sink.internal.write.BucketRouter;
import dev.lakeferry.sink.internal.write.BucketWriters;
import dev.lakeferry.sync.internal.table.SyncContext;
import java.util.List;
import org.apache.flink.api.common.accumulators.LongCounter;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.streaming.api.operators.StreamingRuntimeContext;
import org.apache.flink.util.Collector;
import org.apache.paimon.table.sink.CommitMessage;
import org.jspecify.annotations.Nullable;

/** Writes one channel's buckets with the sink's writers, and hands over their files at the end of each step. */
@SuppressWarnings("try") // Flink's close() declares Exception.
final class WriteFunction extends StepFunction {
    private static final long serialVersionUID = 1L;

    private final LongCounter rows = new LongCounter();
    private transient @Nullable BucketWriters writers;
    private transient long rowsInStep;
    private transient long filesCopied;

    WriteFunction(SyncContext sync, boolean fromAll) {
        super(sync, fromAll);
    }

    @Override
    public void open(OpenContext context) {
        getRuntimeContext().addAccumulator(SyncTopology.ROWS, rows);
        getRuntimeContext().getMetricGroup().gauge("rowsWritten", (Gauge<Long>) rows::getLocalValue);
        getRuntimeContext().getMetricGroup().gauge("filesCopied", (Gauge<Long>) () -> filesCopied);
    }

    @Override
    void begin(SyncStep next, SyncRecord record, Collector<SyncRecord> out) throws Exception {
        if (writers == null || next.base().reopen()) {
            closeWriters();
            String[] folders = ((StreamingRuntimeContext) getRuntimeContext())
                    .getTaskManagerRuntimeInfo()
                    .getTmpDirectories();
            int channel = channel(next);
            writers = new BucketWriters(table(next), sync.run(), next.mode(), folders);
            if (!next.overwrite()) {
                writers.resumeCompaction((partition, bucket) ->
                        BucketRouter.channel(partition.hashCode(), bucket, next.channels()) == channel);
            }
        }
        rowsInStep = 0;
        out.collect(record);
    }

    @Override
    void accept(SyncRecord record, Collector<SyncRecord> out) throws Exception {
        if (record.kind == SyncRecord.Kind.ROW) {
            requireNonNull(writers).write(record.row, record.bucket);
            rows.add(1L);
            rowsInStep++;
        } else {
            filesCopied++;
            record.files().newFilesIncrement().newFiles().forEach(file -> rows.add(file.rowCount()));
            out.collect(record);
        }
    }

    @Override
    void end(SyncStep done, Collector<SyncRecord> out) throws Exception {
        BucketWriters open = requireNonNull(writers);
        boolean last = sync.request().once() || done.overwrite();
        List<CommitMessage> messages = last ? open.prepareLastCommit(done.number()) : open.prepareCommit(done.number());
        for (CommitMessage message : messages) {
            out.collect(SyncRecord.of(message));
        }
        if (done.span().load() && !sync.key().isEmpty()) {
            out.collect(SyncRecord.ofDuplicates(rowsInStep - DistinctKeys.in(table(done), messages)));
        }
        out.collect(new SyncRecord(SyncRecord.Kind.END));
    }

    private void closeWriters() throws Exception {
        if (writers != null) {
            writers.close();
            writers = null;
        }
    }

    @Override
    public void close() throws Exception {
        try {
            closeWriters();
        } finally {
            super.close();
        }
    }
}
