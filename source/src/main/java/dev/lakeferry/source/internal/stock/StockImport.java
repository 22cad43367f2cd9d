package dev.lakeferry.source.internal.stock;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.source.internal.enumerator.EnumeratorState;
import dev.lakeferry.source.internal.plan.Partitions;
import dev.lakeferry.source.internal.plan.ScanCursor;
import dev.lakeferry.source.internal.spec.SourceSpec;
import dev.lakeferry.source.model.DeleteRef;
import dev.lakeferry.source.model.FileTask;
import dev.lakeferry.source.model.IcebergSplit;
import dev.lakeferry.source.model.SplitPage;
import dev.lakeferry.source.model.StoredFile;
import dev.lakeferry.source.model.TableLoader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.Table;

/**
 * Turns a stock source's state into ours.
 *
 * <p>Stock splits may lack sequence numbers, but each file lists exactly the deletes that reach it. So every delete is
 * made newer than every data file, and two files share a scope only if they list the same deletes.
 */
@Internal
public final class StockImport {
    private static final long DATA_SEQUENCE = 0;
    private static final long DELETE_SEQUENCE = 1;
    private static final int UNKNOWN_LAYOUT = 0;

    private StockImport() {}

    /** Half-read splits go back to the enumerator, so the readers start with no state, at any parallelism. */
    public static EnumeratorState<IcebergSplit, ScanCursor> of(StockSourceState stock) {
        List<IcebergSplit> splits = new ArrayList<>();
        for (StockSplit split : stock.splits()) {
            splits.add(split("stock-" + splits.size(), split));
        }
        ScanCursor.Stage stage = stock.following() ? ScanCursor.Stage.FOLLOWING : ScanCursor.Stage.ENDING;
        var cursor = new ScanCursor(ScanCursor.UNKNOWN_TABLE, stage, stock.lastSnapshotId(), null, null, 0);
        return new EnumeratorState<>(cursor, splits, List.of(), SplitPage.Gate.NONE, true);
    }

    /** Ties a converted state to the job's table, before any of its splits is read. Other states stay as they are. */
    public static EnumeratorState<IcebergSplit, ScanCursor> adopt(
            EnumeratorState<IcebergSplit, ScanCursor> state, SourceSpec spec) {
        ScanCursor cursor = state.cursor();
        if (!cursor.tableUuid().equals(ScanCursor.UNKNOWN_TABLE)) {
            return state;
        }
        if (cursor.stage() == ScanCursor.Stage.ENDING && !spec.range().bounded()) {
            throw new Refusal(
                    "Cannot follow %s from this savepoint: the stock source made a bounded read, and did not store of which snapshot. Call bounded() to finish that read."
                            .formatted(spec.address()));
        }
        try (TableLoader loader = spec.address().open()) {
            checkSnapshot(cursor, loader.load());
        }
        var adopted = new ScanCursor(spec.tableUuid(), cursor.stage(), cursor.snapshotId(), null, null, 0);
        return new EnumeratorState<>(adopted, state.open(), state.held(), state.gate(), state.anyAssigned());
    }

    /** The last snapshot id is all that ties a stock source's state to a table. */
    public static void checkSnapshot(ScanCursor cursor, Table table) {
        Long snapshotId = cursor.snapshotId();
        if (snapshotId != null && table.snapshot(snapshotId) == null) {
            throw new Refusal(
                    "Cannot go on from the stock source's snapshot %s: %s has no such snapshot, so it has expired or the savepoint is of another table. Give that table, or load it anew."
                            .formatted(snapshotId, table.name()));
        }
    }

    private static IcebergSplit split(String id, StockSplit split) {
        Map<Set<String>, String> scopes = new HashMap<>();
        List<FileTask> tasks = new ArrayList<>();
        for (StockSplit.Slice slice : split.slices()) {
            Set<String> equalityDeletes = slice.deletes().stream()
                    .filter(delete -> delete.content() == FileContent.EQUALITY_DELETES)
                    .map(DeleteFile::location)
                    .collect(Collectors.toSet());
            String scope = scopes.computeIfAbsent(equalityDeletes, files -> "stock-" + scopes.size());
            FileTask whole = FileTask.whole(
                    FileTask.Side.LOADED,
                    StoredFile.of(slice.file(), DATA_SEQUENCE),
                    Partitions.constants(slice.file(), slice.spec()),
                    slice.deletes().stream()
                            .map(delete -> DeleteRef.of(delete, StoredFile.of(delete, DELETE_SEQUENCE), scope))
                            .toList(),
                    null);
            tasks.add(whole.slice(slice.start(), slice.length()));
        }
        var resume = new IcebergSplit.Resume(0, 0, split.emittedRows());
        return new IcebergSplit(id, tasks, false, IcebergSplit.NO_TIME, UNKNOWN_LAYOUT, resume);
    }
}
