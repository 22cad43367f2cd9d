package dev.lakeferry.source.internal.format;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.apache.flink.table.data.RowData;

/** A batch that is filled row by row. */
final class RowListBatch implements RowBatch {
    private final List<RowData> rows = new ArrayList<>();
    private long[] positions = new long[64];

    /** Whether more should be added, given what the binding has made since it stood at {@code bytesBefore}. */
    boolean hasRoom(FieldBinding binding, long bytesBefore) {
        return rows.size() < FileReaders.BATCH_ROWS && binding.bytesMade() - bytesBefore < FileReaders.BATCH_BYTES;
    }

    void add(long position, RowData row) {
        if (rows.size() == positions.length) {
            positions = Arrays.copyOf(positions, positions.length * 2);
        }
        positions[rows.size()] = position;
        rows.add(row);
    }

    @Override
    public int size() {
        return rows.size();
    }

    @Override
    public long position(int i) {
        return positions[i];
    }

    @Override
    public RowData row(int i) {
        return rows.get(i);
    }

    @Override
    public void recycle() {
        Collections.fill(rows, null);
    }
}
