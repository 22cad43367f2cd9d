package dev.lakeferry.source.internal.format;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.common.ColumnarRows;
import java.math.BigDecimal;
import java.util.Arrays;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.jspecify.annotations.Nullable;

/**
 * One column of a batch, as longs or as Flink's own objects; never changed once made. A long is as in {@link
 * ColumnarRows.Column}, or a timestamp's nanoseconds.
 */
final class ColumnValues {
    /** Shared by every column with no null in it. */
    static final boolean[] NO_NULLS = new boolean[FileReaders.BATCH_ROWS];

    private static final MemorySegment[] NO_TEXT = {MemorySegmentFactory.wrap(new byte[0])};
    private static final long[] NO_LONGS = {};
    private static final Object[] NO_OBJECTS = {};

    private final long[] longs;
    private final boolean[] nulls;
    private final boolean nanos;
    private final @Nullable Object[] objects;
    private final boolean boxed;
    /** The page or dictionary that strings lie in. */
    private final MemorySegment[] text;

    ColumnValues(long[] longs, boolean[] nulls, boolean nanos) {
        this(longs, nulls, nanos, NO_TEXT);
    }

    ColumnValues(long[] places, boolean[] nulls, byte[] text) {
        this(places, nulls, false, new MemorySegment[] {MemorySegmentFactory.wrap(text)});
    }

    private ColumnValues(long[] longs, boolean[] nulls, boolean nanos, MemorySegment[] text) {
        this.longs = longs;
        this.nulls = nulls;
        this.nanos = nanos;
        this.objects = NO_OBJECTS;
        this.boxed = false;
        this.text = text;
    }

    ColumnValues(@Nullable Object[] objects) {
        this.longs = NO_LONGS;
        this.nulls = NO_NULLS;
        this.nanos = false;
        this.objects = objects;
        this.boxed = true;
        this.text = NO_TEXT;
    }

    /** A column that the file lacks, with one of Flink's values for every row. */
    static ColumnValues constant(@Nullable Object value, int rows) {
        if (value == null) {
            boolean[] nulls = new boolean[rows];
            Arrays.fill(nulls, true);
            return new ColumnValues(new long[rows], nulls, false);
        } else if (value instanceof Integer || value instanceof Long) {
            return new ColumnValues(repeated(((Number) value).longValue(), rows), NO_NULLS, false);
        } else if (value instanceof StringData string) {
            byte[] text = string.toBytes();
            return new ColumnValues(repeated(ColumnarRows.place(0, text.length), rows), NO_NULLS, text);
        }
        Object[] objects = new Object[rows];
        Arrays.fill(objects, value);
        return new ColumnValues(objects);
    }

    private static long[] repeated(long value, int rows) {
        long[] longs = new long[rows];
        Arrays.fill(longs, value);
        return longs;
    }

    /** Null if the values have no such form. */
    ColumnarRows.@Nullable Column column() {
        return boxed || nanos ? null : new ColumnarRows.Column(longs, nulls, text[0].getArray());
    }

    boolean isNull(int row) {
        return boxed ? objects[row] == null : nulls[row];
    }

    boolean getBoolean(int row) {
        return boxed ? (Boolean) getObject(row) : longs[row] != 0;
    }

    int getInt(int row) {
        return boxed ? (Integer) getObject(row) : (int) longs[row];
    }

    long getLong(int row) {
        return boxed ? (Long) getObject(row) : longs[row];
    }

    float getFloat(int row) {
        return boxed ? (Float) getObject(row) : Float.intBitsToFloat((int) longs[row]);
    }

    double getDouble(int row) {
        return boxed ? (Double) getObject(row) : Double.longBitsToDouble(longs[row]);
    }

    StringData getString(int row) {
        return boxed || nulls[row]
                ? (StringData) getObject(row)
                : BinaryStringData.fromAddress(text, ColumnarRows.offset(longs[row]), ColumnarRows.length(longs[row]));
    }

    DecimalData getDecimal(int row, int precision, int scale) {
        if (boxed) {
            return (DecimalData) getObject(row);
        }
        return DecimalData.isCompact(precision)
                ? DecimalData.fromUnscaledLong(longs[row], precision, scale)
                : requireNonNull(DecimalData.fromBigDecimal(BigDecimal.valueOf(longs[row], scale), precision, scale));
    }

    TimestampData getTimestamp(int row) {
        if (boxed) {
            return (TimestampData) getObject(row);
        }
        return nanos ? FlinkValues.timestampOfNanos(longs[row]) : FlinkValues.timestampOfMicros(longs[row]);
    }

    /** Null for a null, as with {@code GenericRowData}, though {@link RowData} has callers ask first. */
    @SuppressWarnings("NullAway")
    Object getObject(int row) {
        return boxed ? objects[row] : null;
    }
}
