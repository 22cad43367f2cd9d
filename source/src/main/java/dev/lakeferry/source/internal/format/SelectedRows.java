package dev.lakeferry.source.internal.format;

import java.util.stream.IntStream;

/** Which rows of one batch of consecutive rows the Parquet reader must decode, after deletes and the filter. */
final class SelectedRows {
    private static final int[] EVERY_ROW =
            IntStream.range(0, FileReaders.BATCH_ROWS).toArray();

    private final long first;
    private final int span;
    private final int[] offsets;
    private final int size;

    private SelectedRows(long first, int span, int[] offsets, int size) {
        this.first = first;
        this.span = span;
        this.offsets = offsets;
        this.size = size;
    }

    static SelectedRows of(RowPositions wanted, long first, int span) {
        if (wanted.containsAll(first, first + span)) {
            return new SelectedRows(first, span, EVERY_ROW, span);
        } else if (!wanted.containsAny(first, first + span)) {
            return new SelectedRows(first, span, EVERY_ROW, 0);
        }
        int[] offsets = new int[span];
        return new SelectedRows(first, span, offsets, wanted.offsets(first, first + span, offsets));
    }

    /** The run up to and including its {@code count}th wanted row. */
    SelectedRows firstWanted(int count) {
        return new SelectedRows(first, offsets[count - 1] + 1, offsets, count);
    }

    /** The length of the run. */
    int span() {
        return span;
    }

    /** How many of its rows are wanted. */
    int size() {
        return size;
    }

    /** Where the {@code i}th wanted row is in the run. */
    int offset(int i) {
        return offsets[i];
    }

    long position(int i) {
        return first + offsets[i];
    }
}
