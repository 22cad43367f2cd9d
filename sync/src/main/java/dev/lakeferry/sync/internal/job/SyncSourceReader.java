package dev.lakeferry.sync.internal.job;

import dev.lakeferry.source.engine.RequestingReader;
import dev.lakeferry.sync.internal.step.SyncSplit;
import java.util.List;
import org.apache.flink.api.connector.source.SourceReaderContext;

/** Emits the records of each {@link SplitRun}. It keeps no state: after a failure the steps are planned again. */
@SuppressWarnings("try") // SourceReader declares close() so.
final class SyncSourceReader extends RequestingReader<StepRecord, StepRecord, SyncSplit, SyncSplit> {

    SyncSourceReader(SourceReaderContext context, ReaderTables tables) {
        super(context, tables, tables::open, (record, output, split) -> output.collect(record));
    }

    @Override
    public List<SyncSplit> snapshotState(long checkpointId) {
        super.snapshotState(checkpointId);
        return List.of();
    }

    @Override
    protected SyncSplit initializedState(SyncSplit split) {
        return split;
    }

    @Override
    protected SyncSplit toSplitType(String splitId, SyncSplit split) {
        return split;
    }
}
