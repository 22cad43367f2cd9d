package dev.lakeferry.app.mirror;

import org.apache.paimon.table.FileStoreTable;

/** A keyed table with deletion vectors hides new files from readers until a second snapshot has compacted them. */
public final class HiddenRows {
    private HiddenRows() {}

    /** Whether the latest snapshot has such files, and so still reads as the position before. */
    public static boolean in(FileStoreTable table, Position.Found found) {
        return found.latest() != null
                && !table.primaryKeys().isEmpty()
                && table.coreOptions().deletionVectorsEnabled()
                && table.store()
                        .newScan()
                        .withSnapshot(found.latest())
                        .withLevel(0)
                        .dropStats()
                        .readFileIterator()
                        .hasNext();
    }
}
