package dev.lakeferry.source.engine;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.source.internal.enumerator.DeferredRefusals;
import dev.lakeferry.source.internal.enumerator.EnumeratorSettings;
import dev.lakeferry.source.internal.enumerator.EnumeratorState;
import dev.lakeferry.source.internal.enumerator.WaveEnumerator;
import dev.lakeferry.source.model.SplitPlanner;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/**
 * A source that runs the enumerator of {@code IcebergSource} but checkpoints nothing. Sync extends it, since it finds its
 * position in the target. The planner's cursor only names the attempt: it changes whenever the tasks have restarted.
 */
@Internal
public abstract class StatelessSource<T, S extends SourceSplit> implements Source<T, S, EnumeratorState<S, UUID>> {
    private static final long serialVersionUID = 1L;
    // The planner waits for its splits itself, and never has the enumerator wait for a tick or a checkpoint.
    private static final Duration NEVER = Duration.ofDays(1);

    protected StatelessSource() {}

    protected abstract SplitPlanner<S, UUID> createPlanner(SplitEnumeratorContext<S> context);

    @Override
    public final SplitEnumerator<S, EnumeratorState<S, UUID>> createEnumerator(SplitEnumeratorContext<S> context) {
        var settings = new EnumeratorSettings(NEVER, 0, NEVER);
        return new WaveEnumerator<>(
                context, createPlanner(context), settings, EnumeratorState.fresh(UUID.randomUUID()), null) {
            /** Flink calls this for each restarted reader. All tasks feed one committer, so they restart together. */
            @Override
            public void addSplitsBack(List<S> splits, int subtask) {
                rewind(UUID.randomUUID());
            }
        };
    }

    @Override
    public final SplitEnumerator<S, EnumeratorState<S, UUID>> restoreEnumerator(
            SplitEnumeratorContext<S> context, EnumeratorState<S, UUID> state) {
        return DeferredRefusals.enumerator(state, () -> createEnumerator(context));
    }

    @Override
    public final SimpleVersionedSerializer<EnumeratorState<S, UUID>> getEnumeratorCheckpointSerializer() {
        return new SimpleVersionedSerializer<>() {
            @Override
            public int getVersion() {
                return 1;
            }

            @Override
            public byte[] serialize(EnumeratorState<S, UUID> state) {
                return new byte[0];
            }

            @Override
            public EnumeratorState<S, UUID> deserialize(int version, byte[] bytes) {
                return version == getVersion()
                        ? EnumeratorState.fresh(UUID.randomUUID())
                        : EnumeratorState.refused(
                                UUID.randomUUID(),
                                new Refusal(
                                        "Cannot restore this savepoint: a later release wrote it. Use that release, or start without it: sync needs no state."));
            }
        };
    }
}
