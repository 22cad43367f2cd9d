package dev.lakeferry.sync.internal.lineage;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.sink.engine.BucketWriters;
import dev.lakeferry.sink.engine.Commits;
import dev.lakeferry.sink.engine.WriteMode;
import dev.lakeferry.source.engine.IcebergSplitReader;
import dev.lakeferry.source.engine.S3Object;
import dev.lakeferry.source.engine.SplitBatches;
import dev.lakeferry.source.engine.WholeParquetFile;
import dev.lakeferry.source.model.FileTask;
import dev.lakeferry.source.model.IcebergSplit;
import dev.lakeferry.source.model.ReadSpec;
import dev.lakeferry.sync.internal.table.TargetEncoder;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.migrate.FileMetaUtils;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Carries out {@link GroupTask}s for one step, on a reader's fetcher thread. */
@Internal
@SuppressWarnings("try") // Paimon's close() declares Exception.
public final class GroupWriter {
    private final FileStoreTable table;
    private final ReadSpec read;
    private final Attempt attempt;
    private final IcebergSplitReader reads;
    private final String[] spillFolders;
    private final CopyRule copies;
    private final FileCopier copier = new FileCopier();
    private final TargetEncoder encoder;

    /**
     * What became of a task.
     *
     * @param rows how many live rows were written
     * @param copiedBytes of a source file that needed no decoding
     */
    public record Result(FileChanges changes, long rows, long copiedBytes, long decodedBytes) {}

    public GroupWriter(
            FileStoreTable table, ReadSpec read, Attempt attempt, IcebergSplitReader reads, String[] spillFolders) {
        this.table = table;
        this.read = read;
        this.attempt = attempt;
        this.reads = reads;
        this.spillFolders = spillFolders.clone();
        this.copies = new CopyRule(read, table.schema());
        this.encoder = new TargetEncoder(read, table.schema());
    }

    /** Carries out a task, whose source files are these. */
    public Result run(GroupTask task, IcebergSplit files) throws Exception {
        IcebergSplitReader.Selection live = reads.select(files, read);
        long rows = live.positions().stream()
                .mapToLong(RoaringBitmap::getLongCardinality)
                .sum();
        boolean deletes =
                files.tasks().stream().anyMatch(file -> !file.liveUnder().isEmpty());
        long digest = deletes ? digest(live.positions()) : 0;
        var changes = new FileChanges();
        FileGroup old = task.old();
        if (old != null) {
            Label was = old.label();
            if (was.whole() && rows > 0) {
                hideDeleted(old.files(), task.list(), live.positions(), changes);
                return new Result(changes, 0, 0, 0);
            }
            // Deletes only take rows away from a group that had none, so there the count tells.
            if (!was.whole() && was.rows() == rows && (was.live() == 0 || was.live() == digest)) {
                if (table.coreOptions().deletionVectorsEnabled()) {
                    // Any vector on these files is another job's.
                    old.files().forEach(file -> changes.hide(file, new RoaringBitmap()));
                }
                return new Result(changes, 0, 0, 0);
            }
            changes.drop(old.files());
        }
        long all = task.list().sources().stream()
                .mapToLong(SourceList.Source::rows)
                .sum();
        boolean whole = table.coreOptions().deletionVectorsEnabled()
                && !read.filtered()
                && task.partition() != null
                && rows > 0;
        boolean everyRow = whole || (rows == all && !read.filtered());
        var label = new Label(
                task.sourcePartition(),
                files.tasks().size(),
                task.list().id(),
                whole,
                whole ? all : rows,
                everyRow ? 0 : digest,
                ThreadLocalRandom.current().nextInt());
        FileStoreTable named = attempt.naming(table, label.text());
        IcebergSplit undeleted = withoutDeletes(files);

        CommitMessage copy = everyRow ? copy(named, task, undeleted) : null;
        List<CommitMessage> written = copy != null
                ? List.of(copy)
                : write(named, task, whole && deletes ? reads.rows(undeleted, read) : live.rows());
        changes.write(withList(written, task.list()));
        if (whole && rows < all) {
            List<TargetFile> made = Commits.dataFiles(written)
                    .map(file -> TargetFile.of(requireNonNull(task.partition()), file))
                    .sorted(Comparator.comparingInt(TargetFile::number))
                    .toList();
            hideDeleted(made, task.list(), live.positions(), changes);
        }
        long bytes =
                files.tasks().stream().mapToLong(file -> file.file().bytes()).sum();
        return new Result(changes, rows, copy == null ? 0 : bytes, copy == null ? bytes : 0);
    }

