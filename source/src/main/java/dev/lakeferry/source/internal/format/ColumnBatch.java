package dev.lakeferry.source.internal.format;

import dev.lakeferry.common.ColumnarRows;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/** A batch that is held column by column. Its arrays are its own, so nothing has to come back for reuse. */
final class ColumnBatch implements RowBatch {
    private final SelectedRows selection;
    private ColumnValues[] columns;

    ColumnBatch(ColumnValues[] columns, SelectedRows selection) {
        this.columns = columns;
        this.selection = selection;
    }

    @Override
    public int size() {
        return selection.size();
    }

    @Override
    public long position(int i) {
        return selection.position(i);
    }

    @Override
    public RowData row(int i) {
        return new ColumnRow(columns, i);
    }

    @Override
    public @Nullable ColumnarRows columns(RowKind kind) {
        List<ColumnarRows.Column> all = new ArrayList<>(columns.length);
        for (ColumnValues values : columns) {
            ColumnarRows.Column column = values.column();
            if (column == null) {
                return null;
            }
            all.add(column);
        }
        return new ColumnarRows(kind, size(), all);
    }

    @Override
    public void recycle() {
        columns = new ColumnValues[0];
    }
}
