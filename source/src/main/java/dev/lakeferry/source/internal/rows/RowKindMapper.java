package dev.lakeferry.source.internal.rows;

import dev.lakeferry.common.ColumnarRows;
import dev.lakeferry.common.Refusal;
import dev.lakeferry.source.internal.format.RowBatch;
import dev.lakeferry.source.model.ChangeMode;
import dev.lakeferry.source.model.FileTask;
import dev.lakeferry.source.model.FileTask.Side;
import dev.lakeferry.source.model.ReadSpec;
import java.util.stream.IntStream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * Gives each row of a {@link TaskBatch} its row kind, and makes a delete by key of a removed one. Used on the emitting
 * thread.
 */
final class RowKindMapper {
    private final ReadSpec read;
    private final String tableName;
    private final int[] keyIndexes;
    private final RowData.FieldGetter[] keyGetters;
    private final GenericRowData keyOnly;

    RowKindMapper(ReadSpec read, String tableName) {
        this.read = read;
        this.tableName = tableName;
        this.keyIndexes = read.keyIndexes();
        RowType type = read.rowType();
        this.keyGetters = IntStream.range(0, keyIndexes.length)
                .mapToObj(i ->
                        RowData.createFieldGetter(type.getTypeAt(keyIndexes[i]).copy(true), i))
                .toArray(RowData.FieldGetter[]::new);
        this.keyOnly = new GenericRowData(type.getFieldCount());
    }

    boolean keysOnly(Side side) {
        return side.removes() && read.mode() == ChangeMode.UPSERTS;
    }

    /** Null for the removal of a null key: no such row was ever emitted. */
    @Nullable
    RowData map(RowData row, FileTask task) {
        Side side = task.side();
        if (keysOnly(side)) {
            for (int i = 0; i < keyIndexes.length; i++) {
                Object value = keyGetters[i].getFieldOrNull(row);
                if (value == null) {
                    return null;
                }
                keyOnly.setField(keyIndexes[i], value);
            }
            keyOnly.setRowKind(RowKind.DELETE);
            return keyOnly;
        }
        for (int index : keyIndexes) {
            if (row.isNullAt(index)) {
                throw new Refusal(
                        "Cannot read %s by key: a row in %s has no value in key column '%s'. Mend or delete that row, choose another key, or read without one (sync --no-key)."
                                .formatted(
                                        tableName,
                                        task.file().path(),
                                        read.output().columns().get(index).name()));
            }
        }
        row.setRowKind(kind(side));
        return row;
    }

    /** Null unless {@link #map} would only give each of these rows its kind. */
    @Nullable
    ColumnarRows map(RowBatch batch, FileTask task) {
        ColumnarRows rows = task.side().removes() ? null : batch.columns(kind(task.side()));
        if (rows == null) {
            return null;
        }
        for (int index : keyIndexes) {
            boolean[] nulls = rows.columns().get(index).nulls();
            for (int i = 0; i < rows.size(); i++) {
                if (nulls[i]) {
                    return null;
                }
            }
        }
        return rows;
    }

    private RowKind kind(Side side) {
        boolean replaces = side == Side.ADDED && read.mode() == ChangeMode.UPSERTS;
        return side.removes() ? RowKind.DELETE : replaces ? RowKind.UPDATE_AFTER : RowKind.INSERT;
    }
}
