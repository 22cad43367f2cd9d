package dev.lakeferry.sink.engine;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.sink.internal.index.Homes;
import dev.lakeferry.sink.internal.index.Homes.Home;
import dev.lakeferry.sink.internal.index.KeyIndex;
import dev.lakeferry.sink.internal.index.MovedRows;
import dev.lakeferry.sink.internal.index.TableKeys;
import dev.lakeferry.sink.internal.paimon.KeyIndexChanges;
import dev.lakeferry.sink.internal.paimon.SnapshotWatch;
import java.io.File;
import java.io.IOException;
import java.util.UUID;
import java.util.function.Consumer;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.CoreOptions.MergeEngine;
import org.apache.paimon.Snapshot;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.serializer.RowCompactedSerializer;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.RowKindGenerator;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.utils.RowKindFilter;
import org.jspecify.annotations.Nullable;

/**
 * The {@link KeyAssigner} of a table whose key lacks partition columns. It reads all of its keys from the table when it is
 * made, and so knows where each lives. The merge engine decides what becomes of a row that names another partition.
 *
 * <p>A deleted key keeps its home. If it comes back, its changes are then in one bucket, and readers see them in order.
 */
@SuppressWarnings("NullAway.Init") // The constructor sets them through rebuild().
final class CrossPartitionAssigner implements KeyAssigner {
    /** Several assigners and writers may share a TaskManager. */
    private static final int SHARES_OF_THE_HEAP = 8;

    private final FileStoreTable table;
    private final CoreOptions options;
    private final String commitUser;
    private final WriteMode mode;
    private final int channel;
    private final int channels;
    private final File folder;
    private final SnapshotWatch watch;
    private final RowKeys keys;
    private final RowCompactedSerializer keyBytes;
    private final MovedRows moved;
    private final MergeEngine engine;
    private final boolean deleteEndsMerging;
    private final boolean ignoresDeletes;
    private final @Nullable RowKindGenerator kinds;
    private final @Nullable RowKindFilter wanted;
    private final WriterInput sent = new WriterInput();
    private KeyIndex index;
    private Homes homes;
    private boolean hasNewRows;
    private long lastCommitWithRows = Long.MIN_VALUE;

    CrossPartitionAssigner(
            FileStoreTable table, String commitUser, WriteMode mode, int channel, int channels, String[] spillFolders)
            throws IOException {
        this.table = table;
        this.options = table.coreOptions();
        this.commitUser = commitUser;
        this.mode = mode;
        this.channel = channel;
        this.channels = channels;
        this.folder = new File(spillFolders[channel % spillFolders.length], "lakeferry-keys-" + UUID.randomUUID());
        this.watch = new SnapshotWatch(table.snapshotManager());
        this.keys = new RowKeys(table.schema());
        this.keyBytes = new RowCompactedSerializer(table.rowType().project(table.primaryKeys()));
        this.moved = new MovedRows(table.schema());
        this.engine = options.mergeEngine();
        this.deleteEndsMerging = engine == MergeEngine.AGGREGATE
                ? options.aggregationRemoveRecordOnDelete()
                : engine == MergeEngine.PARTIAL_UPDATE
                        && options.toConfiguration().get(CoreOptions.PARTIAL_UPDATE_REMOVE_RECORD_ON_DELETE);
        this.ignoresDeletes = options.ignoreDelete();
        this.kinds = RowKindGenerator.create(table.schema(), options);
        this.wanted = RowKindFilter.of(options);
        rebuild();
    }

    static int ownerOf(int keyHash, int assigners) {
        return Math.floorMod(keyHash, assigners);
    }

