package dev.lakeferry.source.internal.scan;

import dev.lakeferry.source.internal.rows.EqualityKeys;
import dev.lakeferry.source.internal.rows.RowSelector;
import dev.lakeferry.source.internal.rows.TableFiles;
import dev.lakeferry.source.model.FileTask;
import dev.lakeferry.source.model.IcebergSplit;
import dev.lakeferry.source.model.ReadSpec;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.roaringbitmap.RoaringBitmap;

/**
 * Cuts a page of splits to an exact number of rows, so that parallel readers need not count together. It counts by
 * manifest where it can, and reads delete files and filter columns where it must.
 */
final class RowLimit {
    private final TableFiles files;
    private final RowSelector selector;
    private final ReadSpec read;
    private final long allowed;
    private long taken;

    RowLimit(Table table, ReadSpec read, long allowed) {
        this.files = new TableFiles(table, () -> Thread.currentThread().isInterrupted());
        this.selector = new RowSelector(files, read, new EqualityKeys());
        this.read = read;
        this.allowed = allowed;
    }

    long taken() {
        return taken;
    }

    List<IcebergSplit> cut(List<IcebergSplit> splits) throws IOException {
        List<IcebergSplit> kept = new ArrayList<>();
        for (IcebergSplit split : splits) {
            List<FileTask> tasks = new ArrayList<>();
            for (FileTask task : split.tasks()) {
                if (taken < allowed) {
                    RoaringBitmap rows = rowsOf(task);
                    long take = Math.min(rows.getLongCardinality(), allowed - taken);
                    if (take > 0) {
                        tasks.add(task.endingAt(rows.select((int) take - 1) + 1L));
                        taken += take;
                    }
                }
            }
            if (!tasks.isEmpty()) {
                kept.add(IcebergSplit.of(files.table(), tasks, false, split.eventTime()));
            }
        }
        return kept;
    }

    private RoaringBitmap rowsOf(FileTask task) throws IOException {
        RoaringBitmap rows = selector.of(List.of(task)).get(0);
        if (task.length() == task.file().bytes()) {
            return rows;
        }
        var inSlice = new RoaringBitmap();
        files.forEach(task, new Schema(), read.time(), rows, (row, position) -> inSlice.add(position));
        return inSlice;
    }
}
