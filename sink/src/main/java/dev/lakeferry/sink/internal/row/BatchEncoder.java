package dev.lakeferry.sink.internal.row;

import dev.lakeferry.common.ColumnarRows;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.Decimal;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.memory.MemorySegment;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeChecks;
import org.jspecify.annotations.Nullable;

/**
 * Encodes {@link ColumnarRows} as the same bytes that {@link StructEncoder} would, but in one loop for each column. It takes
 * only columns whose values need no conversion and no check.
 */
final class BatchEncoder {
    private static final VarHandle WORD = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    /** So many rows stay in the processor's cache while their columns are filled in. */
    private static final int SLICE = 128;

    private static final int MOST_IN_SLOT = 7;
    private static final int MICROS_PRECISION = 6;

    private enum Layout {
        FOUR_BYTES,
        EIGHT_BYTES,
        MICROS,
        TEXT
    }

    private record Field(String name, int source, Layout layout, boolean required) {}

    private final List<Field> fields;
    private final int firstSlot;
    private final int fixedBytes;
    private final BinaryRow row;
    private final int[] starts = new int[SLICE + 1];
    /** For each row, the bytes that it has so far. */
    private final int[] sizes = new int[SLICE];

    private byte[] bytes = {};

    private BatchEncoder(List<Field> fields) {
        this.fields = fields;
        this.firstSlot = BinaryRow.calculateBitSetWidthInBytes(fields.size());
        this.fixedBytes = BinaryRow.calculateFixPartSizeInBytes(fields.size());
        this.row = new BinaryRow(fields.size());
    }

    /** Null if it cannot take a column. {@code sources} has the input's position for each field of the table. */
    static @Nullable BatchEncoder of(
            RowType input, int[] sources, List<DataField> table, boolean[] required, boolean orc) {
        List<Field> fields = new ArrayList<>();
        for (int i = 0; i < sources.length; i++) {
            Layout layout = layout(input.getTypeAt(sources[i]), table.get(i).type());
            if (layout == null || (layout == Layout.MICROS && orc) || !BinaryRow.LITTLE_ENDIAN) {
                return null;
            }
            fields.add(new Field(table.get(i).name(), sources[i], layout, required[i]));
        }
        return new BatchEncoder(fields);
    }

    /** {@link ValueWriters} has found that the one fits the other. */
    private static @Nullable Layout layout(LogicalType from, DataType to) {
        if (!from.getTypeRoot().name().equals(to.getTypeRoot().name())) {
            return null;
        }
        return switch (to.getTypeRoot()) {
            case BOOLEAN, INTEGER, DATE, TIME_WITHOUT_TIME_ZONE, FLOAT -> Layout.FOUR_BYTES;
            case BIGINT, DOUBLE -> Layout.EIGHT_BYTES;
            case DECIMAL ->
                Decimal.isCompact(DataTypeChecks.getPrecision(to))
                                && DataTypeChecks.getScale(to) == LogicalTypeChecks.getScale(from)
                        ? Layout.EIGHT_BYTES
                        : null;
            case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
                DataTypeChecks.getPrecision(to) == MICROS_PRECISION ? Layout.MICROS : null;
            case VARCHAR -> Layout.TEXT;
            default -> null;
        };
    }

    int fieldCount() {
        return fields.size();
    }

    int sourceOf(int field) {
        return fields.get(field).source();
    }

    /** Binary rows, each valid until the next. */
    Iterator<InternalRow> encode(ColumnarRows rows) {
        return new Iterator<>() {
            private final MemorySegment[] memory = new MemorySegment[1];
            private int next;

            @Override
            public boolean hasNext() {
                return next < rows.size();
            }

            @Override
            public InternalRow next() {
                if (!hasNext()) {
                    throw new NoSuchElementException();
                }
                int inSlice = next % SLICE;
                if (inSlice == 0) {
                    fill(rows, next, Math.min(SLICE, rows.size() - next));
                    memory[0] = MemorySegment.wrap(bytes);
                }
                next++;
                row.pointTo(memory, starts[inSlice], sizes[inSlice]);
                return row;
            }
        };
    }

