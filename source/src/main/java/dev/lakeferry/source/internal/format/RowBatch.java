package dev.lakeferry.source.internal.format;

import dev.lakeferry.common.ColumnarRows;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/** One or more rows. A batch may be handed to another thread, and outlives the {@link FileRows} that made it. */
@Internal
public interface RowBatch {
    int size();

    /** The position of row {@code i} in its file. */
    long position(int i);

    /** Row {@code i}, an insert until the caller sets another kind. */
    RowData row(int i);

    /** All the rows, unless a column is held in another way. */
    default @Nullable ColumnarRows columns(RowKind kind) {
        return null;
    }

    /** Says that the batch will not be asked for rows again. Rows already taken from it stay valid. */
    void recycle();
}
