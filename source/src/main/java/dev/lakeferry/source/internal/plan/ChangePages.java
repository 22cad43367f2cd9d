package dev.lakeferry.source.internal.plan;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.CloseableIterator;

/** Hands out a wave's changes in pages of bounded size, so that the enumerator's heap and state stay bounded. */
@Internal
public final class ChangePages implements Closeable {

    private final CloseableIterable<Change> changes;
    private final CloseableIterator<Change> iterator;
    private final Packer packer;

    public ChangePages(CloseableIterable<Change> changes, Packer packer) {
        this.changes = changes;
        this.iterator = changes.iterator();
        this.packer = packer;
    }

    public boolean hasNext() {
        return iterator.hasNext();
    }

    public List<Change> next() {
        List<Change> page = new ArrayList<>();
        int tasks = 0;
        long deletes = 0;
        while (tasks < packer.budget().pageTasks() && deletes < packer.budget().pageDeletes() && iterator.hasNext()) {
            Change change = iterator.next();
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
