package dev.lakeferry.source.internal.rows;

import dev.lakeferry.source.model.Schemas;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.TypeUtil;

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
                .map(schema -> Schemas.renamed(
                        columns,
                        ids.stream()
                                .collect(Collectors.toMap(
                                        id -> id, id -> schema.findField(id).name()))))
                .orElse(columns);
    }

    /** The table's schemas, from the current one back. */
    static Stream<Schema> newestFirst(Table table) {
        return Stream.concat(
                Stream.of(table.schema()), new TreeMap<>(table.schemas()).descendingMap().values().stream());
    }
}
