package dev.lakeferry.sink.engine;

import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.operation.BaseAppendFileStoreWrite;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.SpecialFields;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;

/** What a table with {@code row-tracking.enabled} needs of its writers. Paimon's commit gives the rows their ids. */
final class RowTracking {
    private RowTracking() {}

    /**
     * The commit gives a file the snapshot's id as its sequence number only if it has 0, and a writer that lives through
     * several commits counts on from file to file.
     */
    static CommitMessage forCommit(FileStoreTable table, CommitMessageImpl message) {
        if (!table.coreOptions().rowTrackingEnabled()) {
            return message;
        }
        DataIncrement data = message.newFilesIncrement();
        var unnumbered = new DataIncrement(
                data.newFiles().stream()
                        .map(file -> file.assignSequenceNumber(0, 0))
                        .toList(),
                data.deletedFiles(),
                data.changelogFiles(),
                data.newIndexFiles(),
                data.deletedIndexFiles());
        return new CommitMessageImpl(
                message.partition(), message.bucket(), message.totalBuckets(), unnumbered, message.compactIncrement());
    }

    /** A merged file must store its rows' ids and sequence numbers, which no longer follow from their place. */
    static void keepInCompaction(FileStoreTable table, BaseAppendFileStoreWrite write) {
        if (table.coreOptions().rowTrackingEnabled()) {
            write.withWriteType(SpecialFields.rowTypeWithRowTracking(table.rowType()));
        }
    }
}
