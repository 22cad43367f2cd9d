package dev.lakeferry.app.mirror;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.types.ArrayType;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.MapType;
import org.apache.paimon.types.RowType;

/** Tells whether rows that no commit has touched now differ between the tables, so that only a reload makes them equal. */
public final class OldRows {
    private OldRows() {}

    /**
     * It judges from the position's schema, not from the last change: a run may have altered the target and then died.
     *
     * @param then the target's schema at the position
     * @param now the target's schema, altered to the source's columns
     */
    public static boolean changed(
            Table source, Definition definition, Position position, TableSchema then, TableSchema now) {
        MirroredColumns before = requireNonNull(MirroredColumns.of(then));
        MirroredColumns after = requireNonNull(MirroredColumns.of(now));
        if (new ColumnDiff(before, after, Map.of()).changesOldRows()
                || !position.filterColumns().equals(definition.filterColumns(source.schema()))) {
            return true;
        }
        Map<Integer, Integer> oldIds = new HashMap<>();
        Map<Integer, Integer> newIds = new HashMap<>();
        paimonIds(before.schema().asStruct(), then.logicalRowType(), oldIds);
        paimonIds(after.schema().asStruct(), now.logicalRowType(), newIds);
        boolean mapped = source.properties().containsKey(TableProperties.DEFAULT_NAME_MAPPING);
        // Paimon starts a field of a new id empty. The source does not, if its old files can hold that column.
        return newIds.entrySet().stream()
                .anyMatch(field -> oldIds.containsKey(field.getKey())
                        ? !field.getValue().equals(oldIds.get(field.getKey()))
                        : (mapped || field.getKey() <= position.lastColumnId()));
    }

    /** Collects Paimon's id for each of Iceberg's. */
    private static void paimonIds(Type iceberg, DataType paimon, Map<Integer, Integer> ids) {
        if (paimon instanceof ArrayType array) {
            paimonIds(iceberg.asListType().elementType(), array.getElementType(), ids);
        } else if (paimon instanceof MapType map) {
            paimonIds(iceberg.asMapType().keyType(), map.getKeyType(), ids);
            paimonIds(iceberg.asMapType().valueType(), map.getValueType(), ids);
        } else if (paimon instanceof RowType row) {
            for (DataField field : row.getFields()) {
                Types.NestedField column = MirroredColumns.field(iceberg.asStructType(), field.name());
                ids.put(column.fieldId(), field.id());
                paimonIds(column.type(), field.type(), ids);
            }
        }
    }
}
