package dev.lakeferry.sink.engine;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.sink.internal.paimon.Bucket;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiPredicate;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.IOUtils;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.CoreOptions.LookupCompactMode;
import org.apache.paimon.FileStore;
import org.apache.paimon.compression.CompressOptions;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.disk.FileIOChannel;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.disk.IOManagerImpl;
import org.apache.paimon.fs.Path;
import org.apache.paimon.io.BundleRecords;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.metrics.MetricRegistry;
import org.apache.paimon.operation.AbstractFileStoreWrite;
import org.apache.paimon.operation.FileSystemWriteRestore;
import org.apache.paimon.operation.WriteRestore;
import org.apache.paimon.options.MemorySize;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.table.sink.TableWriteImpl;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.utils.SegmentsCache;
import org.jspecify.annotations.Nullable;

/**
 * The writers of the buckets that one task owns, for the sink's writer and for sync's. They share a heap buffer of
 * {@code write-buffer-size}, which spills to disk, and one compaction thread. Call it from one thread.
 *
 * <p>A bucket's writer reads the table's files when its first row comes, and goes on from their sequence numbers. So
 * every earlier commit must be in the table by then, and what {@link #prepareCommit} returns must be committed in
 * order. A commit's compaction may be left out only if these writers are then thrown away.
 */
@Internal
@SuppressWarnings("try") // Paimon's close() declares Exception.
public final class BucketWriters implements AutoCloseable {
    /** A bucket takes its share of the write buffer in pieces of at least this size. */
    private static final int PAGE_BYTES = 64 << 10;

    private static final int FEWEST_BUCKETS = 64;

    /** Small manifests, for all writers of the process. The garbage collector may take them back. */
    private static final SegmentsCache<Path> MANIFESTS =
            new SegmentsCache<>(PAGE_BYTES, MemorySize.ofMebiBytes(128), 1 << 20, Duration.ofMinutes(10), true);

    private final String commitUser;
    private final WriteMode mode;
    private final Placement placement;
    private final RowKeys keys;
    private final IOManager spill;
    private final FullCompactionSchedule fullCompaction;
    private final Set<Bucket> awaitingFullCompaction = new HashSet<>();
    private final boolean insertOnly;
    private final int mostOpen;
    private FileStoreTable table;
    private TableWriteImpl<?> write;
    private FileStoreTable tuned;
    private PartitionFolders folders;
    private @Nullable WriteRestore restore;
    private @Nullable MetricRegistry metrics;
    private @Nullable DeferredRows deferred;
    private @Nullable DirectWrite direct;
    private int rowsUntilCount;
    private volatile long backlog;

    /** The files must be committed under {@code commitUser}, or idle buckets' writers are never freed. */
    public BucketWriters(FileStoreTable table, String commitUser, WriteMode mode, String[] spillFolders) {
        this(table, commitUser, mode, Placement.of(table.schema()), spillFolders);
    }

    /** For rows that were routed by {@code placement}. */
    public BucketWriters(
            FileStoreTable table, String commitUser, WriteMode mode, Placement placement, String[] spillFolders) {
        this.placement = placement;
        this.keys = new RowKeys(table.schema());
        this.table = table;
        this.commitUser = commitUser;
        this.mode = mode;
        this.spill = new IOManagerImpl(spillFolders) {
            // The prefix of a lookup file holds the partition's values unescaped, slashes included, so it is left out.
            @Override
            public FileIOChannel.ID createChannel(String prefix) {
                return createChannel();
            }
        };
        this.fullCompaction = new FullCompactionSchedule(table.coreOptions());
        this.insertOnly = table.primaryKeys().isEmpty() && !table.coreOptions().ignoreDelete();
        this.folders = new PartitionFolders(table, table.rowType());
        this.tuned = tune(table);
        this.write = open(tuned);
        this.direct = DirectWrite.of(tuned, write.getWrite());
        CoreOptions options = table.coreOptions();
        long pages = options.writeBufferSize() / Math.max(options.pageSize(), PAGE_BYTES);
        this.mostOpen = (int) Math.max(FEWEST_BUCKETS, pages / 4);
    }

