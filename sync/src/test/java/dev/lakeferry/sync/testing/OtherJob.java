package dev.lakeferry.sync.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.sink.PaimonTables;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.paimon.append.AppendCompactTask;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.serializer.InternalRowSerializer;
import org.apache.paimon.deletionvectors.BitmapDeletionVector;
import org.apache.paimon.deletionvectors.append.BaseAppendDeleteFileMaintainer;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.manifest.IndexManifestEntry;
import org.apache.paimon.operation.BaseAppendFileStoreWrite;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.table.source.DataSplit;

/** What other jobs do to a target, through Paimon's own API. */
public record OtherJob(Path folder) {

    public FileStoreTable table() {
        return PaimonTables.load(folder);
    }

    public void compactFully() throws Exception {
        var builder = table().newBatchWriteBuilder();
        try (var disk = IOManager.create(folder.resolveSibling("spill").toString());
                var write = builder.newWrite().withIOManager(disk);
                var commit = builder.newCommit()) {
            for (DataSplit split : table().newSnapshotReader().read().dataSplits()) {
                write.compact(split.partition(), split.bucket(), true);
            }
            commit.commit(((org.apache.paimon.table.sink.BatchTableWrite) write).prepareCommit());
        }
    }

    /** Merges the files of each partition that has several, in a table with no buckets. */
    public void mergeFiles() throws Exception {
        FileStoreTable table = table();
        var write = (BaseAppendFileStoreWrite) table.store().newWrite("merger");
        List<CommitMessage> messages = new ArrayList<>();
        for (DataSplit split : table.newSnapshotReader().read().dataSplits()) {
            if (split.dataFiles().size() > 1) {
                messages.add(new AppendCompactTask(split.partition(), split.dataFiles()).doCompact(table, write));
            }
        }
        write.close();
        try (var commit = table.newCommit("merger")) {
            commit.commit(messages);
        }
    }

    /** As an UPDATE that changes no value, in a table with no key: it hides a file's first row, and writes that row again. */
    public void moveARow() throws Exception {
        FileStoreTable table = table();
        DataSplit split = table.newSnapshotReader().read().dataSplits().get(0);
        var vectors = BaseAppendDeleteFileMaintainer.forUnawareAppend(
                table.store().newIndexFileHandler(), table.latestSnapshot().orElseThrow(), split.partition());
        var first = new BitmapDeletionVector();
        first.delete(0);
        vectors.notifyNewDeletionVector(split.dataFiles().get(0).fileName(), first);
        var builder = table.newBatchWriteBuilder();
        try (var rows = table.newRead().createReader(split).toCloseableIterator();
                var write = builder.newWrite();
                var commit = builder.newCommit()) {
            write.write(rows.next());
            List<CommitMessage> messages = new ArrayList<>(write.prepareCommit());
            messages.add(new CommitMessageImpl(
                    split.partition(),
                    0,
                    -1,
                    DataIncrement.indexIncrement(vectors.persist().stream()
                            .map(IndexManifestEntry::indexFile)
                            .toList()),
                    CompactIncrement.emptyIncrement()));
            commit.commit(messages);
        }
    }

    public void compactManifests() throws Exception {
        long before = table().snapshotManager().latestSnapshotId();
        try (var commit = table().newCommit("manifest-compactor")) {
            commit.compactManifests();
        }
        assertThat(table().snapshotManager().latestSnapshotId()).isGreaterThan(before);
    }

    /** As a sort compaction does, and with {@code change} as a careless one would. */
    public void rewrite(UnaryOperator<List<InternalRow>> change) throws Exception {
        FileStoreTable table = table();
        var serializer = new InternalRowSerializer(table.rowType());
        List<InternalRow> rows = new ArrayList<>();
        var read = table.newReadBuilder();
        read.newRead().createReader(read.newScan().plan()).forEachRemaining(row -> rows.add(0, serializer.copy(row)));
        var builder = table.newBatchWriteBuilder().withOverwrite();
        try (var write = builder.newWrite();
                var commit = builder.newCommit()) {
            for (InternalRow row : change.apply(rows)) {
                write.write(row);
            }
            commit.commit(write.prepareCommit());
        }
    }

    public void write(long id) throws Exception {
        var builder = table().newBatchWriteBuilder();
        try (var write = builder.newWrite();
                var commit = builder.newCommit()) {
            write.write(order(id));
            commit.commit(write.prepareCommit());
        }
    }

    public void alter(SchemaChange... changes) throws Exception {
        for (SchemaChange change : changes) {
            table().schemaManager().commitChanges(change);
        }
    }

    public static GenericRow order(long id) {
        return GenericRow.of(id, BinaryString.fromString("foreign"), 0, null);
    }
}