    @Override
    public void assign(WriterInput input, Consumer<WriterInput> out) throws IOException {
        BinaryRow row = input.row;
        RowKind kind = RowKindGenerator.getRowKind(kinds, row);
        if (wanted != null && !wanted.test(kind)) {
            return;
        }
        hasNewRows = true;
        byte[] key = keyBytes.serializeToBytes(keys.of(row).key());
        int known = index.get(key, input.bucket);
        Home home = known == KeyIndex.NOWHERE ? add(row, kind, out) : update(homes.get(known), row, kind, out);
        int next = home == null || (deleteEndsMerging && kind == RowKind.DELETE) ? KeyIndex.NOWHERE : home.number;
        if (next != known || index.expires()) {
            index.put(key, input.bucket, next);
        }
    }

    /** If another job has added rows, the index is read again. Rows on their way were placed without them. */
    @Override
    public void catchUp() throws IOException {
        boolean added = watch.look().snapshots().stream()
                .anyMatch(snapshot -> !snapshot.commitUser().equals(commitUser)
                        && !KeyIndexChanges.partitions(table, snapshot).isEmpty());
        if (added && mode == WriteMode.MERGE) {
            if (hasNewRows || lastCommitWithRows > Commits.latestIdentifier(table, commitUser)) {
                throw KeyIndexChanges.reassigned();
            }
            index.close();
            // The commits that were just found complete may be later than the last look.
            watch.look();
            rebuild();
        }
    }

    @Override
    public void prepareCommit(long identifier) {
        if (hasNewRows) {
            lastCommitWithRows = identifier;
            hasNewRows = false;
        }
    }

    @Override
    public void close() {
        index.close();
    }

    /** Returns the key's home, or null if it has none. */
    private @Nullable Home add(BinaryRow row, RowKind kind, Consumer<WriterInput> out) {
        if (kind == RowKind.DELETE && engine != MergeEngine.AGGREGATE && moved.lacksPartition(row)) {
            // There is nothing to delete, and writing the row would make a partition.
            return null;
        }
        return update(homes.settle(keys.partition()), row, kind, out);
    }

    private Home update(Home home, BinaryRow row, RowKind kind, Consumer<WriterInput> out) {
        if (home.partition.equals(keys.partition()) && !(kind == RowKind.DELETE && moved.lacksValues(row))) {
            return send(row, home, out);
        }
        if (engine == MergeEngine.DEDUPLICATE && kind.isAdd()) {
            return move(home, row, out);
        }
        if (engine == MergeEngine.FIRST_ROW && kind.isAdd()) {
            return home;
        }
        // A retraction belongs where the key is, and so does a row that is to be merged with the key's earlier ones.
        return send(moved.to(home.partition, kind, row), home, out);
    }

    private Home move(Home from, BinaryRow row, Consumer<WriterInput> out) {
        if (ignoresDeletes) {
            throw new Refusal(
                    "Cannot move a key of %s out of partition %s: with ignore-delete=true its old row would stay. Remove the option, and filter deletes out before the sink."
                            .formatted(table.name(), table.store().pathFactory().getPartitionString(from.partition)));
        }
        send(moved.to(from.partition, RowKind.DELETE, row), from, out).keys--;
        return send(row, homes.settle(keys.partition()), out);
    }

    private Home send(BinaryRow row, Home home, Consumer<WriterInput> out) {
        sent.row = row;
        sent.partitionHash = home.partitionHash;
        sent.bucket = home.bucket;
        out.accept(sent);
        return home;
    }

    private void rebuild() throws IOException {
        long memory = Math.min(
                options.toConfiguration().get(StockOptions.INDEX_MEMORY).getBytes(),
                Runtime.getRuntime().maxMemory() / SHARES_OF_THE_HEAP);
        index = new KeyIndex(folder, memory, options.crossPartitionUpsertIndexTtl(), System::currentTimeMillis);
        homes = new Homes(options.dynamicBucketTargetRowNum(), channel, channels);
        Snapshot snapshot = watch.seen();
        if (snapshot != null && mode == WriteMode.MERGE) {
            try {
                TableKeys.load(table, snapshot, hash -> ownerOf(hash, channels) == channel, index, homes);
            } catch (IOException | RuntimeException e) {
                index.close();
                throw e;
            }
        }
    }
}
