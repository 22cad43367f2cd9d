package dev.lakeferry.sink;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.apache.flink.util.function.RunnableWithException;
import org.apache.paimon.Snapshot;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.manifest.BucketEntry;
import org.apache.paimon.manifest.ManifestList;
import org.apache.paimon.operation.FileStoreCommitImpl;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.types.RowKind;

/** Another job on the same table, made of Paimon's own API alone. */
@SuppressWarnings("try") // Paimon's close() declares Exception.
final class Neighbour {
    static final String USER = "neighbour";

    private Neighbour() {}

    static void compact(FileStoreTable table) throws Exception {
        planCompaction(table).run();
    }

    /** Compacts every bucket fully. The result commits that. */
    static RunnableWithException planCompaction(FileStoreTable stored) throws Exception {
        FileStoreTable table = stored.copy(Map.of("write-only", "false", "compaction.force-rewrite-all-files", "true"));
        try (IOManager disk = disk(table);
                var write = table.newWrite(USER).withIOManager(disk)) {
            for (BucketEntry bucket : table.store().newScan().readBucketEntries()) {
                write.compact(bucket.partition(), bucket.bucket(), true);
            }
            List<CommitMessage> messages = write.prepareCommit(true, 1);
            return () -> commit(table, messages, null);
        }
    }

    static void write(FileStoreTable table, int bucket, String rows) throws Exception {
        commit(table, files(table, bucket, rows, false), null);
    }

    static void overwrite(FileStoreTable table, int bucket, String rows) throws Exception {
        commit(table, files(table, bucket, rows, true), Map.of());
    }

    static void rollBackAsLatest(FileStoreTable table, long snapshotId) throws Exception {
        table.createTag("back", snapshotId);
        try (var commit = table.newCommit(USER)) {
            assertThat(commit.rollbackToAsLatest(table.tagManager().getOrThrow("back")))
                    .isTrue();
        }
    }

    static void compactManifests(FileStoreTable table) throws Exception {
        try (var commit = table.newCommit(USER)) {
            commit.compactManifests();
        }
    }

    /** What the repair of a table with a lost manifest commits, here with none lost. */
    static void replaceManifestList(FileStoreTable table) {
        Snapshot latest = table.snapshotManager().latestSnapshot();
        ManifestList lists = table.store().manifestListFactory().create();
        try (var commit = (FileStoreCommitImpl) table.store().newCommit(USER, table)) {
            assertThat(commit.replaceManifestList(
                            latest,
                            latest.totalRecordCount(),
                            lists.write(lists.readDataManifests(latest)),
                            lists.write(List.of())))
                    .isTrue();
        }
    }

    /** Rows as {@link Rows#parse} reads them, in Paimon's form. */
    static List<InternalRow> rows(String text) {
        return Rows.parse(text).stream()
                .<InternalRow>map(row -> GenericRow.ofKind(
                        RowKind.fromByteValue(row.getRowKind().toByteValue()),
                        BinaryString.fromString(row.getString(0).toString()),
                        row.getInt(1),
                        row.isNullAt(2) ? null : row.getLong(2),
                        null))
                .toList();
    }

    private static List<CommitMessage> files(FileStoreTable table, int bucket, String rows, boolean afresh)
            throws Exception {
        try (IOManager disk = disk(table);
                var write = table.newWrite(USER).withIOManager(disk).withIgnorePreviousFiles(afresh)) {
            for (InternalRow row : rows(rows)) {
                write.write(row, bucket);
            }
            return write.prepareCommit(true, 1);
        }
    }

    private static void commit(FileStoreTable table, List<CommitMessage> messages, Map<String, String> overwrite)
            throws Exception {
        try (var commit = table.newCommit(USER).withOverwrite(overwrite)) {
            commit.commit(1, messages);
        }
    }

    private static IOManager disk(FileStoreTable table) {
        return IOManager.create(table.location().getParent().toUri().getPath());
    }
}
