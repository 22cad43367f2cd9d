package dev.lakeferry.source.internal.format;

import org.apache.flink.annotation.Internal;

/** A set of row positions, counted from the start of the file. Ranges are half-open. */
@Internal
public interface RowPositions {
    RowPositions ALL = new RowPositions() {
        @Override
        public boolean contains(long position) {
            return true;
        }

        @Override
        public boolean containsAll(long from, long to) {
            return true;
        }

        @Override
        public boolean containsAny(long from, long to) {
            return from < to;
        }
    };

    boolean contains(long position);

    boolean containsAll(long from, long to);

    boolean containsAny(long from, long to);

    /** Notes how far from {@code from} each position in the range is, in order, and returns their number. */
    default int offsets(long from, long to, int[] into) {
        int size = 0;
        for (long position = from; position < to; position++) {
            if (contains(position)) {
                into[size++] = (int) (position - from);
            }
        }
        return size;
    }
}
