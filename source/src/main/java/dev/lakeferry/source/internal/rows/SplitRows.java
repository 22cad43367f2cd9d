package dev.lakeferry.source.internal.rows;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.source.internal.format.FileRows;
import dev.lakeferry.source.internal.format.RowBatch;
import dev.lakeferry.source.model.FileTask;
import dev.lakeferry.source.model.IcebergSplit;
import dev.lakeferry.source.model.IcebergSplit.Resume;
import dev.lakeferry.source.model.ReadSpec;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expressions;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * The rows of one split, batch by batch, from its resume point. The engine's split reader opens it, on the fetcher's
 * thread.
 */
@Internal
public final class SplitRows implements Closeable {
    private final TableFiles files;
    private final ReadSpec read;
    private final List<FileTask> tasks;
    private final List<RoaringBitmap> wanted;
    private final int firstWanted;
    private final RowKindMapper kinds;
    private final ReadAhead ahead;
    private int task;
    private long toSkip;
    private @Nullable FileRows rows;

    /** Reads the split's deletes, which can take long. */
    public SplitRows(TableFiles files, ReadSpec read, EqualityKeys equalityKeys, IcebergSplit split)
            throws IOException {
        Resume resume = split.resume();
        this.files = files;
        this.read = read;
        this.tasks = split.tasks();
        this.task = resume.task();
        this.toSkip = resume.skipRows();
        this.kinds = new RowKindMapper(read, files.table().name());
        // A join needs the finished tasks too.
        this.firstWanted = split.joined() ? 0 : task;
        this.wanted = new RowSelector(files, read, equalityKeys).of(tasks.subList(firstWanted, tasks.size()));
        this.ahead =
                new ReadAhead(files, tasks, i -> !wanted.get(i - firstWanted).isEmpty());
        if (split.joined()) {
            new KeyJoin(files, read).apply(tasks, wanted);
        }
        if (task < tasks.size()) {
            wanted.get(task - firstWanted).remove(0L, resume.position());
        }
    }

    /** The positions of the rows to come, for each task from the resume point on. */
    public List<RoaringBitmap> positions() {
        return wanted;
    }

    /** The next batch, or null at the end of the split. */
    public @Nullable TaskBatch next() throws IOException {
        for (; task < tasks.size(); task++) {
            FileTask current = tasks.get(task);
            RoaringBitmap positions = wanted.get(task - firstWanted);
            if (rows == null && !positions.isEmpty()) {
                Schema columns = kinds.keysOnly(current.side()) ? read.keyColumns() : read.output();
                rows = files.open(ahead.take(task), current, columns, read.time(), Expressions.alwaysTrue(), positions);
            } else if (current.file().rows() == 0) {
                files.forEach(current.file(), new Schema(), (row, position) -> {});
            }
            long toSkipBefore = toSkip;
            for (RowBatch batch = rows == null ? null : rows.next();
                    batch != null;
                    batch = requireNonNull(rows).next()) {
                int skipped = (int) Math.min(toSkip, batch.size());
                toSkip -= skipped;
                if (skipped < batch.size()) {
                    return new TaskBatch(task, current, batch, skipped, kinds);
                }
                batch.recycle();
            }
            // Iceberg 1.11 may count from a file with no rows that comes before the one it was reading.
            if (toSkip > 0 && toSkip < toSkipBefore) {
                throw new Refusal(
                        "Cannot go on reading %s: the stock source had emitted more rows of it than this job finds there. Give this job the filter that the stock job had."
                                .formatted(current.file().path()));
            }
            close();
        }
        return null;
    }

    @Override
    public void close() throws IOException {
        if (rows != null) {
            rows.close();
            rows = null;
        }
    }
}