    private @Nullable CommitMessage copy(FileStoreTable named, GroupTask task, IcebergSplit files) throws IOException {
        if (task.partition() == null
                || files.tasks().size() > 1
                || !copies.mayCopy(files.tasks().get(0).file())) {
            return null;
        }
        WholeParquetFile file = reads.parquetFile(files, read);
        long bytes = files.tasks().get(0).file().bytes();
        S3Object object =
                bytes >= ServerCopy.FEWEST_BYTES && bytes <= ServerCopy.MOST_BYTES ? reads.s3Object(files) : null;
        return copies.fits(file) ? copier.copy(file, object, named, task.partition()) : null;
    }

    private List<CommitMessage> write(FileStoreTable named, GroupTask task, SplitBatches<RowData> rows)
            throws Exception {
        try (rows;
                var writers = new BucketWriters(named, attempt.id(), WriteMode.OVERWRITE, spillFolders)) {
            for (SplitBatches.Batch<RowData> batch = rows.next(); batch != null; batch = rows.next()) {
                encoder.write(batch, writers);
                if (reads.cancelled()) {
                    throw new CancellationException();
                }
            }
            List<CommitMessage> written = writers.prepareLastCommit(0);
            if (task.partition() != null
                    && written.stream().anyMatch(message -> !message.partition().equals(task.partition()))) {
                new FileChanges().write(written).discard(table);
                throw new Refusal(
                        "Cannot fill the partitions of %s: a source file holds times outside the partition that its manifest names. Rewrite the source's data files."
                                .formatted(table.name()));
            }
            return written;
        }
    }

    private List<CommitMessage> withList(List<CommitMessage> written, SourceList list) throws IOException {
        List<CommitMessage> messages = new ArrayList<>();
        for (CommitMessage message : written) {
            List<DataFileMeta> files = new ArrayList<>();
            for (DataFileMeta file :
                    ((CommitMessageImpl) message).newFilesIncrement().newFiles()) {
                files.add(list.attachTo(table, message.partition(), file));
            }
            messages.add(FileMetaUtils.createCommitMessage(
                    message.partition(), table.coreOptions().bucket(), files));
        }
        return messages;
    }

    /** The group's files, one after another, hold the sources' rows, one after another. */
    private static void hideDeleted(
            List<TargetFile> files, SourceList list, List<RoaringBitmap> live, FileChanges changes) {
        var deleted = new RoaringBitmap();
        long start = 0;
        for (int i = 0; i < live.size(); i++) {
            long rows = list.sources().get(i).rows();
            deleted.or(RoaringBitmap.addOffset(RoaringBitmap.flip(live.get(i), 0, rows), start));
            start += rows;
        }
        start = 0;
        for (TargetFile file : files) {
            RoaringBitmap own = RoaringBitmap.and(deleted, RoaringBitmap.bitmapOfRange(start, start + file.rows()));
            changes.hide(file, RoaringBitmap.addOffset(own, -start));
            start += file.rows();
        }
    }

    /** Over the runs of live positions, so that it does not depend on how a bitmap is laid out. Never 0. */
    private static long digest(List<RoaringBitmap> live) throws NoSuchAlgorithmException {
        var digest = MessageDigest.getInstance("SHA-256");
        var run = ByteBuffer.allocate(3 * Long.BYTES);
        for (int i = 0; i < live.size(); i++) {
            RoaringBitmap rows = live.get(i);
            for (long from = rows.nextValue(0); from >= 0; ) {
                long to = rows.nextAbsentValue((int) from);
                digest.update(run.clear().putLong(i).putLong(from).putLong(to).flip());
                from = rows.nextValue((int) to);
            }
        }
        return ByteBuffer.wrap(digest.digest()).getLong() | 1;
    }

    private static IcebergSplit withoutDeletes(IcebergSplit files) {
        return files.withTasks(files.tasks().stream()
                .map(task -> FileTask.whole(task.side(), task.file(), task.constants(), List.of(), null))
                .toList());
    }
}
