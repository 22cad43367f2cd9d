package dev.lakeferry.sink.internal.sort;

import java.util.Comparator;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.KeyValue;
import org.apache.paimon.codegen.CodeGenUtils;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.UserDefinedSeqComparator;
import org.jspecify.annotations.Nullable;

/** The order in which Paimon merges rows: by key, then by {@code sequence.field}, then as they came. */
final class RowOrder implements Comparator<KeyValue> {
    final RowType keyType;

    private final int valueFields;
    private final Comparator<InternalRow> keys;
    private final @Nullable Comparator<InternalRow> sequenceFields;

    RowOrder(RowType keyType, RowType valueType, CoreOptions options) {
        this.keyType = keyType;

        this.valueFields = valueType.getFieldCount();
        this.keys = CodeGenUtils.newRecordComparator(keyType.getFieldTypes());
        this.sequenceFields = UserDefinedSeqComparator.create(valueType, options);
    }

    /** For {@link SortEntries#read} to point at an entry. */
    KeyValue newRow() {
        return new KeyValue()
                .replace(new BinaryRow(keyType.getFieldCount()), RowKind.INSERT, new BinaryRow(valueFields));
    }

    @Override
    public int compare(KeyValue left, KeyValue right) {
        int order = keys.compare(left.key(), right.key());
        if (order == 0 && sequenceFields != null) {
            order = sequenceFields.compare(left.value(), right.value());
        }
        return order == 0 ? Long.compare(left.sequenceNumber(), right.sequenceNumber()) : order;
    }
}
