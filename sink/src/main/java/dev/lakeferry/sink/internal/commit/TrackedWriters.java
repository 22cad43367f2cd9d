package dev.lakeferry.sink.internal.commit;

import dev.lakeferry.sink.engine.BucketWriters;
import dev.lakeferry.sink.engine.Placement;
import dev.lakeferry.sink.engine.WriteMode;
import dev.lakeferry.sink.internal.paimon.Bucket;
import dev.lakeferry.sink.internal.paimon.KeyIndexChanges;
import dev.lakeferry.sink.internal.paimon.SnapshotWatch;
import dev.lakeferry.sink.internal.state.Committable;
import dev.lakeferry.sink.internal.state.WriteResult;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiPredicate;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.Snapshot;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.metrics.MetricRegistry;
import org.apache.paimon.operation.RestoreFiles;
import org.apache.paimon.operation.WriteRestore;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Wraps the {@link BucketWriters} of the sink's writer, and keeps them right while other jobs compact, overwrite or
 * roll back the table.
 *
 * <p>It remembers which files each bucket's writer thinks that the bucket has. Before a checkpoint's first row, and
 * before its flush, it looks for other jobs' snapshots. If there is one, it works out what each bucket will hold once
 * this job's pending commits have landed, and reopens every writer that thinks otherwise. The committer leaves out a
 * compaction by the same {@link BucketLayout#admits rule}, so a change that comes after the flush is repaired at the
 * next checkpoint.
 */
@Internal
public final class TrackedWriters implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(TrackedWriters.class);

    /** Handed over, and not known to be committed or left out. */
    private record Pending(
            long identifier,
            CommitMessageImpl message,
            @Nullable String basis) {}

    private final FileStoreTable table;
    private final String commitUser;
    private final BucketWriters writers;
    private final boolean tracked;
    private final boolean writeOnly;
    private final SnapshotWatch watch;
    private final Map<Bucket, BucketFiles> writerView = new HashMap<>();
    private final Map<Bucket, List<Pending>> pending = new HashMap<>();

    /** The rows of writers that were closed, for the next commit. */
    private final List<CommitMessageImpl> fromClosedWriters = new ArrayList<>();

    private long handedOver = Committable.NONE;
    private long landed = Committable.NONE;
    private boolean mustCompare;
    private long compareUpTo = Committable.NONE;
    private boolean caughtUp;

    public TrackedWriters(
            FileStoreTable table, String commitUser, WriteMode mode, Placement placement, String[] spillFolders) {
        this.table = table;
        this.commitUser = commitUser;
        this.writers = new BucketWriters(table, commitUser, mode, placement, spillFolders);
        this.tracked = mode == WriteMode.MERGE
                && table.bucketMode() != BucketMode.BUCKET_UNAWARE
                && table.bucketMode() != BucketMode.POSTPONE_MODE;
        this.writeOnly = table.coreOptions().writeOnly();
        this.watch = new SnapshotWatch(table.snapshotManager());
        if (tracked) {
            writers.restoreThrough(new PendingAwareRestore());
        }
    }

    /** See {@link BucketWriters#reportTo}. */
    public void reportTo(MetricRegistry metrics) {
        writers.reportTo(metrics);
    }

    /** See {@link BucketWriters#write}. */
    public void write(InternalRow row, int bucket) throws Exception {
        if (!caughtUp) {
            // A row takes its sequence number now, and it must be above those of the table's rows.
            catchUp();
            caughtUp = true;
        }
        writers.write(row, bucket);
    }

    /** See {@link BucketWriters#prepareCommit}. */
    public List<WriteResult> prepareCommit(long identifier) throws Exception {
        long snapshot = catchUp();
        return handOver(identifier, snapshot, writers.prepareCommit(identifier));
    }

    /** See {@link BucketWriters#prepareLastCommit}. */
    public List<WriteResult> prepareLastCommit() throws Exception {
        long snapshot = catchUp();
        return handOver(Long.MAX_VALUE, snapshot, writers.prepareLastCommit(Long.MAX_VALUE));
    }

    /** See {@link BucketWriters#resumeCompaction}. */
    public void resumeCompaction(BiPredicate<BinaryRow, Integer> mine) throws Exception {
        writers.resumeCompaction(mine);
    }

    /** See {@link BucketWriters#compactionBacklog}. */
    public long compactionBacklog() {
        return writers.compactionBacklog();
    }

    @Override
    public void close() {
        writers.close();
    }

    /** Reopens the writers that another job has outdated. Returns the snapshot that all of them now agree with. */
    private long catchUp() throws Exception {
        if (!tracked) {
            return Long.MAX_VALUE;
        }
        readNewSnapshots();
        long snapshot = watch.seenId();
        if (mustCompare) {
            // The outcome of commits that were pending at the change is only predicted, so compare until they are done.
            mustCompare = pending.values().stream().flatMap(List::stream).anyMatch(p -> p.identifier() <= compareUpTo);
            Map<Bucket, BucketFiles> actual = BucketFiles.read(table, watch.seen(), writerView.keySet());
            actual.forEach(this::applyPending);
            for (var bucket : actual.entrySet()) {
                reopenIfStale(bucket.getKey(), bucket.getValue());
            }
        }
        if (!mustCompare) {
            writerView.keySet().removeIf(bucket -> !writers.isOpen(bucket) && !pending.containsKey(bucket));
        }
        return snapshot;
    }

    private void readNewSnapshots() {
        SnapshotWatch.Changes changes = watch.look();
        boolean changed = !changes.complete();
        for (Snapshot snapshot : changes.snapshots()) {
            boolean own = snapshot.commitUser().equals(commitUser);
            changed |= switch (snapshot.commitKind()) {
                case APPEND -> !own;
                case COMPACT -> !own && !writeOnly;
                case ANALYZE -> false;
                // Partition expiry overwrites under this job's own user.
                default -> true;
            };
            if (own) {
                dropCommitted(snapshot);
            }
        }
        if (changed) {
            mustCompare = true;
            compareUpTo = handedOver;
        }
    }

    /**
     * A commit's new files land first, and its compactions in a later snapshot or never. It also holds what was handed
     * over for aborted checkpoints before it.
     */
    private void dropCommitted(Snapshot own) {
        long decided = own.commitKind() == Snapshot.CommitKind.APPEND ? landed : own.commitIdentifier();
        landed = own.commitIdentifier();
        pending.values()
                .forEach(commits ->
                        commits.removeIf(commit -> commit.identifier() <= (commit.basis() == null ? landed : decided)));
        pending.values().removeIf(List::isEmpty);
    }

    /** Does to the table's files what the committer will. */
    private void applyPending(Bucket bucket, BucketFiles files) {
        for (Pending commit : pending.getOrDefault(bucket, List.of())) {
            if (commit.identifier() > landed) {
                files.apply(commit.message().newFilesIncrement());
            }
            CompactIncrement compaction = commit.message().compactIncrement();
            if (commit.basis() != null && files.layout().admits(compaction, commit.basis())) {
                files.apply(compaction);
            }
        }
        fromClosedWriters.stream()
                .filter(message -> Bucket.of(message).equals(bucket))
                .forEach(message -> files.apply(message.newFilesIncrement()));
    }

    private void reopenIfStale(Bucket bucket, BucketFiles actual) throws Exception {
        BucketFiles before = Objects.requireNonNull(writerView.get(bucket));
        boolean sameKeys = before.keyIndexName().equals(actual.keyIndexName());
        if (sameKeys
                && (writeOnly
                        ? actual.maxSequenceNumber() <= before.maxSequenceNumber()
                        : actual.layout().equals(before.layout()))) {
            return;
        }
        LOG.info("Opening bucket {} of {} anew: its files were changed.", bucket.number(), table.name());
        CommitMessageImpl rows = writers.forget(bucket);
        if (rows != null && !sameKeys) {
            throw KeyIndexChanges.reassigned();
        }
        if (rows != null) {
            fromClosedWriters.add(rows);
            actual.apply(rows.newFilesIncrement());
        }
        writerView.put(bucket, actual);
        if (BucketWriters.dependsOnCompaction(table.coreOptions())) {
            writers.compact(bucket);
        }
    }

    private List<WriteResult> handOver(long identifier, long snapshot, List<CommitMessage> flushed) {
        List<WriteResult> written = new ArrayList<>();
        fromClosedWriters.forEach(rows -> written.add(new WriteResult(rows, null, snapshot)));
        fromClosedWriters.clear();
        for (CommitMessage message : flushed) {
            written.add(
                    new WriteResult(message, tracked ? updateWriterView((CommitMessageImpl) message) : null, snapshot));
        }
        if (tracked) {
            for (WriteResult files : written) {
                pending.computeIfAbsent(Bucket.of(files.message()), bucket -> new ArrayList<>())
                        .add(new Pending(identifier, (CommitMessageImpl) files.message(), files.basis()));
            }
        }
        handedOver = identifier;
        caughtUp = false;
        return written;
    }

    /** Follows a writer, which goes on as if the message were committed. Returns the basis of its compaction. */
    private @Nullable String updateWriterView(CommitMessageImpl message) {
        BucketFiles files = Objects.requireNonNull(writerView.get(Bucket.of(message)));
        files.apply(message.newFilesIncrement());
        if (writeOnly) {
            files.forgetOlderFiles();
        }
        if (message.compactIncrement().isEmpty()) {
            return null;
        }
        String basis = files.layout().basis();
        files.apply(message.compactIncrement());
        return basis;
    }

    /** Gives a new writer the bucket as it will be once this job's pending commits have landed. */
    private final class PendingAwareRestore implements WriteRestore {
        @Override
        public long latestCommittedIdentifier(String user) {
            return landed;
        }

        @Override
        public RestoreFiles restoreFiles(
                BinaryRow partition, int number, boolean keyIndex, boolean vectors, boolean otherIndexes) {
            readNewSnapshots();
            RestoreFiles stored = watch.seen() == null
                    ? RestoreFiles.empty()
                    : writers.restoreAt(watch.seenId())
                            .restoreFiles(partition, number, keyIndex, vectors, otherIndexes);
            var bucket = new Bucket(partition, number);
            BucketFiles files = BucketFiles.of(stored);
            applyPending(bucket, files);
            writerView.put(bucket, files);
            return files.replacing(stored);
        }
    }
}
