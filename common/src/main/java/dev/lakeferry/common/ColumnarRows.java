package dev.lakeferry.common;

import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.types.RowKind;

/**
 * A batch of rows, column by column, as the source decodes them. The sink can encode it with no object for each row or
 * value. Nobody changes its arrays.
 */
@Internal
public record ColumnarRows(RowKind kind, int size, List<Column> columns) {
    /**
     * The arrays may be longer than the batch.
     *
     * @param values a whole number, 0 or 1 for a boolean, the bits of a float or double, an unscaled decimal, a timestamp's
     *     microseconds, or a string's {@link #place} in {@code text}. That of a null means nothing
     */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    public record Column(long[] values, boolean[] nulls, byte[] text) {}

    public static long place(int offset, int length) {
        return ((long) offset << Integer.SIZE) | length;
    }

    public static int offset(long place) {
        return (int) (place >>> Integer.SIZE);
    }

    public static int length(long place) {
        return (int) place;
    }
}
