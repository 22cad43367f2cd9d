package dev.lakeferry.app.sync;

import dev.lakeferry.app.mirror.Mirror;
import dev.lakeferry.common.internal.Refusal;
import dev.lakeferry.source.internal.enumerator.EnumeratorState;
import dev.lakeferry.source.internal.enumerator.Pace;
import dev.lakeferry.source.internal.enumerator.Restores;
import dev.lakeferry.source.internal.enumerator.WaveEnumerator;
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

/** The Iceberg source's enumerator and readers, planned leg by leg and with nothing to checkpoint. */
final class MirrorSource implements Source<Parcel, MirrorSplit, Boolean> {
    private static final long serialVersionUID = 1L;
    // How soon the planner notices that a leg has landed.
    private static final Duration TICK = Duration.ofMillis(50);

    private final Mirror mirror;
    private final boolean shuffled;
    private final Duration patience;

    MirrorSource(Mirror mirror, boolean shuffled, Duration patience) {
        this.patience = patience;
        this.mirror = mirror;
        this.shuffled = shuffled;
    }

    @Override
    public Boundedness getBoundedness() {
        return mirror.request().once() ? Boundedness.BOUNDED : Boundedness.CONTINUOUS_UNBOUNDED;
    }

    @Override
    public SourceReader<Parcel, MirrorSplit> createReader(SourceReaderContext context) {
        return new MirrorReader(context, mirror, shuffled);
    }

    @Override
    public SplitEnumerator<MirrorSplit, Boolean> createEnumerator(SplitEnumeratorContext<MirrorSplit> context) {
        return new Enumerator(new WaveEnumerator<>(
                context,
                new MirrorPlanner(mirror, context.currentParallelism()),
                new Pace(TICK, 0, patience),
                EnumeratorState.fresh(UUID.randomUUID())));
    }

    @Override
    public SplitEnumerator<MirrorSplit, Boolean> restoreEnumerator(
            SplitEnumeratorContext<MirrorSplit> context, Boolean readable) {
        return readable
                ? createEnumerator(context)
                : Restores.failing(
                        new Refusal(
                                "Cannot restore this savepoint: a later release wrote it. Use that release, or start without it: sync needs no state."));
    }

    @Override
    public SimpleVersionedSerializer<MirrorSplit> getSplitSerializer() {
        return new MirrorSplit.Serializer();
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

    private record Enumerator(WaveEnumerator<MirrorSplit, UUID> waves)
            implements SplitEnumerator<MirrorSplit, Boolean> {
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
        public void addSplitsBack(List<MirrorSplit> splits, int subtask) {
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
