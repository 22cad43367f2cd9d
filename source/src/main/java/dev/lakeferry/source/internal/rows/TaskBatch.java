package dev.lakeferry.source.internal.rows;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.common.ColumnarRows;
import dev.lakeferry.source.internal.format.RowBatch;
import dev.lakeferry.source.model.FileTask;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/**
 * A batch of rows of one file task, which the emitter walks row by row. {@link SplitRows} makes it on the fetcher's
 * thread.
 */
@Internal
public final class TaskBatch {
    private final int taskIndex;
    private final FileTask task;
    private final RowBatch batch;
    private final RowKindMapper kinds;
    private int next;
    private @Nullable RowData row;

    TaskBatch(int taskIndex, FileTask task, RowBatch batch, int first, RowKindMapper kinds) {
        this.taskIndex = taskIndex;
        this.task = task;
        this.batch = batch;
        this.next = first;
        this.kinds = kinds;
    }

    /** Moves to the next row; false at the end. */
    public boolean advance() {
        while (next < batch.size()) {
            row = kinds.map(batch.row(next++), task);
            if (row != null) {
                return true;
            }
        }
        return false;
    }

    /** All the rows at once, in place of {@link #advance}; null if they must be taken one by one. */
    public @Nullable ColumnarRows columns() {
        return next == 0 ? kinds.map(batch, task) : null;
    }

    /** The current row, with its kind. It is valid until {@link #advance}. */
    public RowData row() {
        return requireNonNull(row);
    }

    public int taskIndex() {
        return taskIndex;
    }

    /** The current row's position in its file. */
    public long position() {
        return batch.position(next - 1);
    }

    public void recycle() {
        batch.recycle();
    }
}
