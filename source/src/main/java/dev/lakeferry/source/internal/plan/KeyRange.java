package dev.lakeferry.source.internal.plan;

import dev.lakeferry.source.internal.record.RowStruct;
import dev.lakeferry.source.model.TimeMapping;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import org.apache.flink.table.data.RowData;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Comparators;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** The least and the greatest value that each key column takes in some rows, as a filter that prunes files. */
final class KeyRange {
    private static final Set<TypeID> RANGED =
            Set.of(TypeID.INTEGER, TypeID.LONG, TypeID.DATE, TypeID.TIMESTAMP, TypeID.STRING, TypeID.DECIMAL);

    private final RowStruct values;
    private final List<Column> columns = new ArrayList<>();

    private static final class Column {
        final int position;
        final int fieldId;
        final Comparator<Object> order;

        @Nullable
        Object least;

        @Nullable
        Object greatest;

        Column(int position, NestedField field) {
            this.position = position;
            this.fieldId = field.fieldId();
            this.order = Comparators.forType(field.type().asPrimitiveType());
        }
    }

    KeyRange(Schema key) {
        this.values = new RowStruct(key.asStruct(), TimeMapping.MICROS);
        for (int i = 0; i < key.columns().size(); i++) {
            if (RANGED.contains(key.columns().get(i).type().typeId())) {
                columns.add(new Column(i, key.columns().get(i)));
            }
        }
    }

    /** For a row of the key columns, none of them null. */
    void include(RowData key) {
        values.wrap(key);
        for (Column column : columns) {
            Object value = values.get(column.position, Object.class);
            if (column.least == null || column.order.compare(value, column.least) < 0) {
                column.least = value;
            }
            if (column.greatest == null || column.order.compare(value, column.greatest) > 0) {
                column.greatest = value;
            }
        }
    }

    /** With the columns named as in {@code table}. */
    Expression filter(Schema table) {
        Expression filter = Expressions.alwaysTrue();
        for (Column column : columns) {
            if (column.least != null && column.greatest != null) {
                String name = table.findColumnName(column.fieldId);
                filter = Expressions.and(
                        filter,
                        Expressions.greaterThanOrEqual(name, column.least),
                        Expressions.lessThanOrEqual(name, column.greatest));
            }
        }
        return filter;
    }
}
