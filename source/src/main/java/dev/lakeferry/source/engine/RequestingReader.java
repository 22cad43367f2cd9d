package dev.lakeferry.source.engine;

import dev.lakeferry.source.internal.enumerator.ReaderActiveEvent;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.connector.base.source.reader.RecordEmitter;
import org.apache.flink.connector.base.source.reader.SingleThreadMultiplexSourceReaderBase;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.util.function.FunctionWithException;
import org.jspecify.annotations.Nullable;

/**
 * The base of the Flink readers of {@code IcebergSource} and of sync. It asks for a split only when it holds none, so a
 * request tells the enumerator that all earlier rows have left this reader.
 */
@Internal
@SuppressWarnings("try") // SourceReader declares close() so.
public abstract class RequestingReader<E, T, S extends SourceSplit, P>
        extends SingleThreadMultiplexSourceReaderBase<E, T, S, P> {
    private final ReadScope scope;
    private @Nullable ReaderActiveEvent toSend;

    protected RequestingReader(
            SourceReaderContext context,
            ReadScope scope,
            FunctionWithException<S, SplitBatches<? extends E>, IOException> opener,
            RecordEmitter<E, T, P> emitter) {
        super(() -> new SerialSplitReader<>(scope, opener), emitter, context.getConfiguration(), context);
        this.scope = scope;
    }

    @Override
    public void start() {
        requestIfIdle();
    }

    @Override
    protected void onSplitFinished(Map<String, P> finished) {
        requestIfIdle();
    }

    @Override
    public List<S> snapshotState(long checkpointId) {
        toSend = new ReaderActiveEvent(checkpointId);
        // Wakes a reader that holds no split. One that the checkpoint stops is never polled again.
        splitFetcherManager.getQueue().notifyAvailable();
        return super.snapshotState(checkpointId);
    }

    @Override
    public InputStatus pollNext(ReaderOutput<T> output) throws Exception {
        if (toSend != null) {
            context.sendSourceEventToCoordinator(toSend);
            toSend = null;
        }
        return super.pollNext(output);
    }

    private void requestIfIdle() {
        if (getNumberOfCurrentlyAssignedSplits() == 0) {
            context.sendSplitRequest();
        }
    }

    @Override
    public void close() throws Exception {
        scope.cancel();
        try (scope) {
            super.close();
        }
    }
}
