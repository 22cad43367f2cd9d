package dev.lakeferry.sink.internal.parquet;

import dev.lakeferry.common.ColumnarRows;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.fileindex.rangebitmap.dictionary.chunked.Chunk;
import org.apache.paimon.shade.org.apache.parquet.bytes.BytesInput;
import org.apache.paimon.shade.org.apache.parquet.column.statistics.Statistics;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeChecks;
import org.apache.paimon.types.DataTypeFamily;
import org.apache.paimon.types.DataTypeRoot;
import org.apache.paimon.types.DecimalType;
import org.jspecify.annotations.Nullable;

/** A column of booleans or numbers. It holds each as a long: a float or a double as its bits. */
final class NumberEncoder extends ColumnEncoder {
    private final NumberKind kind;
    private final int precision;
    private final int scale;
    private final int unusedBits;

    private long[] values = new long[16];
    private long[] dictionary = new long[16];

    NumberEncoder(Chunk chunk, NumberKind kind, DataType type) {
        super(chunk, kind != NumberKind.BOOLEAN);
        this.kind = kind;
        this.unusedBits = Long.SIZE - Byte.SIZE * kind.slotWidth;
        this.precision = type.isAnyOf(DataTypeRoot.DECIMAL) || type.is(DataTypeFamily.TIMESTAMP)
                ? DataTypeChecks.getPrecision(type)
                : 0;
        this.scale = type instanceof DecimalType decimal ? decimal.getScale() : 0;
    }

    @Override
    int stage(InternalRow row, int field) {
        return keep(
                switch (kind) {
                    case BOOLEAN -> row.getBoolean(field) ? 1 : 0;
                    case BYTE -> row.getByte(field);
                    case SHORT -> row.getShort(field);
                    case INT -> row.getInt(field);
                    case LONG -> row.getLong(field);
                    case FLOAT -> Float.floatToRawIntBits(row.getFloat(field));
                    case DOUBLE -> Double.doubleToRawLongBits(row.getDouble(field));
                    case INT_DECIMAL, LONG_DECIMAL ->
                        row.getDecimal(field, precision, scale).toUnscaledLong();
                    case MILLIS -> row.getTimestamp(field, precision).getMillisecond();
                    case MICROS -> row.getTimestamp(field, precision).toMicros();
                });
    }

    @Override
    int stage(byte[] rows, int[] starts, int count, int slot) {
        makeRoom(count);
        if (kind == NumberKind.MICROS) {
            for (int i = 0; i < count; i++) {
                values[present + i] = BinaryRows.micros(rows, starts[i], BinaryRows.word(rows, starts[i] + slot));
            }
        } else {
            for (int i = 0; i < count; i++) {
                values[present + i] = (BinaryRows.word(rows, starts[i] + slot) << unusedBits) >> unusedBits;
            }
        }
        return count * kind.width;
    }

    @Override
    int stage(ColumnarRows.Column column, int[] positions, int count) {
        makeRoom(count);
        long[] given = column.values();
        for (int i = 0; i < count; i++) {
            values[present + i] = (given[positions[i]] << unusedBits) >> unusedBits;
        }
        return count * kind.width;
    }

    @Override
    BytesInput plain() {
        if (kind != NumberKind.BOOLEAN) {
            return fill(scratch.bytes((long) present * kind.width), values, present);
        }
        byte[] bits = new byte[(present + 7) / 8];
        for (int i = 0; i < present; i++) {
            bits[i >>> 3] |= (byte) (values[i] << (i & 7));
        }
        return BytesInput.from(bits);
    }

    @Override
    boolean index(int[] indexes, int limit) {
        for (int i = 0; i < present; i++) {
            long value = values[i];
            int hash = DictionaryHashTable.hash(value);
            int slot = slots.first(hash);
            int entry = slots.entry(slot);
            while (entry >= 0 && dictionary[entry] != value) {
                slot = slots.next(slot);
                entry = slots.entry(slot);
            }
            if (entry < 0) {
                entry = slots.add(slot, hash);
                if (entry >= limit / kind.width) {
                    return false;
                }
                if (entry == dictionary.length) {
                    dictionary = Arrays.copyOf(dictionary, 2 * entry);
                }
                dictionary[entry] = value;
            }
            indexes[i] = entry;
        }
        return true;
    }

    @Override
    BytesInput dictionary(int entries) {
        return fill(new PageBuffers().bytes((long) entries * kind.width), dictionary, entries);
    }

    @Override
    void bound(Statistics<?> statistics, int @Nullable [] indexes) {
        // Parquet's own rules decide where NaN and the two zeros stand.
        if (kind == NumberKind.FLOAT || kind == NumberKind.DOUBLE) {
            for (int i = 0; i < present; i++) {
                note(statistics, values[i]);
            }
            return;
        }
        long least = values[0];
        long greatest = least;
        for (int i = 1; i < present; i++) {
            least = Math.min(least, values[i]);
            greatest = Math.max(greatest, values[i]);
        }
        note(statistics, least);
        note(statistics, greatest);
    }

    private void makeRoom(int count) {
        if (present + count > values.length) {
            values = Arrays.copyOf(values, Math.max(present + count, 2 * present));
        }
    }

    private int keep(long value) {
        makeRoom(1);
        values[present] = value;
        return kind.width;
    }

    private void note(Statistics<?> statistics, long value) {
        switch (kind) {
            case BOOLEAN -> statistics.updateStats(value != 0);
            case FLOAT -> statistics.updateStats(Float.intBitsToFloat((int) value));
            case DOUBLE -> statistics.updateStats(Double.longBitsToDouble(value));
            case BYTE, SHORT, INT, INT_DECIMAL -> statistics.updateStats((int) value);
            case LONG, LONG_DECIMAL, MILLIS, MICROS -> statistics.updateStats(value);
        }
    }

    private BytesInput fill(ByteBuffer out, long[] numbers, int count) {
        if (count > 0 && kind.width == Long.BYTES) {
            out.asLongBuffer().put(numbers, 0, count);
        } else {
            for (int i = 0; i < count; i++) {
                out.putInt(i * Integer.BYTES, (int) numbers[i]);
            }
        }
        return BytesInput.from(out.array(), out.arrayOffset(), count * kind.width);
    }
}
