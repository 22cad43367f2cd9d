package dev.lakeferry.sink.internal.table;

import java.io.Closeable;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.table.FileStoreTable;

/** What {@link TableAccess#load} returns. It keeps programs of the first release working. */
@Internal
public record OpenTable(dev.lakeferry.sink.engine.OpenTable open) implements Closeable {
    public FileStoreTable table() {
        return open.table();
    }

    @Override
    public void close() {
        open.close();
    }
}
