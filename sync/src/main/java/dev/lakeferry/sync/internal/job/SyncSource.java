package dev.lakeferry.sync.internal.job;

import dev.lakeferry.source.engine.StatelessSource;
import dev.lakeferry.sync.internal.plan.JobTables;
import dev.lakeferry.sync.internal.plan.SyncPlanner;
import dev.lakeferry.sync.internal.step.SyncSplit;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.configuration.ConfigurationUtils;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** The source of the sync job: the engine's enumerator, fed by {@link SyncPlanner}, and {@link SyncSourceReader}s. */
final class SyncSource extends StatelessSource<StepRecord, SyncSplit> {
    private static final long serialVersionUID = 1L;

    private final JobTables job;

    SyncSource(JobTables job) {
        this.job = job;
    }

    @Override
    public Boundedness getBoundedness() {
        return job.once() ? Boundedness.BOUNDED : Boundedness.CONTINUOUS_UNBOUNDED;
    }

    @Override
    public SourceReader<StepRecord, SyncSplit> createReader(SourceReaderContext context) {
        return new SyncSourceReader(
                context, new ReaderTables(ConfigurationUtils.parseTempDirectories(context.getConfiguration())));
    }

    @Override
    protected SyncPlanner createPlanner(SplitEnumeratorContext<SyncSplit> context) {
        return new SyncPlanner(job, context.currentParallelism(), context.metricGroup());
    }

    @Override
    public SimpleVersionedSerializer<SyncSplit> getSplitSerializer() {
        return new SyncSplit.Serializer();
    }
}
