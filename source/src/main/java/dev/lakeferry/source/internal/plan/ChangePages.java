package dev.lakeferry.source.internal.plan;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.CloseableIterator;

/**
 * Cuts a list of changed files into pages of bounded size, so that the enumerator's heap and state stay bounded. The
 * step's plan and {@link KeyCheck} read through it.
 */
@Internal
public final class ChangePages implements Closeable {

    private final CloseableIterable<FileChange> changes;
    private final CloseableIterator<FileChange> iterator;
    private final SplitPacker packer;

    public ChangePages(CloseableIterable<FileChange> changes, SplitPacker packer) {
        this.changes = changes;
        this.iterator = changes.iterator();
        this.packer = packer;
    }

    public boolean hasNext() {
        return iterator.hasNext();
    }

    public List<FileChange> next() {
        List<FileChange> page = new ArrayList<>();
        int tasks = 0;
        long deletes = 0;
        while (tasks < packer.limits().pageTasks() && deletes < packer.limits().pageDeletes() && iterator.hasNext()) {
            FileChange change = iterator.next();
            page.add(change);
            int slices = packer.tasksOf(change);
            tasks += slices;
            deletes += (long) slices * change.task().deleteCount();
        }
        return page;
    }

    @Override
    public void close() throws IOException {
        iterator.close();
        changes.close();
    }
}
