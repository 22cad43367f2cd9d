package dev.lakeferry.source.internal.rows;

import dev.lakeferry.source.model.FileTask;
import dev.lakeferry.source.model.FileTask.Side;
import dev.lakeferry.source.model.FlinkTypes;
import dev.lakeferry.source.model.ReadSpec;
import dev.lakeferry.source.model.Schemas;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.iceberg.Schema;
import org.roaringbitmap.RoaringBitmap;

/**
 * Leaves one record a key in a split that holds both sides of a change. A key that is added is not also removed, none
 * is removed twice, and a row that a rewritten file carried over unchanged is not emitted at all.
 */
final class KeyJoin {
    private static final long ONLY_REMOVED = Long.MAX_VALUE;

    private final TableFiles files;
    private final ReadSpec read;
    private final Schema keyColumns;
    private final Schema allColumns;
    private final KeyTable keys = new KeyTable();
    private final Fingerprint key;
    private final Fingerprint wholeRow;
    private final ProjectedRowData keyOfRow;

    // By the number of each added row, where rows are compared.
    private long[] rowFingerprints = new long[0];
    private final BitSet seenOld = new BitSet();
    private final BitSet unchanged = new BitSet();
    private final BitSet repeated = new BitSet();
    private int added;

    KeyJoin(TableFiles files, ReadSpec read) {
        this.files = files;
        this.read = read;
        this.keyColumns = Schemas.optionalUnless(read.keyColumns(), id -> false);
        // A removed row may be older than a column that has since been filled and made required.
        this.allColumns = Schemas.optionalUnless(read.output(), id -> false);
        this.key = new Fingerprint(FlinkTypes.rowType(keyColumns, read.time()));
        this.wholeRow = new Fingerprint(FlinkTypes.rowType(allColumns, read.time()));
        this.keyOfRow = ProjectedRowData.from(read.keyIndexes());
    }

    /** Takes rows out of {@code wanted}. */
    void apply(List<FileTask> tasks, List<RoaringBitmap> wanted) throws IOException {
        boolean compare = tasks.stream().anyMatch(KeyJoin::rewritten);
        List<RoaringBitmap> addedRows = new ArrayList<>();
        for (int i = 0; i < tasks.size(); i++) {
            if (!tasks.get(i).side().removes()) {
                addedRows.add(wanted.get(i));
                readAdded(tasks.get(i), wanted.get(i), compare);
            }
        }
        for (int i = 0; i < tasks.size(); i++) {
            if (tasks.get(i).side().removes()) {
                readRemoved(tasks.get(i), wanted.get(i), added > 0 && rewritten(tasks.get(i)));
            }
        }
        unchanged.andNot(repeated);
        int number = 0;
        for (RoaringBitmap rows : addedRows) {
            var same = new RoaringBitmap();
            for (int position : rows) {
                if (unchanged.get(number++)) {
                    same.add(position);
                }
            }
            rows.andNot(same);
        }
    }

    /** Only a dropped file is likely to have rows that come again unchanged, so only it is worth reading whole. */
    private static boolean rewritten(FileTask task) {
        return task.side() == Side.REMOVED && task.deadUnder() == null;
    }

    private void readAdded(FileTask task, RoaringBitmap rows, boolean compare) throws IOException {
        files.forEach(task, compare ? allColumns : keyColumns, read.time(), rows, (row, position) -> {
            int number = added++;
            key.take(compare ? keyOfRow.replaceRow(row) : row);
            long earlier = keys.get(key.high(), key.low());
            if (earlier != 0) {
                repeated.set(number);
            }
            keys.raise(key.high(), key.low(), number + 1L);
            if (compare) {
                if (rowFingerprints.length < 2 * added) {
                    rowFingerprints = Arrays.copyOf(rowFingerprints, 3 * added);
                }
                wholeRow.take(row);
                rowFingerprints[2 * number] = wholeRow.high();
                rowFingerprints[2 * number + 1] = wholeRow.low();
            }
        });
    }

    private void readRemoved(FileTask task, RoaringBitmap rows, boolean compare) throws IOException {
        var covered = new RoaringBitmap();
        files.forEach(task, compare ? allColumns : keyColumns, read.time(), rows, (row, position) -> {
            key.take(compare ? keyOfRow.replaceRow(row) : row);
            long found = keys.get(key.high(), key.low());
            if (found == 0) {
                keys.raise(key.high(), key.low(), ONLY_REMOVED);
                return;
            }
            covered.add(position);
            if (found == ONLY_REMOVED) {
                return;
            }
            // Where a key may have had two rows, nobody knows which one is downstream, so the new row must go out.
            int number = (int) found - 1;
            repeated.set(number, repeated.get(number) || seenOld.get(number) || task.side() == Side.REMOVED_KEYS);
            seenOld.set(number);
            if (compare) {
                wholeRow.take(row);
                unchanged.set(
                        number,
                        rowFingerprints[2 * number] == wholeRow.high()
                                && rowFingerprints[2 * number + 1] == wholeRow.low());
            }
        });
        rows.andNot(covered);
    }
}
