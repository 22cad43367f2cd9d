package dev.lakeferry.sql.internal.table;

import dev.lakeferry.common.Names;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.catalog.UniqueConstraint;
import org.apache.flink.table.types.logical.BinaryType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.TimeType;
import org.apache.flink.table.types.logical.VarBinaryType;

/** Holds the columns that Flink plans with against the table's own. Flink would read any bytes as the declared type. */
@Internal
public final class DeclaredColumns {
    private DeclaredColumns() {}

    /** The table's column for a declared name. An exact spelling wins over one in another case. */
    public static RowType.RowField find(String name, RowType actual, Object table) {
        List<String> names = actual.getFieldNames();
        List<String> alike = names.stream().filter(name::equalsIgnoreCase).toList();
        int index = names.indexOf(alike.size() == 1 ? alike.get(0) : name);
        if (index < 0) {
            throw new ValidationException("Cannot declare column '%s': %s has no such column.%s"
                    .formatted(name, table, Names.hint(name, names)));
        }
        return actual.getFields().get(index);
    }

    /** Refuses a declared type that is not the column's. Nullability does not count. */
    public static void requireType(RowType.RowField declared, LogicalType actual, Object table) {
        if (!same(declared.getType(), actual)) {
            throw new ValidationException(
                    "Cannot declare column '%s' as %s: in %s it is %s. Declare that type, and cast it in a query or a computed column."
                            .formatted(
                                    declared.getName(),
                                    declared.getType().copy(true).asSummaryString(),
                                    table,
                                    actual.copy(true).asSummaryString()));
        }
    }

    /** Whether the declared type has NOT NULL at a place where the actual one, of the same shape, does not. */
    public static boolean hidesNulls(LogicalType declared, LogicalType actual) {
        return (actual.isNullable() && !declared.isNullable())
                || IntStream.range(0, declared.getChildren().size())
                        .anyMatch(i -> hidesNulls(
                                declared.getChildren().get(i),
                                actual.getChildren().get(i)));
    }

    /** The declared primary key, or none. */
    public static List<String> key(ResolvedSchema schema) {
        return schema.getPrimaryKey().map(UniqueConstraint::getColumns).orElse(List.of());
    }

    /** The columns that are neither computed nor metadata. */
    public static RowType physical(ResolvedSchema schema) {
        return (RowType) schema.toPhysicalRowDataType().getLogicalType();
    }

    /** A catalog's description of a table with these columns. */
    public static Schema schema(RowType columns, List<String> key) {
        Schema.Builder schema = Schema.newBuilder();
        for (RowType.RowField column : columns.getFields()) {
            schema.column(column.getName(), DataTypes.of(column.getType()));
            column.getDescription().ifPresent(schema::withComment);
        }
        return (key.isEmpty() ? schema : schema.primaryKey(key)).build();
    }

    private static boolean same(LogicalType declared, LogicalType actual) {
        if (declared instanceof VarBinaryType bytes && actual instanceof BinaryType fixed) {
            return bytes.getLength() >= fixed.getLength();
        }
        if (declared.getTypeRoot() != actual.getTypeRoot()
                || (declared instanceof RowType row
                        && !row.getFieldNames().equals(((RowType) actual).getFieldNames()))) {
            return false;
        }
        List<LogicalType> children = declared.getChildren();
        if (children.isEmpty()) {
            // Flink's parser drops the precision of a TIME, and its values have milliseconds all the same.
            return declared instanceof TimeType
                    || declared.copy(true)
                            .asSerializableString()
                            .equals(actual.copy(true).asSerializableString());
        }
        return IntStream.range(0, children.size())
                .allMatch(i -> same(children.get(i), actual.getChildren().get(i)));
    }
}