    /** Whether readers miss rows or changelog until a compaction, so that {@link #resumeCompaction} has work. */
    public static boolean dependsOnCompaction(CoreOptions options) {
        return !options.writeOnly()
                && options.bucket() != BucketMode.POSTPONE_BUCKET
                && (options.needLookup() || new FullCompactionSchedule(options).isOn());
    }

    /** Spilled rows are read once and deleted, so unless told otherwise they get a faster codec than the default. */
    public static CompressOptions spillCompression(CoreOptions options) {
        CompressOptions typed = options.spillCompressOptions();
        return options.toConfiguration().contains(CoreOptions.SPILL_COMPRESSION)
                ? typed
                : new CompressOptions("lz4", typed.zstdLevel());
    }

    /** The row may be reused once this returns. */
    public void write(InternalRow row, int routed) throws Exception {
        if (insertOnly && row.getRowKind().isRetract() && !ignoredUpdateBefore(row)) {
            throw new Refusal(
                    "Cannot write a %s row to %s, which has no primary key. Give the table a key, or set ignore-delete=true."
                            .formatted(row.getRowKind(), table.name()));
        }
        folders.check(row);
        if (--rowsUntilCount < 0) {
            deferIfCrowded();
        }
        int bucket = placement.bucket(routed);
        if (deferred != null) {
            deferred.add(row, bucket);
        } else if (direct == null || !direct.write(row, bucket)) {
            placement.write(write, keys, row, bucket);
        }
    }

    /** Takes a {@link RowRouter#bundle} for a table with no buckets. False, with nothing done, if it must get each row. */
    public boolean append(BundleRecords rows) throws Exception {
        return direct != null && direct.append(rows);
    }

    /**
     * Flushes every bucket and hands over its new files. It waits for compaction where lookup, deletion vectors or a
     * full compaction that is due need it.
     *
     * @param identifier no lower than that of the commit that will hold these files, and never falling
     */
    public List<CommitMessage> prepareCommit(long identifier) throws Exception {
        boolean full = fullCompaction.isDue(identifier);
        return flush(identifier, full, full || table.coreOptions().prepareCommitWaitCompaction());
    }

    /** As {@link #prepareCommit}, when no more rows will come: it finishes every compaction that is owed. */
    public List<CommitMessage> prepareLastCommit(long identifier) throws Exception {
        CoreOptions options = tuned.coreOptions();
        if (dependsOnCompaction(options)
                && options.needLookup()
                && options.lookupCompact() == LookupCompactMode.GENTLE) {
            switchTo(table.copyWithoutTimeTravel(Map.of(CoreOptions.LOOKUP_COMPACT.key(), "radical")));
        }
        return flush(identifier, fullCompaction.isOn(), true);
    }

    /**
     * Takes up the compactions that an earlier run owed, which would otherwise wait for the bucket's next row.
     *
     * @param mine tells, by partition and bucket, what this task owns
     */
    public void resumeCompaction(BiPredicate<BinaryRow, Integer> mine) throws Exception {
        CoreOptions options = table.coreOptions();
        if (!dependsOnCompaction(options)) {
            return;
        }
        int lowestSettled = fullCompaction.isOn() ? options.numLevels() - 1 : 1;
        Set<Bucket> owed = new HashSet<>();
        table.store()
                .newScan()
                .dropStats()
                .withLevelFilter(level -> level < lowestSettled)
                .readFileIterator()
                .forEachRemaining(file -> {
                    if (mine.test(file.partition(), file.bucket())) {
                        owed.add(new Bucket(file.partition().copy(), file.bucket()));
                    }
                });
        for (Bucket bucket : owed) {
            compact(bucket);
        }
    }

    /** Goes on under a newer schema of the same table. Files that are not yet handed over or committed are kept. */
    void switchTo(FileStoreTable altered) throws Exception {
        flushDirect();
        writeDeferred();
        tuned = tune(altered);
        write = move(write, open(tuned));
        direct = DirectWrite.of(tuned, write.getWrite());
        table = altered;
        folders = new PartitionFolders(altered, altered.rowType());
    }