    private void fill(ColumnarRows rows, int from, int count) {
        Arrays.fill(sizes, fixedBytes);
        for (Field field : fields) {
            if (field.layout() == Layout.MICROS || field.layout() == Layout.TEXT) {
                measure(rows.columns().get(field.source()), field.layout(), from, count);
            }
        }
        allot(count, rows.kind().toByteValue());
        for (int i = 0; i < fields.size(); i++) {
            Field field = fields.get(i);
            ColumnarRows.Column column = rows.columns().get(field.source());
            int slot = firstSlot + i * Long.BYTES;
            markNulls(column.nulls(), from, count, i);
            switch (field.layout()) {
                case FOUR_BYTES -> putNumbers(column, from, count, slot, 0xFFFF_FFFFL);
                case EIGHT_BYTES -> putNumbers(column, from, count, slot, -1L);
                case MICROS -> putMicros(column, from, count, slot);
                case TEXT -> putText(column, from, count, slot);
            }
        }
    }

    private void measure(ColumnarRows.Column column, Layout layout, int from, int count) {
        long[] values = column.values();
        boolean[] nulls = column.nulls();
        for (int i = 0; i < count; i++) {
            int length = layout == Layout.TEXT ? ColumnarRows.length(values[from + i]) : Long.BYTES;
            if (!nulls[from + i] && length > MOST_IN_SLOT) {
                sizes[i] = Math.addExact(sizes[i], padded(length));
            }
        }
    }

    /** Gives each row its zeroed place, and its kind. */
    private void allot(int count, byte kind) {
        for (int i = 0; i < count; i++) {
            starts[i + 1] = Math.addExact(starts[i], sizes[i]);
        }
        if (bytes.length < starts[count]) {
            bytes = new byte[starts[count]];
        }
        Arrays.fill(bytes, 0, starts[count], (byte) 0);
        Arrays.fill(sizes, fixedBytes);
        for (int i = 0; i < count; i++) {
            bytes[starts[i]] = kind;
        }
    }

    private void markNulls(boolean[] nulls, int from, int count, int field) {
        for (int i = 0; i < count; i++) {
            if (nulls[from + i]) {
                if (fields.get(field).required()) {
                    throw RowEncoder.nullIn(fields.get(field).name());
                }
                bytes[starts[i] + 1 + (field >>> 3)] |= (byte) (1 << (field & 7));
            }
        }
    }

    private void putNumbers(ColumnarRows.Column column, int from, int count, int slot, long mask) {
        long[] values = column.values();
        boolean[] nulls = column.nulls();
        for (int i = 0; i < count; i++) {
            WORD.set(bytes, starts[i] + slot, nulls[from + i] ? 0L : values[from + i] & mask);
        }
    }

    /** The slot holds the offset of the milliseconds, and the nanoseconds beyond them. */
    private void putMicros(ColumnarRows.Column column, int from, int count, int slot) {
        long[] values = column.values();
        boolean[] nulls = column.nulls();
        for (int i = 0; i < count; i++) {
            if (!nulls[from + i]) {
                long millis = Math.floorDiv(values[from + i], 1000);
                long nanos = (values[from + i] - millis * 1000) * 1000;
                WORD.set(bytes, starts[i] + sizes[i], millis);
                WORD.set(bytes, starts[i] + slot, ((long) sizes[i] << Integer.SIZE) | nanos);
                sizes[i] += Long.BYTES;
            }
        }
    }

    /** A short string lies in its slot, whose last byte has the top bit and the length. */
    private void putText(ColumnarRows.Column column, int from, int count, int slot) {
        long[] places = column.values();
        boolean[] nulls = column.nulls();
        byte[] text = column.text();
        for (int i = 0; i < count; i++) {
            if (nulls[from + i]) {
                continue;
            }
            int offset = ColumnarRows.offset(places[from + i]);
            int length = ColumnarRows.length(places[from + i]);
            if (length <= MOST_IN_SLOT) {
                System.arraycopy(text, offset, bytes, starts[i] + slot, length);
                bytes[starts[i] + slot + MOST_IN_SLOT] = (byte) (0x80 | length);
            } else {
                System.arraycopy(text, offset, bytes, starts[i] + sizes[i], length);
                WORD.set(bytes, starts[i] + slot, ((long) sizes[i] << Integer.SIZE) | length);
                sizes[i] += padded(length);
            }
        }
    }

    private static int padded(int length) {
        return (length + Long.BYTES - 1) & -Long.BYTES;
    }
}
