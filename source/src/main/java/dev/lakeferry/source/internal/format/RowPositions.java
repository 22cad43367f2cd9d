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
}