    /** The files that compaction had yet to merge in the open buckets at the last flush. Any thread may ask. */
    public long compactionBacklog() {
        return backlog;
    }

    /**
     * Deletes the files that were not handed over. It never throws: Paimon reports a failed background compaction here,
     * and Flink ends the whole TaskManager if a task fails to close.
     */
    @Override
    public void close() {
        IOUtils.closeAllQuietly(write, spill);
    }

    /** Has each bucket's writer ask {@code files} what the bucket holds. Call it before the first row. */
    public void restoreThrough(WriteRestore files) {
        restore = files;
        write.withWriteRestore(files);
    }

    /** Has Paimon report on its buffer and its compactions. Call it before the first row. */
    public void reportTo(MetricRegistry registry) {
        metrics = registry;
        write.withMetricRegistry(registry);
    }

    /** Reads buckets as a snapshot has them. */
    public WriteRestore restoreAt(long snapshotId) {
        FileStore<?> store = tuned.store();
        return new FileSystemWriteRestore(
                store.options(), store.snapshotManager(), store.newScan(), store.newIndexFileHandler(), snapshotId);
    }

    public boolean isOpen(Bucket bucket) {
        return buckets().writers().getOrDefault(bucket.partition(), Map.of()).containsKey(bucket.number());
    }

    /** Opens the bucket if need be, writes its rows to a file, and starts any compaction that is due. */
    public void compact(Bucket bucket) throws Exception {
        flushDirect();
        write.compact(bucket.partition(), bucket.number(), false);
    }

    /** Closes a bucket's writer and drops its compactions. Returns the rows that it had not handed over, if any. */
    @Nullable
    public CommitMessageImpl forget(Bucket bucket) throws Exception {
        if (!isOpen(bucket)) {
            return null;
        }
        flushDirect();
        var partition = Objects.requireNonNull(buckets().writers().get(bucket.partition()));
        var open = Objects.requireNonNull(partition.get(bucket.number()));
        DataIncrement rows = open.writer.prepareCommit(false).newFilesIncrement();
        if (open.dynamicBucketMaintainer != null) {
            rows.newIndexFiles().addAll(open.dynamicBucketMaintainer.prepareCommit());
        }
        partition.remove(bucket.number());
        // A compaction that is still running would leave lookup files of the old bucket in the shared cache.
        IOUtils.closeAllQuietly(open.writer::sync, open.writer::close);
        if (open.primaryKeyIndexMaintainer != null) {
            open.primaryKeyIndexMaintainer.close();
        }
        return rows.isEmpty()
                ? null
                : new CommitMessageImpl(
                        bucket.partition(),
                        bucket.number(),
                        open.totalBuckets,
                        rows,
                        CompactIncrement.emptyIncrement());
    }

    private AbstractFileStoreWrite<?> buckets() {
        return (AbstractFileStoreWrite<?>) write.getWrite();
    }

    /** It counts the open buckets once in as many rows as may be open, so a row pays next to nothing for it. */
    private void deferIfCrowded() {
        rowsUntilCount = mostOpen;
        if (deferred == null
                && buckets().writers().values().stream().mapToInt(Map::size).sum() > mostOpen) {
            deferred = new DeferredRows(table.schema(), spill, mostOpen);
        }
    }

    private void flushDirect() throws Exception {
        if (direct != null) {
            direct.flush();
        }
    }

    private void writeDeferred() throws Exception {
        DeferredRows rows = deferred;
        deferred = null;
        rowsUntilCount = 0;
        if (rows != null) {
            rows.drainTo((row, bucket) -> placement.write(write, keys, row, bucket), this::compact);
        }
    }

    private boolean ignoredUpdateBefore(InternalRow row) {
        return row.getRowKind() == RowKind.UPDATE_BEFORE && table.coreOptions().ignoreUpdateBefore();
    }

