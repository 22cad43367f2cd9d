package dev.lakeferry.sink.internal.sort;

import java.io.IOException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.apache.paimon.KeyValue;
import org.apache.paimon.memory.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Merges the sorted runs of a {@link SortBuffer} into one order. A row stays valid for as long as it is held. */
final class RunMerger {
    private final RowOrder order;
    /** A heap, with the lowest row first. */
    private final Cursor[] cursors;

    private int size;

    RunMerger(List<SortedRun> runs, RowOrder order) throws IOException {
        this.order = order;
        this.cursors = new Cursor[runs.size()];
        for (SortedRun run : runs) {
            var cursor = new Cursor(run);
            if (cursor.advance()) {
                cursors[size++] = cursor;
            }
        }
        Arrays.sort(cursors, 0, size, Comparator.comparing(cursor -> cursor.row, order));
    }

    @Nullable
    KeyValue next() throws IOException {
        if (size == 0) {
            return null;
        }
        Cursor moved = cursors[0];
        KeyValue row = moved.row;
        if (!moved.advance()) {
            moved = cursors[--size];
        }
        int at = 0;
        for (int child = 1; child < size; at = child, child = 2 * at + 1) {
            if (child + 1 < size && order.compare(cursors[child + 1].row, cursors[child].row) < 0) {
                child++;
            }
            if (order.compare(moved.row, cursors[child].row) < 0) {
                break;
            }
            cursors[at] = cursors[child];
        }
        cursors[at] = moved;
        return row;
    }

    private final class Cursor {
        private final SortedRun run;
        private MemorySegment[] block = {};
        private int at;
        private int end;
        private KeyValue row = order.newRow();

        Cursor(SortedRun run) {
            this.run = run;
        }

        boolean advance() throws IOException {
            if (at == end) {
                SortedRun.Block next = run.next();
                if (next == null) {
                    return false;
                }
                block = new MemorySegment[] {MemorySegment.wrap(next.bytes())};
                at = 0;
                end = next.size();
            }
            row = SortEntries.read(block, at, order.newRow());
            at += SortEntries.size(block[0], at);
            return true;
        }
    }
}
