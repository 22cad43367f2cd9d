package dev.lakeferry.sink.internal.row;

import dev.lakeferry.common.ColumnarRows;
import dev.lakeferry.common.Refusal;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.memory.MemorySegment;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * Encodes Flink rows in Paimon's binary form, in which they are shuffled and written. Not thread-safe.
 *
 * <p>Columns match by name, and by position where the input has Flink's placeholder names {@code f0, f1, ...}. A type
 * may widen. Whatever could alter a value is refused with the column's name: by the constructor where the types show
 * it, and by {@link #encode} where only a value can, such as a null for a NOT NULL column. A DELETE needs only its key.
 */
@Internal
public final class RowEncoder {
    private final StructEncoder encoder;
    private final boolean[] requiredInDelete;
    private final boolean[] required;
    private final @Nullable BatchEncoder batches;

    public RowEncoder(RowType input, TableSchema schema) {
        CoreOptions options = CoreOptions.fromMap(schema.options());
        this.encoder =
                new StructEncoder("", input, schema.logicalRowType(), new ValueWriters(OrcTimestamps.of(options)));
        List<String> names = schema.fieldNames();
        boolean kindIsInAColumn = options.rowkindField().isPresent();
        this.required = new boolean[names.size()];
        this.requiredInDelete = new boolean[names.size()];
        for (int i = 0; i < names.size(); i++) {
            var field = schema.fields().get(i);
            boolean notNull = !field.type().isNullable();
            requiredInDelete[i] = notNull && schema.primaryKeys().contains(field.name());
            // Paimon's writer checks the rest once it has read the kind.
            required[i] = kindIsInAColumn ? requiredInDelete[i] : notNull;
        }
        this.batches = BatchEncoder.of(
                input,
                encoder.sources(),
                schema.fields(),
                required,
                OrcTimestamps.of(options).used());
    }

    /** Null if these must be encoded one by one, as must all rows that retract. */
    public @Nullable ColumnBundle bundle(ColumnarRows rows) {
        return batches == null
                        || RowKind.fromByteValue(rows.kind().toByteValue()).isRetract()
                ? null
                : new ColumnBundle(batches, rows);
    }

    /** The row and its kind, valid until the next call. {@code toBytes()} gives a copy for {@link #decode}. */
    public BinaryRow encode(RowData row) {
        RowKind kind = RowKind.fromByteValue(row.getRowKind().toByteValue());
        BinaryRow encoded = encoder.encode(row, kind == RowKind.DELETE ? requiredInDelete : required);
        encoded.setRowKind(kind);
        return encoded;
    }

    /** Points {@code reuse}, which has the table's number of columns, at an encoded row. Nothing is copied. */
    public static BinaryRow decode(byte[] bytes, BinaryRow reuse) {
        reuse.pointTo(MemorySegment.wrap(bytes), 0, bytes.length);
        return reuse;
    }

    public static Refusal nullIn(String column) {
        return new Refusal(
                "Cannot write null to NOT NULL column '%s'. Filter such rows out, or make the column nullable."
                        .formatted(column));
    }
}
