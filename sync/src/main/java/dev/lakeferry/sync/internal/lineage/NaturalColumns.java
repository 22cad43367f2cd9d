package dev.lakeferry.sync.internal.lineage;

import dev.lakeferry.sink.engine.PaimonColumns;
import dev.lakeferry.source.model.ReadSpec;
import java.util.List;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.types.ArrayType;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.MapType;
import org.apache.paimon.types.RowType;

/** Tells {@link CopyRule} whether a target's columns are those that are read, so that no name or value needs converting. */
final class NaturalColumns {
    private NaturalColumns() {}

    /** The target may have more partition columns, since Paimon takes their values from the manifest. */
    static boolean match(ReadSpec read, TableSchema target) {
        RowType columns = PaimonColumns.rowType(read.rowType());
        return match(
                columns,
                target.fields().stream()
                        .filter(field -> columns.containsField(field.name())
                                || !target.partitionKeys().contains(field.name()))
                        .toList());
    }

    private static boolean match(RowType read, List<DataField> target) {
        return read.getFieldCount() == target.size()
                && target.stream()
                        .allMatch(field -> read.containsField(field.name())
                                && match(read.getField(field.name()).type(), field.type()));
    }

    private static boolean match(DataType read, DataType target) {
        if (read.isNullable() && !target.isNullable()) {
            return false;
        } else if (read instanceof RowType from && target instanceof RowType to) {
            return match(from, to.getFields());
        } else if (read instanceof ArrayType from && target instanceof ArrayType to) {
            return match(from.getElementType(), to.getElementType());
        } else if (read instanceof MapType from && target instanceof MapType to) {
            return match(from.getKeyType(), to.getKeyType()) && match(from.getValueType(), to.getValueType());
        }
        return read.nullable().equals(target.nullable());
    }
}
