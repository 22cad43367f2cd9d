package dev.lakeferry.source.model;

import dev.lakeferry.common.Refusal;
import java.io.Serializable;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.RowType;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;

/**
 * Which rows and columns are read, and how changes are emitted. The planner and the readers of a job share one.
 *
 * @param table the whole schema that the names in {@code filter} belong to
 * @param filter as {@link Filters#normalize} gives it
 * @param key field ids of top-level columns of {@code output}; empty unless the mode is upserts
 * @param statistics whether statistics and partition values may spare the read a file, a part of one, or a delete
 */
@Internal
public record ReadSpec(
        Schema table,
        Schema output,
        Expression filter,
        TimeMapping time,
        ChangeMode mode,
        List<Integer> key,
        boolean statistics)
        implements Serializable {

    public ReadSpec {
        key = List.copyOf(key);
    }

    public ReadSpec(
            Schema table, Schema output, Expression filter, TimeMapping time, ChangeMode mode, List<Integer> key) {
        this(table, output, filter, time, mode, key, true);
    }

    /** The same rows, found by reading every file, so that wrong statistics cannot hide one. */
    public ReadSpec withoutStatistics() {
        return new ReadSpec(table, output, filter, time, mode, key, false);
    }

    /** The type of the emitted rows. An upsert's delete holds only the key, so there the other columns are nullable. */
    public RowType rowType() {
        List<Types.NestedField> columns = output.columns().stream()
                .map(column ->
                        mode == ChangeMode.UPSERTS && !key.contains(column.fieldId()) ? column.asOptional() : column)
                .toList();
        return FlinkTypes.rowType(new Schema(columns), time);
    }

    /** The positions of the key columns in an emitted row. */
    public int[] keyIndexes() {
        return key.stream().mapToInt(this::indexOf).toArray();
    }

    /** The position of a top-level column in an emitted row; -1 if it is not one. */
    public int indexOf(int fieldId) {
        return output.columns().stream()
                .map(Types.NestedField::fieldId)
                .toList()
                .indexOf(fieldId);
    }

    public Schema keyColumns() {
        return new Schema(key.stream().map(output::findField).toList());
    }

    /** The columns that the filter names. */
    public Schema filterColumns() {
        return TypeUtil.select(table, Filters.fieldIds(filter, table));
    }

    /** Refuses a key that is not selected, and a column that Flink cannot hold. */
    public void check() {
        for (int id : key) {
            if (indexOf(id) < 0) {
                throw new IllegalArgumentException(
                        "Cannot leave out the key column '%s'. Select it too.".formatted(table.findColumnName(id)));
            }
        }
        rowType();
    }

    public boolean filtered() {
        return filter.op() != Expression.Operation.TRUE;
    }

    /** Stops a read whose rows no longer fit the types that the job was built with. */
    public void checkStillFits(Schema current, String tableName) {
        Set<Integer> ids = new TreeSet<>(TypeUtil.indexById(output.asStruct()).keySet());
        ids.addAll(Filters.fieldIds(filter, table));
        for (int id : ids) {
            Types.NestedField was = table.findField(id);
            Types.NestedField now = current.findField(id);
            String change = null;
            if (now == null) {
                change = mode == ChangeMode.APPENDS && was.isOptional() ? null : "was dropped";
            } else if (was.type().isPrimitiveType() && !was.type().equals(now.type())) {
                change = "changed from %s to %s".formatted(was.type(), now.type());
            } else if (was.isRequired() && now.isOptional()) {
                change = "became optional";
            }
            if (change != null) {
                throw new Refusal(
                        "Cannot go on reading %s: column '%s' %s after the job was built. Submit the job again from its last checkpoint or savepoint, so that it takes the new schema."
                                .formatted(tableName, table.findColumnName(id), change));
            }
        }
    }
}
