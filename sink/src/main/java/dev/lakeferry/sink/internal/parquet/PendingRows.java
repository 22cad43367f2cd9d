package dev.lakeferry.sink.internal.parquet;

import java.io.IOException;
import java.util.Arrays;
import org.apache.paimon.data.BinaryRow;
import org.jspecify.annotations.Nullable;

/** Copies of binary rows, which feed some columns of a {@link RowGroup} with one loop for each column. */
final class PendingRows {
    /** So many bytes stay in the processor's cache while their columns are read. */
    static final int FULL_BYTES = 24 << 10;

    final int first;
    final int fields;

    private final @Nullable ColumnEncoder[] columns;
    private byte[] bytes = {};
    private int[] starts = new int[1];
    private int count;
    private int end;

    /** For rows of so many fields, which go to the columns from {@code first} on. */
    PendingRows(@Nullable ColumnEncoder[] columns, int first, int fields) {
        this.columns = columns;
        this.first = first;
        this.fields = fields;
    }

    static boolean takes(BinaryRow row) {
        return row.getFieldCount() > 0 && row.getSizeInBytes() <= FULL_BYTES && BinaryRows.isInOneArray(row);
    }

    /** Returns whether that filled the buffer, and so emptied it. */
    boolean add(BinaryRow row) throws IOException {
        int size = row.getSizeInBytes();
        // A word may be read from the last byte on.
        if (end + size + Long.BYTES > bytes.length) {
            bytes = Arrays.copyOf(bytes, 2 * (end + size + Long.BYTES));
        }
        if (count == starts.length) {
            starts = Arrays.copyOf(starts, 2 * count);
        }
        System.arraycopy(row.getSegments()[0].getArray(), row.getOffset(), bytes, end, size);
        starts[count++] = end;
        end += size;
        if (end < FULL_BYTES) {
            return false;
        }
        drain();
        return true;
    }

    void drain() throws IOException {
        int slots = BinaryRow.calculateBitSetWidthInBytes(fields);
        for (int i = 0; i < fields && count > 0; i++) {
            ColumnEncoder column = columns[first + i];
            if (column != null) {
                column.addAll(bytes, starts, count, i, slots + i * Long.BYTES);
            }
        }
        count = 0;
        end = 0;
    }
}
