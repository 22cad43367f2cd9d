package dev.lakeferry.sink.internal.sort;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.apache.flink.util.Preconditions;
import org.apache.paimon.KeyValue;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.memory.MemoryOwner;
import org.apache.paimon.mergetree.WriteBuffer;
import org.apache.paimon.mergetree.compact.MergeFunction;
import org.apache.paimon.mergetree.compact.ReducerMergeFunctionWrapper;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.utils.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * Paimon's write buffer for one keyed bucket, in our faster version. It holds the rows since the bucket's last file,
 * some in memory and the rest in sorted runs on disk, and never encodes a row again.
 */
final class SortBuffer implements WriteBuffer {
    private final SortBuffers shared;
    private final MemoryOwner writer;
    private final InMemoryRows held;
    private final List<SpillFile> spilled = new ArrayList<>();
    private long rows;

    SortBuffer(SortBuffers shared, MemoryOwner writer) {
        this.shared = shared;
        this.writer = writer;
        this.held = new InMemoryRows(shared.memory);
    }

    /** False asks the writer to write this buffer to a file, and to try again. */
    @Override
    @SuppressWarnings("ReferenceEquality")
    public boolean put(long sequence, RowKind kind, InternalRow key, InternalRow value) throws IOException {
        Preconditions.checkArgument(value.getFieldCount() == shared.values.getArity(), "The row is of another schema.");
        BinaryRow binaryKey = shared.keys.toBinaryRow(key);
        BinaryRow binaryValue = shared.values.toBinaryRow(value);
        int size = SortEntries.size(binaryKey, binaryValue);
        while (!shared.memory.hasRoomFor(held.cost(size))) {
            SortBuffer fullest = shared.fullest();
            if (fullest != this) {
                fullest.yieldMemory();
            } else if (!flushMemory()) {
                return false;
            }
        }
        if (held.count() == 0) {
            shared.holding.add(this);
        }
        held.add(sequence, kind, binaryKey, binaryValue);
        rows++;
        return true;
    }

    @Override
    public int size() {
        return (int) Math.min(rows, Integer.MAX_VALUE);
    }

    @Override
    public boolean isEmpty() {
        return rows == 0;
    }

    @Override
    public long memoryOccupancy() {
        return held.bytes();
    }

    @Override
    public boolean flushMemory() throws IOException {
        if (!shared.maySpill(spilled)) {
            return false;
        }
        spilled.add(shared.spill(held.sorted(shared.order)));
        release();
        return true;
    }

    /** Hands over every row in order, and for each key what the merge engine makes of its rows. */
    @Override
    public void forEach(
            Comparator<InternalRow> keys, MergeFunction<KeyValue> engine, @Nullable KvConsumer raw, KvConsumer merged)
            throws IOException {
        List<SortedRun> runs = new ArrayList<>(List.of(held.sorted(shared.order)));
        try {
            for (SpillFile file : spilled) {
                runs.add(file.open());
            }
            var merge = new RunMerger(runs, shared.order);
            var group = new ReducerMergeFunctionWrapper(engine);
            for (KeyValue row = merge.next(); row != null; ) {
                InternalRow key = row.key();
                group.reset();
                do {
                    if (raw != null) {
                        raw.accept(row);
                    }
                    group.add(row);
                    row = merge.next();
                } while (row != null && sameKey(keys.compare(key, row.key())));
                KeyValue result = group.getResult();
                if (result != null) {
                    merged.accept(result);
                }
            }
        } finally {
            IOUtils.closeAllQuietly(runs);
        }
    }

    @Override
    public void clear() {
        release();
        // A file that stays is removed with its folder when the writers close.
        spilled.forEach(file -> file.file().delete());
        spilled.clear();
        rows = 0;
    }

    /** Readers of a file that is out of order would give wrong rows and no error. */
    private static boolean sameKey(int order) {
        if (order > 0) {
            throw new IllegalStateException("The sort and Paimon's comparator disagree on the order of two keys.");
        }
        return order == 0;
    }

    private void yieldMemory() throws IOException {
        try {
            writer.flushMemory();
        } catch (IOException | RuntimeException e) {
            throw e;
        } catch (Exception e) {
            throw new IOException(e);
        }
    }

    private void release() {
        held.clear();
        shared.holding.remove(this);
    }
}
