package dev.lakeferry.source.internal.format;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;

/** One or more rows. A batch may be handed to another thread, and outlives the {@link FileRows} that made it. */
@Internal
public interface RowBatch {
    int size();

    /** The position of row {@code i} in its file. */
    long position(int i);

    /** Row {@code i}, an insert until the caller sets another kind. */
    RowData row(int i);

    /** Says that the batch will not be asked for rows again. Rows already taken from it stay valid. */
    void recycle();
}
