package dev.lakeferry.sync.internal.job;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.source.internal.enumerator.DeferredRefusals;
import dev.lakeferry.source.internal.enumerator.EnumeratorSettings;
import dev.lakeferry.source.internal.enumerator.EnumeratorState;
import dev.lakeferry.source.internal.enumerator.WaveEnumerator;
import dev.lakeferry.sync.internal.table.SyncContext;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.jspecify.annotations.Nullable;

/** The Iceberg source's enumerator and readers, planned step by step and with nothing to checkpoint. */
final class SyncSource implements Source<SyncRecord, SyncSplit, Boolean> {
    private static final long serialVersionUID = 1L;
    // How soon the planner notices that a step has landed.
    private static final Duration TICK = Duration.ofMillis(50);

    private final SyncContext sync;
    private final boolean shuffled;
    private final Duration patience;

    SyncSource(SyncContext sync, boolean shuffled, Duration patience) {
        this.patience = patience;
        this.sync = sync;
        this.shuffled = shuffled;
    }

    @Override
    public Boundedness getBoundedness() {
        return sync.request().once() ? Boundedness.BOUNDED : Boundedness.CONTINUOUS_UNBOUNDED;
    }

    @Override
    public SourceReader<SyncRecord, SyncSplit> createReader(SourceReaderContext context) {
        return new SyncSourceReader(context, sync, shuffled);
    }

    @Override
    public SplitEnumerator<SyncSplit, Boolean> createEnumerator(SplitEnumeratorContext<SyncSplit> context) {
        return new Enumerator(new WaveEnumerator<>(
                context,
                new SyncPlanner(sync, context.currentParallelism(), context.metricGroup()),
                new EnumeratorSettings(TICK, 0, patience),
                EnumeratorState.fresh(UUID.randomUUID())));
    }

    @Override
    public SplitEnumerator<SyncSplit, Boolean> restoreEnumerator(
            SplitEnumeratorContext<SyncSplit> context, Boolean readable) {
        return readable
                ? createEnumerator(context)
                : DeferredRefusals.failing(
                        new Refusal(
                                "Cannot restore this savepoint: a later release wrote it. Use that release, or start without it: sync needs no state."));
    }

    @Override
    public SimpleVersionedSerializer<SyncSplit> getSplitSerializer() {
        return new SyncSplit.Serializer();
    }

    @Override
    public SimpleVersionedSerializer<Boolean> getEnumeratorCheckpointSerializer() {
        return new SimpleVersionedSerializer<>() {
            @Override
            public int getVersion() {
                return 1;
            }

            @Override
            public byte[] serialize(Boolean nothing) {
                return new byte[0];
            }

            @Override
            public Boolean deserialize(int version, byte[] bytes) {
                return version == getVersion();
            }
        };
    }

    private record Enumerator(WaveEnumerator<SyncSplit, UUID> waves) implements SplitEnumerator<SyncSplit, Boolean> {
        @Override
        public void start() {
            waves.start();
        }

        @Override
        public void handleSplitRequest(int subtask, @Nullable String host) {
            waves.handleSplitRequest(subtask, host);
        }

        @Override
        public void handleSourceEvent(int subtask, SourceEvent event) {
            waves.handleSourceEvent(subtask, event);
        }

        @Override
        public void notifyCheckpointAborted(long checkpointId) {
            waves.notifyCheckpointAborted(checkpointId);
        }

        /** Flink calls this for each restarted reader. All tasks feed one committer, so they all restart together. */
        @Override
        public void addSplitsBack(List<SyncSplit> splits, int subtask) {
            waves.rewind(UUID.randomUUID());
        }

        @Override
        public void addReader(int subtask) {
            waves.addReader(subtask);
        }

        @Override
        public Boolean snapshotState(long checkpointId) {
            var unused = waves.snapshotState(checkpointId);
            return true;
        }

        @Override
        public void notifyCheckpointComplete(long checkpointId) {
            waves.notifyCheckpointComplete(checkpointId);
        }

        @Override
        public void close() throws IOException {
            waves.close();
        }
    }
}
