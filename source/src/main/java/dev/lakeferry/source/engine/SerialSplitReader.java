package dev.lakeferry.source.engine;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.connector.base.source.reader.RecordsBySplits;
import org.apache.flink.connector.base.source.reader.RecordsWithSplitIds;
import org.apache.flink.connector.base.source.reader.splitreader.SplitReader;
import org.apache.flink.connector.base.source.reader.splitreader.SplitsChange;
import org.apache.flink.util.function.FunctionWithException;
import org.jspecify.annotations.Nullable;

/** Reads the splits of a {@link RequestingReader} one after another, on Flink's fetcher thread. */
final class SerialSplitReader<E, S extends SourceSplit> implements SplitReader<E, S> {
    private final ReadScope scope;
    private final FunctionWithException<S, SplitBatches<? extends E>, IOException> opener;
    private final Deque<S> splits = new ArrayDeque<>();
    private @Nullable SplitBatches<? extends E> current;

    SerialSplitReader(ReadScope scope, FunctionWithException<S, SplitBatches<? extends E>, IOException> opener) {
        this.scope = scope;
        this.opener = opener;
    }

    @Override
    public RecordsWithSplitIds<E> fetch() throws IOException {
        return scope.hidingSecrets(this::nextRecords);
    }

    private RecordsWithSplitIds<E> nextRecords() throws IOException {
        S split = splits.peek();
        if (split == null || scope.cancelled()) {
            return new RecordsBySplits<>(Map.of(), Set.of());
        }
        try {
            if (current == null) {
                current = opener.apply(split);
            }
            SplitBatches.Batch<? extends E> batch = current.next();
            if (batch != null) {
                return new Fetched<>(split.splitId(), batch);
            }
        } catch (CancellationException e) {
            if (!scope.cancelled()) {
                throw e;
            }
            return new RecordsBySplits<>(Map.of(), Set.of());
        }
        close();
        splits.remove();
        return new RecordsBySplits<>(Map.of(), Set.of(split.splitId()));
    }

    @Override
    public void handleSplitsChanges(SplitsChange<S> change) {
        splits.addAll(change.splits());
    }

    /** One split is read at a time, so watermark alignment works by holding back the whole reader. */
    @Override
    public void pauseOrResumeSplits(Collection<S> pause, Collection<S> resume) {}

    /** A fetch returns after one batch, or when the context is cancelled. */
    @Override
    public void wakeUp() {}

    @Override
    public void close() throws IOException {
        if (current != null) {
            current.close();
            current = null;
        }
    }

    private static final class Fetched<E> implements RecordsWithSplitIds<E> {
        private final SplitBatches.Batch<? extends E> batch;
        private @Nullable String splitId;

        Fetched(String splitId, SplitBatches.Batch<? extends E> batch) {
            this.splitId = splitId;
            this.batch = batch;
        }

        @Override
        public @Nullable String nextSplit() {
            String id = splitId;
            splitId = null;
            return id;
        }

        @Override
        public @Nullable E nextRecordFromSplit() {
            return batch.next();
        }

        @Override
        public Set<String> finishedSplits() {
            return Set.of();
        }

        @Override
        public void recycle() {
            batch.recycle();
        }
    }
}
