package dev.lakeferry.sink.internal.index;

import java.util.stream.IntStream;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.serializer.InternalRowSerializer;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.RowKind;
import org.jspecify.annotations.Nullable;

/** Makes a copy of a row for another partition than the one that it names. */
@Internal
public final class MovedRows {
    private final InternalRow.FieldGetter[] fields;
    private final InternalRow.FieldGetter[] partitionFields;
    private final int[] partitionColumns;
    private final int kindColumn;
    /** For each column, what a delete has in place of a null. */
    private final @Nullable Object[] blanks;

    private final InternalRowSerializer serializer;

    public MovedRows(TableSchema schema) {
        // A delete has nulls where the columns allow none.
        DataType[] types =
                schema.fields().stream().map(field -> field.type().nullable()).toArray(DataType[]::new);
        this.partitionColumns = schema.projection(schema.partitionKeys());
        this.fields = IntStream.range(0, types.length)
                .mapToObj(i -> InternalRow.createFieldGetter(types[i], i))
                .toArray(InternalRow.FieldGetter[]::new);
        this.partitionFields = IntStream.range(0, partitionColumns.length)
                .mapToObj(i -> InternalRow.createFieldGetter(types[partitionColumns[i]], i))
                .toArray(InternalRow.FieldGetter[]::new);
        this.kindColumn = CoreOptions.fromMap(schema.options())
                .rowkindField()
                .map(schema.fieldNames()::indexOf)
                .orElse(-1);
        // An aggregate would merge them into the row. In a partial update, the next row has a value for each such
        // column.
        CoreOptions options = CoreOptions.fromMap(schema.options());
        boolean blanked = options.mergeEngine() == CoreOptions.MergeEngine.DEDUPLICATE
                || (options.mergeEngine() == CoreOptions.MergeEngine.PARTIAL_UPDATE
                        && !options.definedAggFunc()
                        && options.toConfiguration().get(CoreOptions.PARTIAL_UPDATE_REMOVE_RECORD_ON_DELETE));
        this.blanks = schema.fields().stream()
                .map(field -> blanked ? Blanks.of(field.type()) : null)
                .toArray();
        this.serializer = new InternalRowSerializer(types);
    }

    /** Whether a partition column is null, as in a delete that has only its key. */
    public boolean lacksPartition(InternalRow row) {
        return IntStream.of(partitionColumns).anyMatch(row::isNullAt);
    }

    /** Whether a delete has a null that Paimon would refuse, and that {@link #to} fills. */
    public boolean lacksValues(InternalRow row) {
        return IntStream.range(0, blanks.length).anyMatch(i -> blanks[i] != null && row.isNullAt(i));
    }

    /** Valid until the next call. */
    public BinaryRow to(BinaryRow partition, RowKind kind, InternalRow row) {
        var moved = new GenericRow(kind, fields.length);
        for (int i = 0; i < fields.length; i++) {
            moved.setField(i, kind == RowKind.DELETE && row.isNullAt(i) ? blanks[i] : fields[i].getFieldOrNull(row));
        }
        for (int i = 0; i < partitionColumns.length; i++) {
            moved.setField(partitionColumns[i], partitionFields[i].getFieldOrNull(partition));
        }
        if (kindColumn >= 0) {
            moved.setField(kindColumn, BinaryString.fromString(kind.shortString()));
        }
        return serializer.toBinaryRow(moved);
    }
}
