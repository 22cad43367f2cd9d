package dev.lakeferry.sink.internal.row;

import java.util.Arrays;
import java.util.Iterator;
import java.util.stream.IntStream;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.io.BundleRecords;
import org.apache.paimon.memory.MemorySegment;

/** Copies of binary rows in one array, which our Parquet encoder reads with one loop for each column. */
@Internal
public final class BinaryBundle implements BundleRecords {
    private final int fields;
    private final int fullBytes;
    private byte[] bytes = {};
    /** Where each row starts, and after the last one, the end. */
    private int[] starts = new int[2];

    private int count;

    public BinaryBundle(int fields, int fullBytes) {
        this.fields = fields;
        this.fullBytes = fullBytes;
    }

    public boolean takes(BinaryRow row) {
        MemorySegment[] segments = row.getSegments();
        return BinaryRow.LITTLE_ENDIAN
                && row.getFieldCount() == fields
                && row.getSizeInBytes() <= fullBytes
                && segments.length == 1
                && !segments[0].isOffHeap();
    }

    /** Returns whether this is now full. */
    public boolean add(BinaryRow row) {
        int start = starts[count];
        int end = start + row.getSizeInBytes();
        // A word may be read from the last byte on.
        if (end + Long.BYTES > bytes.length) {
            bytes = Arrays.copyOf(bytes, 2 * (end + Long.BYTES));
        }
        if (++count == starts.length) {
            starts = Arrays.copyOf(starts, 2 * count);
        }
        System.arraycopy(row.getSegments()[0].getArray(), row.getOffset(), bytes, start, end - start);
        starts[count] = end;
        return end >= fullBytes;
    }

    public void clear() {
        count = 0;
    }

    public int fieldCount() {
        return fields;
    }

    public byte[] bytes() {
        return bytes;
    }

    /** Where each row starts in {@link #bytes}. */
    public int[] starts() {
        return starts;
    }

    @Override
    public long rowCount() {
        return count;
    }

    @Override
    public Iterator<InternalRow> iterator() {
        MemorySegment[] memory = {MemorySegment.wrap(bytes)};
        return IntStream.range(0, count)
                .<InternalRow>mapToObj(i -> {
                    var row = new BinaryRow(fields);
                    row.pointTo(memory, starts[i], starts[i + 1] - starts[i]);
                    return row;
                })
                .iterator();
    }
}
