package dev.lakeferry.sql.internal.iceberg;

import dev.lakeferry.source.model.Columns;
import dev.lakeferry.source.model.FlinkTypes;
import dev.lakeferry.source.model.Schemas;
import dev.lakeferry.source.model.TimeMapping;
import dev.lakeferry.sql.internal.table.DeclaredColumns;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;

/** An Iceberg table's columns and key as SQL sees them, and the check of a declared table against them. */
final class IcebergColumns {
    private IcebergColumns() {}

    /** A field of an optional struct is optional too: Flink would read it as 0 where the struct is null. */
    static RowType rowType(Schema schema, TimeMapping time) {
        Map<Integer, Integer> parents = TypeUtil.indexParents(schema.asStruct());
        return FlinkTypes.rowType(
                Schemas.optionalUnless(
                        schema,
                        id -> Stream.iterate(parents.get(id), Objects::nonNull, parents::get)
                                .noneMatch(parent -> schema.findField(parent).isOptional())),
                time);
    }

    /** The identifier fields, or none if one is nested, since Flink's keys cannot be. */
    static List<String> key(Schema schema) {
        List<String> key = schema.columns().stream()
                .filter(column -> schema.identifierFieldIds().contains(column.fieldId()))
                .map(Types.NestedField::name)
                .toList();
        return key.size() == schema.identifierFieldIds().size() ? key : List.of();
    }

    /** The table's own name for a declared column. */
    static String nameOf(String declared, Schema schema) {
        return schema.findColumnName(
                new Columns(schema, false).find(declared, "declare column").fieldId());
    }

    /** Refuses a declared column or key that the table does not have. A declaration may leave columns out. */
    static void check(ResolvedSchema declared, Schema schema, TimeMapping time, Object table) {
        List<String> key = DeclaredColumns.key(declared);
        for (RowType.RowField column : DeclaredColumns.physical(declared).getFields()) {
            Types.NestedField field = schema.asStruct().field(nameOf(column.getName(), schema));
            if (field == null) {
                throw new ValidationException(
                        "Cannot declare column '%s': in %s it is inside another. Declare that one, as a ROW."
                                .formatted(column.getName(), table));
            }
            LogicalType actual = rowType(new Schema(field), time).getTypeAt(0);
            DeclaredColumns.requireType(column, actual, table);
            // Flink makes a key NOT NULL. If the table does not, RowShaper checks each row.
            if (DeclaredColumns.hidesNulls(
                    column.getType(), key.contains(column.getName()) ? actual.copy(false) : actual)) {
                throw new ValidationException(
                        "Cannot declare column '%s' as %s: in %s it is %s, so it may hold nulls. Remove NOT NULL."
                                .formatted(
                                        column.getName(),
                                        column.getType().asSummaryString(),
                                        table,
                                        actual.asSummaryString()));
            }
        }
        Set<String> identifiers = schema.identifierFieldNames();
        if (!key.isEmpty()
                && !identifiers.isEmpty()
                && !identifiers.equals(
                        key.stream().map(name -> nameOf(name, schema)).collect(Collectors.toSet()))) {
            throw new ValidationException(
                    "Cannot declare the primary key %s: that of %s is %s. Declare that key, or none."
                            .formatted(key, table, new TreeSet<>(identifiers)));
        }
    }
}
