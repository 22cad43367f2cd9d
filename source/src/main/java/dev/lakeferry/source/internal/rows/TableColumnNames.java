package dev.lakeferry.source.internal.rows;

import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/**
 * Gives the columns that are read the names that the table has for them, where a job emits them under others. A file
 * without field ids is matched by those names, and errors speak in them.
 */
final class TableColumnNames {
    private TableColumnNames() {}

    /** The columns as they are, if they are named as in any schema of the table, such as that of an old snapshot. */
    static Schema of(Schema columns, Table table) {
        Set<Integer> ids = TypeUtil.indexById(columns.asStruct()).keySet();
        if (newestFirst(table)
                .anyMatch(schema ->
                        ids.stream().allMatch(id -> columns.findColumnName(id).equals(schema.findColumnName(id))))) {
            return columns;
        }
        return newestFirst(table)
                .filter(schema -> ids.stream().allMatch(id -> schema.findField(id) != null))
                .findFirst()
                .map(schema -> new Schema(named(columns.columns(), schema)))
                .orElse(columns);
    }

    /** The table's schemas, from the current one back. */
    static Stream<Schema> newestFirst(Table table) {
        return Stream.concat(
                Stream.of(table.schema()), new TreeMap<>(table.schemas()).descendingMap().values().stream());
    }

    private static List<NestedField> named(List<NestedField> fields, Schema names) {
        return fields.stream()
                .map(field -> NestedField.from(field)
                        .withName(names.findField(field.fieldId()).name())
                        .ofType(named(field.type(), names))
                        .build())
                .toList();
    }

    private static Type named(Type type, Schema names) {
        if (type instanceof Types.ListType list) {
            Type element = named(list.elementType(), names);
            return list.isElementOptional()
                    ? Types.ListType.ofOptional(list.elementId(), element)
                    : Types.ListType.ofRequired(list.elementId(), element);
        } else if (type instanceof Types.MapType map) {
            Type key = named(map.keyType(), names);
            Type value = named(map.valueType(), names);
            return map.isValueOptional()
                    ? Types.MapType.ofOptional(map.keyId(), map.valueId(), key, value)
                    : Types.MapType.ofRequired(map.keyId(), map.valueId(), key, value);
        }
        return type instanceof Types.StructType struct ? Types.StructType.of(named(struct.fields(), names)) : type;
    }
}
