package dev.lakeferry.sync.internal.lineage;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.sink.engine.Commits;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.Snapshot;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.deletionvectors.Bitmap64DeletionVector;
import org.apache.paimon.deletionvectors.BitmapDeletionVector;
import org.apache.paimon.deletionvectors.DeletionVector;
import org.apache.paimon.deletionvectors.DeletionVectorsIndexFile;
import org.apache.paimon.deletionvectors.append.AppendDeleteFileMaintainer;
import org.apache.paimon.deletionvectors.append.BaseAppendDeleteFileMaintainer;
import org.apache.paimon.index.IndexFileHandler;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataFilePathFactory;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.manifest.FileKind;
import org.apache.paimon.manifest.IndexManifestEntry;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** What a step does to the target's files. Tasks gather it, and the committer turns it into Paimon's messages. */
@Internal
@SuppressWarnings("serial") // The lists are ArrayLists.
public final class FileChanges implements Serializable {
    private static final long serialVersionUID = 1L;

    /** All deleted rows of a file. It replaces the file's vector, since a rollback brings rows back. */
    private record Vector(TargetFile file, RoaringBitmap deleted) implements Serializable {}

    private final List<CommitMessage> written = new ArrayList<>();
    private final List<TargetFile> dropped = new ArrayList<>();
    private final List<Vector> vectors = new ArrayList<>();

    public FileChanges write(List<CommitMessage> messages) {
        written.addAll(messages);
        return this;
    }

    public FileChanges drop(List<TargetFile> files) {
        dropped.addAll(files);
        return this;
    }

    void hide(TargetFile file, RoaringBitmap deleted) {
        vectors.add(new Vector(file, deleted));
    }

    public void addAll(FileChanges other) {
        write(other.written).drop(other.dropped).vectors.addAll(other.vectors);
    }

    public List<CommitMessage> written() {
        return written;
    }

    /**
     * The messages of a commit on top of this snapshot. It writes the index files of the vectors.
     *
     * @param base null if the commit replaces all files
     * @throws IOException if a file that the step builds on is gone
     */
    public List<CommitMessage> on(FileStoreTable table, @Nullable Snapshot base) throws IOException {
        if (dropped.isEmpty() && vectors.isEmpty()) {
            return written;
        }
        List<TargetFile> touched = Stream.concat(
                        dropped.stream(), vectors.stream().map(Vector::file))
                .toList();
        Set<BinaryRow> partitions = touched.stream().map(TargetFile::partition).collect(Collectors.toSet());
        Set<String> needed = touched.stream().map(TargetFile::name).collect(Collectors.toCollection(HashSet::new));
        Commits.dataFiles(written).forEach(file -> needed.remove(file.fileName()));
        Map<String, ManifestEntry> live = new HashMap<>();
        TargetFiles.entries(table, needed.isEmpty() ? null : base, partitions, needed::contains)
                .forEachRemaining(file -> live.put(file.fileName(), file));
        if (live.size() < needed.size()) {
            throw new IOException("Cannot commit to %s: another job has replaced its files, so the step is done again."
                    .formatted(table.name()));
        }
        List<CommitMessage> messages = new ArrayList<>(written);
        for (TargetFile file : dropped) {
            ManifestEntry entry = requireNonNull(live.get(file.name()));
            messages.add(new CommitMessageImpl(
                    entry.partition(),
                    entry.bucket(),
                    entry.totalBuckets(),
                    new DataIncrement(List.of(), List.of(entry.file()), List.of()),
                    CompactIncrement.emptyIncrement()));
        }
        messages.addAll(indexChanges(table, base, partitions));
        return messages;
    }

    /** The same messages, as a compaction: readers of the table's changes are not sent its rows. */
    public static List<CommitMessage> asCompaction(List<CommitMessage> messages) {
        return messages.stream()
                .<CommitMessage>map(message -> {
                    DataIncrement data = ((CommitMessageImpl) message).newFilesIncrement();
                    return new CommitMessageImpl(
                            message.partition(),
                            message.bucket(),
                            message.totalBuckets(),
                            DataIncrement.emptyIncrement(),
                            new CompactIncrement(
                                    data.deletedFiles(),
                                    data.newFiles(),
                                    List.of(),
                                    data.newIndexFiles(),
                                    data.deletedIndexFiles()));
                })
                .toList();
    }

    /** Deletes the new files of a step that was never offered for a commit. */
    public void discard(FileStoreTable table) {
        for (CommitMessage message : written) {
            DataFilePathFactory paths =
                    table.store().pathFactory().createDataFilePathFactory(message.partition(), message.bucket());
            Commits.dataFiles(List.of(message))
                    .forEach(file -> table.fileIO().deleteFilesQuietly(file.collectFiles(paths)));
        }
    }

    private List<CommitMessage> indexChanges(FileStoreTable table, @Nullable Snapshot base, Set<BinaryRow> partitions) {
        IndexFileHandler indexes = table.store().newIndexFileHandler();
        Map<BinaryRow, List<IndexManifestEntry>> present = base == null
                ? Map.of()
                : indexes.scan(base, DeletionVectorsIndexFile.DELETION_VECTORS_INDEX).stream()
                        .collect(Collectors.groupingBy(IndexManifestEntry::partition));
        Map<BinaryRow, AppendDeleteFileMaintainer> maintainers = new HashMap<>();
        partitions.forEach(partition -> maintainers.put(
                partition,
                BaseAppendDeleteFileMaintainer.forUnawareAppend(
                        indexes, partition, present.getOrDefault(partition, List.of()))));
        dropped.forEach(
                file -> requireNonNull(maintainers.get(file.partition())).notifyRemovedDeletionVector(file.name()));
        for (Vector vector : vectors) {
            replace(
                    requireNonNull(maintainers.get(vector.file().partition())),
                    vector,
                    table.coreOptions().deletionVectorBitmap64());
        }
        List<CommitMessage> messages = new ArrayList<>();
        maintainers.forEach((partition, maintainer) -> {
            var change = new DataIncrement(List.of(), List.of(), List.of());
            maintainer
                    .persist()
                    .forEach(index -> (index.kind() == FileKind.ADD
                                    ? change.newIndexFiles()
                                    : change.deletedIndexFiles())
                            .add(index.indexFile()));
            if (!change.isEmpty()) {
                messages.add(new CommitMessageImpl(
                        partition,
                        BucketMode.UNAWARE_BUCKET,
                        table.coreOptions().bucket(),
                        change,
                        CompactIncrement.emptyIncrement()));
            }
        });
        return messages;
    }

    private static void replace(AppendDeleteFileMaintainer maintainer, Vector vector, boolean wide) {
        String file = vector.file().name();
        DeletionVector old = maintainer.getDeletionVector(file);
        var before = new RoaringBitmap();
        if (old != null) {
            old.forEachDeletedPosition(position -> before.add(Math.toIntExact(position)));
        }
        if (before.equals(vector.deleted())) {
            return;
        }
        maintainer.notifyRemovedDeletionVector(file);
        if (!vector.deleted().isEmpty()) {
            DeletionVector next = wide ? new Bitmap64DeletionVector() : new BitmapDeletionVector();
            vector.deleted().stream().forEach(next::delete);
            maintainer.notifyNewDeletionVector(file, next);
        }
    }
}
