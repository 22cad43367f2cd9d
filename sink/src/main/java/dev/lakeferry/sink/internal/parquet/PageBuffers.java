package dev.lakeferry.sink.internal.parquet;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Working memory for encoding one page, which the columns of a {@link RowGroup} take turns to use. */
final class PageBuffers {
    private int[] ints = {};
    private ByteBuffer bytes = ByteBuffer.allocate(0);

    int[] ints(int count) {
        if (ints.length < count) {
            ints = new int[count];
        }
        return ints;
    }

    /** Empty, and little-endian. */
    ByteBuffer bytes(long capacity) {
        if (bytes.capacity() < capacity) {
            bytes = ByteBuffer.allocate(Math.toIntExact(capacity)).order(ByteOrder.LITTLE_ENDIAN);
        }
        return bytes.clear();
    }
}
