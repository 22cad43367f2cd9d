package dev.lakeferry.sync.internal.job;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.sink.engine.BucketWriters;
import dev.lakeferry.sink.engine.Commits;
import dev.lakeferry.sink.engine.RowRouter;
import dev.lakeferry.sink.engine.WriterInput;
import dev.lakeferry.sync.internal.table.SyncContext;
import java.io.Serializable;
import java.util.List;
import org.apache.flink.api.common.accumulators.LongCounter;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.streaming.api.operators.StreamingRuntimeContext;
import org.apache.flink.util.Collector;
import org.apache.flink.util.IOUtils;
import org.apache.paimon.table.sink.CommitMessage;
import org.jspecify.annotations.Nullable;

/** Runs the {@link BucketWriters} in sync, and sends their files to {@link CommitFunction} at the end of each step. */
@SuppressWarnings("try") // Flink's close() declares Exception.
final class WriteFunction extends StepFunction {
    private static final long serialVersionUID = 1L;

    /** The signal that tells the committer how many rows of a load had the key of another. */
    record Duplicates(long rows) implements Serializable {}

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
    void begin(SyncStep next, WriterInput record, Collector<WriterInput> out) throws Exception {
        if (writers == null || next.base().reopen()) {
            IOUtils.closeAll(writers);
            writers = null;
            String[] folders = ((StreamingRuntimeContext) getRuntimeContext())
                    .getTaskManagerRuntimeInfo()
                    .getTmpDirectories();
            int channel = channel(next);
            writers = new BucketWriters(table(next), sync.run(), next.mode(), folders);
            if (!next.overwrite()) {
                writers.resumeCompaction(RowRouter.ownedBy(channel, next.channels()));
            }
        }
        rowsInStep = 0;
        out.collect(record);
    }

    @Override
    void accept(WriterInput record, Collector<WriterInput> out) throws Exception {
        if (record.signal == null) {
            requireNonNull(writers).write(record.row, record.bucket);
            rows.add(1L);
            // A load has no deletes but those of a duplicate key that moves to another partition.
            rowsInStep += record.row.getRowKind().isAdd() ? 1 : 0;
        } else {
            filesCopied++;
            Commits.dataFiles(List.of((CommitMessage) record.signal)).forEach(file -> rows.add(file.rowCount()));
            out.collect(record);
        }
    }

    @Override
    void end(SyncStep done, Collector<WriterInput> out) throws Exception {
        BucketWriters open = requireNonNull(writers);
        boolean last = sync.request().once() || done.overwrite();
        List<CommitMessage> messages = last ? open.prepareLastCommit(done.number()) : open.prepareCommit(done.number());
        for (CommitMessage message : messages) {
            out.collect(new WriterInput(message));
        }
        if (done.span().load() && !sync.key().isEmpty()) {
            out.collect(new WriterInput(new Duplicates(rowsInStep - DistinctKeys.in(table(done), messages))));
        }
        out.collect(endOfStep(unmappedFiles));
    }

    @Override
    public void close() throws Exception {
        IOUtils.closeAll(writers, super::close);
    }
}
