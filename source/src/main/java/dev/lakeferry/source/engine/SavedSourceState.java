package dev.lakeferry.source.engine;

import dev.lakeferry.source.internal.enumerator.EnumeratorState;
import dev.lakeferry.source.internal.enumerator.EnumeratorStateSerializer;
import dev.lakeferry.source.internal.plan.ScanCursor;
import dev.lakeferry.source.internal.plan.ScanCursorSerializer;
import dev.lakeferry.source.internal.stock.StockImport;
import dev.lakeferry.source.internal.stock.StockSourceState;
import dev.lakeferry.source.internal.stock.StockSplit;
import dev.lakeferry.source.model.IcebergSplit;
import dev.lakeferry.source.model.SplitSerializer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/** The state of an Iceberg source in a savepoint, ours or a stock one, as the savepoint tools read and convert it. */
@Internal
public final class SavedSourceState {
    /** The name of the operator state in which the legacy stock source keeps its last snapshot. */
    public static final String MONITOR_STATE = StockSourceState.MONITOR_STATE;
    /** The name of the operator state in which its readers keep their splits. */
    public static final String QUEUE_STATE = StockSourceState.QUEUE_STATE;

    private static final EnumeratorStateSerializer<IcebergSplit, ScanCursor> SERIALIZER =
            new EnumeratorStateSerializer<>(new SplitSerializer(), new ScanCursorSerializer());

    private final EnumeratorState<IcebergSplit, ScanCursor> state;
    private final boolean filtered;

    /** Bytes, and the version of the serializer that wrote them. */
    public interface Stored {
        int version();

        byte[] bytes();
    }

    private SavedSourceState(EnumeratorState<IcebergSplit, ScanCursor> state, boolean filtered) {
        this.state = state;
        this.filtered = filtered;
    }

    public static boolean isOurs(Stored enumerator) {
        return EnumeratorStateSerializer.isOurs(enumerator.bytes());
    }

    public static boolean isStock(Stored enumerator) {
        return StockSourceState.isEnumeratorState(enumerator.version(), enumerator.bytes());
    }

    public static boolean isQueuedSplit(byte[] bytes) {
        return StockSourceState.isQueuedSplit(bytes);
    }

    public static SavedSourceState ofOurs(Stored enumerator, List<? extends Stored> readerSplits) throws IOException {
        var state = SERIALIZER.deserialize(enumerator.version(), enumerator.bytes());
        List<IcebergSplit> open = new ArrayList<>();
        for (Stored split : readerSplits) {
            open.add(new SplitSerializer().deserialize(split.version(), split.bytes()));
        }
        open.addAll(state.open());
        for (IcebergSplit split : open) {
            if (split.resume().task() < 0
                    || split.resume().task() > split.tasks().size()) {
                throw new IOException("A split stands at a file that it does not have.");
            }
        }
        return new SavedSourceState(
                new EnumeratorState<>(state.cursor(), open, state.held(), state.gate(), state.anyAssigned()), false);
    }

    public static SavedSourceState ofStock(Stored enumerator, List<? extends Stored> readerSplits) throws IOException {
        List<StockSplit> splits = new ArrayList<>();
        for (Stored split : readerSplits) {
            splits.add(StockSourceState.split(split.version(), split.bytes()));
        }
        return imported(StockSourceState.ofEnumerator(enumerator.bytes(), splits));
    }

    public static SavedSourceState ofLegacy(List<byte[]> monitor, List<byte[]> queue) throws IOException {
        return imported(StockSourceState.ofLegacy(monitor, queue));
    }

    private static SavedSourceState imported(StockSourceState stock) {
        return new SavedSourceState(
                StockImport.of(stock), stock.splits().stream().anyMatch(StockSplit::filtered));
    }

    /** The state as the enumerator of {@code IcebergSource} stores it. {@code stored} takes the version and the bytes. */
    public <T> T serialize(BiFunction<Integer, byte[], T> stored) throws IOException {
        return stored.apply(SERIALIZER.getVersion(), SERIALIZER.serialize(state));
    }

    /** Empty for a stock source, which stores none. */
    public Optional<String> tableUuid() {
        return Optional.of(state.cursor().tableUuid()).filter(uuid -> !uuid.equals(ScanCursor.UNKNOWN_TABLE));
    }

    /** The last snapshot whose changes are all planned; null before the first. */
    public @Nullable Long snapshotId() {
        return state.cursor().snapshotId();
    }

    /** Where the step leads that is planned in part, in words. */
    public Optional<String> unfinishedStep() {
        return Optional.ofNullable(state.cursor().step()).map(step -> "snapshot " + step.to());
    }

    /** Whether the source had started, and was to go on for ever. For a stock source, false means a bounded read. */
    public boolean following() {
        return state.cursor().stage() == ScanCursor.Stage.FOLLOWING;
    }

    /** Whether a stock source is known to have had a row filter. */
    public boolean filtered() {
        return filtered;
    }

    /** The splits that are planned and not read to their end, those of the readers first. */
    public List<IcebergSplit> splits() {
        return Stream.concat(state.open().stream(), state.held().stream()).toList();
    }

    /** Refuses a table that lacks the last snapshot, which is all that ties a stock source's state to a table. */
    public void checkSnapshot(Table table) {
        StockImport.checkSnapshot(state.cursor(), table);
    }
}
