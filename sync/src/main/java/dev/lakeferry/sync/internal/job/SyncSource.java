package dev.lakeferry.sync.internal.job;

import dev.lakeferry.sink.engine.WriterInput;
import dev.lakeferry.source.engine.IcebergSplitReader;
import dev.lakeferry.source.engine.StatelessSource;
import dev.lakeferry.sync.internal.table.SyncContext;
import java.time.Duration;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** The source of the sync job: the engine's enumerator, fed by {@link SyncPlanner}, and {@link SyncSourceReader}s. */
final class SyncSource extends StatelessSource<WriterInput, SyncSplit> {
    private static final long serialVersionUID = 1L;

    private final SyncContext sync;
    private final boolean shuffled;

    SyncSource(SyncContext sync, boolean shuffled, Duration checkpointWait) {
        super(checkpointWait);
        this.sync = sync;
        this.shuffled = shuffled;
    }

    @Override
    public Boundedness getBoundedness() {
        return sync.request().once() ? Boundedness.BOUNDED : Boundedness.CONTINUOUS_UNBOUNDED;
    }

    @Override
    public SourceReader<WriterInput, SyncSplit> createReader(SourceReaderContext context) {
        return new SyncSourceReader(
                context,
                sync,
                shuffled,
                new IcebergSplitReader(sync.request().source()),
                new FileCopier(sync.request().target()));
    }

    @Override
    protected SyncPlanner createPlanner(SplitEnumeratorContext<SyncSplit> context) {
        return new SyncPlanner(sync, context.currentParallelism(), context.metricGroup());
    }

    @Override
    public SimpleVersionedSerializer<SyncSplit> getSplitSerializer() {
        return new SyncSplit.Serializer();
    }
}
