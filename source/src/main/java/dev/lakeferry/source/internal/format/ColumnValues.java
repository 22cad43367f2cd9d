package dev.lakeferry.source.internal.format;

import static java.util.Objects.requireNonNull;

import java.math.BigDecimal;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.jspecify.annotations.Nullable;

/**
 * One column of a batch, as longs or as Flink's own objects; never changed once made. A long is a whole number, 0 or 1
 * for a boolean, the bits of a float or double, an unscaled decimal, or a timestamp's micro- or nanoseconds.
 */
final class ColumnValues {
    /** Shared by every column with no null in it. */
    static final boolean[] NO_NULLS = new boolean[FileReaders.BATCH_ROWS];

    private static final long[] NO_LONGS = {};
    private static final Object[] NO_OBJECTS = {};

    private final long[] longs;
    private final boolean[] nulls;
    private final boolean nanos;
    private final @Nullable Object[] objects;
    private final boolean boxed;

    ColumnValues(long[] longs, boolean[] nulls, boolean nanos) {
        this.longs = longs;
        this.nulls = nulls;
        this.nanos = nanos;
        this.objects = NO_OBJECTS;
        this.boxed = false;
    }

    ColumnValues(@Nullable Object[] objects) {
        this.longs = NO_LONGS;
        this.nulls = NO_NULLS;
        this.nanos = false;
        this.objects = objects;
        this.boxed = true;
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
        return objects[row];
    }
}
