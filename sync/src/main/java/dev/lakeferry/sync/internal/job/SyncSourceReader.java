package dev.lakeferry.sync.internal.job;

import dev.lakeferry.sink.engine.WriterInput;
import dev.lakeferry.source.engine.IcebergSplitReader;
import dev.lakeferry.source.engine.RequestingReader;
import dev.lakeferry.source.engine.SplitBatches;
import dev.lakeferry.source.model.FileTask;
import dev.lakeferry.sync.internal.table.SyncContext;
import java.io.IOException;
import java.util.List;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.core.io.InputStatus;
import org.apache.paimon.table.sink.CommitMessage;
import org.jspecify.annotations.Nullable;

/** Reads or copies a step's files. Its elements are batches of rows, or records that are ready to send. */
@SuppressWarnings("try") // SourceReader declares close() so.
final class SyncSourceReader extends RequestingReader<Object, WriterInput, SyncSplit, SyncSplit> {
    private final SyncContext sync;
    private final FileCopier copier;
    private @Nullable SyncStep step;

    SyncSourceReader(
            SourceReaderContext context,
            SyncContext sync,
            boolean shuffled,
            IcebergSplitReader reads,
            FileCopier copier) {
        super(context, reads, split -> open(split, reads, copier), new SyncRowEmitter(shuffled));
        this.sync = sync;
        this.copier = copier;
    }

    private static SplitBatches<?> open(SyncSplit split, IcebergSplitReader reads, FileCopier copier)
            throws IOException {
        if (split.work() == SyncSplit.Work.END) {
            return SplitBatches.single(StepFunction.endOfStep(reads.sawUnmappedFile()));
        }
        if (split.work() == SyncSplit.Work.COPY) {
            FileTask task = split.files().tasks().get(0);
            CommitMessage copy = copier.copy(
                    split.step(),
                    task,
                    reads.parquetFile(split.files(), split.step().read()));
            if (copy != null) {
                return SplitBatches.single(new WriterInput(copy));
            }
        }
        return reads.rows(split.files(), split.step().read());
    }

    @Override
    public InputStatus pollNext(ReaderOutput<WriterInput> output) {
        try {
            return super.pollNext(output);
        } catch (Exception e) {
            throw FailureClassifier.report(sync, step, e);
        }
    }

    @Override
    public List<SyncSplit> snapshotState(long checkpointId) {
        super.snapshotState(checkpointId);
        return List.of();
    }

    @Override
    protected SyncSplit initializedState(SyncSplit split) {
        step = split.step();
        return split;
    }

    @Override
    protected SyncSplit toSplitType(String splitId, SyncSplit split) {
        return split;
    }

    @Override
    public void close() throws Exception {
        try (copier) {
            super.close();
        }
    }
}