    private List<CommitMessage> flush(long identifier, boolean full, boolean wait) throws Exception {
        flushDirect();
        writeDeferred();
        var buckets = buckets();
        if (fullCompaction.isOn()) {
            buckets.getActiveBuckets()
                    .forEach((partition, numbers) ->
                            numbers.forEach(number -> awaitingFullCompaction.add(new Bucket(partition, number))));
        }
        if (full) {
            for (Bucket bucket : awaitingFullCompaction) {
                write.compact(bucket.partition(), bucket.number(), true);
            }
            awaitingFullCompaction.clear();
        }
        List<CommitMessage> messages = write.prepareCommit(wait, identifier);
        backlog = buckets.writers().values().stream()
                .flatMap(partition -> partition.values().stream())
                .flatMap(bucket -> bucket.writer.dataFiles().stream())
                .filter(this::awaitsCompaction)
                .count();
        return messages.stream()
                .map(CommitMessageImpl.class::cast)
                .filter(message -> !message.isEmpty())
                .map(message -> table.primaryKeys().isEmpty() ? withoutIntermediateFiles(message) : message)
                .map(message -> RowTracking.forCommit(table, message))
                .toList();
    }

    /**
     * An append writer that merges one compaction's result again before a commit lists that file as both made and
     * removed, and Paimon's commit takes that for a conflict.
     */
    private static CommitMessageImpl withoutIntermediateFiles(CommitMessageImpl message) {
        CompactIncrement all = message.compactIncrement();
        var net = new CompactIncrement(
                except(all.compactBefore(), all.compactAfter()),
                except(all.compactAfter(), all.compactBefore()),
                all.changelogFiles(),
                all.newIndexFiles(),
                all.deletedIndexFiles());
        return new CommitMessageImpl(
                message.partition(), message.bucket(), message.totalBuckets(), message.newFilesIncrement(), net);
    }

    private static List<DataFileMeta> except(List<DataFileMeta> files, List<DataFileMeta> others) {
        Set<DataFileMeta> excluded = new HashSet<>(others);
        return files.stream().filter(file -> !excluded.contains(file)).toList();
    }

    private boolean awaitsCompaction(DataFileMeta file) {
        return table.primaryKeys().isEmpty()
                ? file.fileSize() < table.coreOptions().compactionFileSize(false)
                : file.level() == 0;
    }

    private static FileStoreTable tune(FileStoreTable target) {
        Map<String, String> options = new HashMap<>();
        options.put(
                CoreOptions.SPILL_COMPRESSION.key(),
                spillCompression(target.coreOptions()).compress());
        if (target.coreOptions().batchScanSkipLevel0()) {
            // Readers of such a table skip level 0, where gentle compaction leaves rows until enough others follow.
            options.put(CoreOptions.LOOKUP_COMPACT.key(), "radical");
        }
        FileStoreTable copy = target.copyWithoutTimeTravel(options);
        if (!target.partitionKeys().isEmpty()) {
            // Without it, each bucket's writer reads the manifests of all partitions.
            copy.setManifestCache(MANIFESTS);
        }
        return copy;
    }

    private TableWriteImpl<?> open(FileStoreTable target) {
        TableWriteImpl<?> opened = placement
                .open(target, commitUser)
                .withIOManager(spill)
                .withIgnorePreviousFiles(mode == WriteMode.OVERWRITE);
        FastPaths.fit(opened.getWrite(), target.coreOptions(), spill);
        if (metrics != null) {
            opened.withMetricRegistry(metrics);
        }
        if (restore != null) {
            opened.withWriteRestore(restore);
        }
        return opened;
    }

    @SuppressWarnings("unchecked") // Both write the same table, so their record type is the same.
    private static <T> TableWriteImpl<T> move(TableWriteImpl<T> from, TableWriteImpl<?> to) throws Exception {
        var state = from.checkpoint();
        from.close();
        TableWriteImpl<T> next = (TableWriteImpl<T>) to;
        next.restore(state);
        return next;
    }
}
