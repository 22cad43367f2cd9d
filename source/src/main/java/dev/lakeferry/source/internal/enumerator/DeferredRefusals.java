package dev.lakeferry.source.internal.enumerator;

import dev.lakeferry.common.Refusal;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Puts off the refusal of an enumerator's state until the enumerator starts. Flink swallows what is thrown while it
 * restores one from a savepoint: the job would run on with no enumerator, no checkpoints and no error.
 */
@Internal
public final class DeferredRefusals {
    private static final Logger LOG = LoggerFactory.getLogger(DeferredRefusals.class);

    private DeferredRefusals() {}

    /** For {@code Source.getEnumeratorCheckpointSerializer}. Bytes that cannot be read give a refused state. */
    public static <S, C> SimpleVersionedSerializer<EnumeratorState<S, C>> serializer(
            EnumeratorStateSerializer<S, C> strict, C anyCursor) {
        return new SimpleVersionedSerializer<>() {
            @Override
            public int getVersion() {
                return strict.getVersion();
            }

            @Override
            public byte[] serialize(EnumeratorState<S, C> state) throws IOException {
                return strict.serialize(state);
            }

            @Override
            public EnumeratorState<S, C> deserialize(int version, byte[] bytes) {
                try {
                    return strict.deserialize(version, bytes);
                } catch (IOException | RuntimeException e) {
                    String damaged = "Cannot restore damaged state. Use another checkpoint or savepoint.";
                    return EnumeratorState.refused(
                            anyCursor, new Refusal(Objects.requireNonNullElse(e.getMessage(), damaged), e));
                }
            }
        };
    }

    /** For {@code Source.restoreEnumerator}. If the state is refused or {@code restore} fails, so does the job. */
    public static <S extends SourceSplit, C> SplitEnumerator<S, EnumeratorState<S, C>> enumerator(
            EnumeratorState<S, C> state, Supplier<SplitEnumerator<S, EnumeratorState<S, C>>> restore) {
        try {
            return state.refusal() == null ? restore.get() : new Failing<>(state.refusal());
        } catch (RuntimeException e) {
            return new Failing<>(e);
        }
    }

    private record Failing<S extends SourceSplit, T>(RuntimeException cause) implements SplitEnumerator<S, T> {
        @Override
        public void start() {
            LOG.warn("Refused the restored state: {}", cause.getMessage());
            throw cause;
        }

        @Override
        public T snapshotState(long checkpointId) {
            throw cause;
        }

        @Override
        public void handleSplitRequest(int subtask, @Nullable String host) {}

        @Override
        public void addSplitsBack(List<S> splits, int subtask) {}

        @Override
        public void addReader(int subtask) {}

        @Override
        public void close() {}
    }
}
