package dev.lakeferry.sink.internal.sort;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.paimon.KeyValue;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.memory.MemorySegment;
import org.apache.paimon.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * The part of a {@link SortBuffer} that is in memory: {@link SortEntries} in chunks of bytes. A row's address is its
 * chunk's number and its aligned offset in that chunk.
 */
final class InMemoryRows {
    private static final int OFFSET_BITS = Integer.numberOfTrailingZeros(SortedRun.BLOCK_BYTES / SortEntries.ALIGNMENT);
    /** As much as addresses can span. */
    static final long MOST_BYTES = (long) SortedRun.BLOCK_BYTES << (Integer.SIZE - 1 - OFFSET_BITS);

    private static final int LOOK_AHEAD = 64;

    private final SortMemory memory;
    /** Each is one segment, in the array that a binary row wants. */
    private final List<MemorySegment[]> chunks = new ArrayList<>();

    private int[] addresses = {};
    private int count;
    private int end = SortedRun.BLOCK_BYTES;
    private long bytes;

    InMemoryRows(SortMemory memory) {
        this.memory = memory;
    }

    int count() {
        return count;
    }

    /** What these rows take of the memory, with room for their sort. */
    long bytes() {
        return bytes;
    }

    /** What {@link #bytes} would grow by. */
    long cost(int size) {
        return RadixSorter.BYTES_PER_ROW + (long) (fits(size) ? 0 : Math.max(size, SortedRun.BLOCK_BYTES));
    }

    void add(long sequence, RowKind kind, BinaryRow key, BinaryRow value) {
        int size = SortEntries.size(key, value);
        long cost = cost(size);
        bytes += cost;
        memory.take(cost);
        if (!fits(size)) {
            chunks.add(new MemorySegment[] {memory.chunk(size)});
            end = 0;
        }
        if (count == addresses.length) {
            addresses = Arrays.copyOf(addresses, Math.max(64, count + count / 2));
        }
        addresses[count++] = ((chunks.size() - 1) << OFFSET_BITS) | (end / SortEntries.ALIGNMENT);
        SortEntries.write(chunks.get(chunks.size() - 1)[0], end, sequence, kind, key, value);
        end += size;
    }

    BinaryRow key(int address, BinaryRow into) {
        return SortEntries.pointAtKey(chunk(address), offset(address), into);
    }

    KeyValue row(int address, KeyValue into) {
        return SortEntries.read(chunk(address), offset(address), into);
    }

    /** The rows in order. Only {@link #clear} may follow. */
    SortedRun sorted(RowOrder order) {
        addresses = Arrays.copyOf(addresses, count);
        RadixSorter.sort(this, order, addresses);
        return new Gathering();
    }

    void clear() {
        memory.release(bytes, chunks);
        chunks.clear();
        addresses = new int[0];
        count = 0;
        end = SortedRun.BLOCK_BYTES;
        bytes = 0;
    }

    private boolean fits(int size) {
        return size <= SortedRun.BLOCK_BYTES - end;
    }

    private MemorySegment[] chunk(int address) {
        return chunks.get(address >>> OFFSET_BITS);
    }

    private static int offset(int address) {
        return (address & ((1 << OFFSET_BITS) - 1)) * SortEntries.ALIGNMENT;
    }

    private final class Gathering implements SortedRun {
        private final int[] sizes = new int[LOOK_AHEAD];
        private int next;

        @SuppressWarnings("UnusedVariable") // It keeps the compiler from dropping the reads.
        private int touched;

        @Override
        public @Nullable Block next() {
            if (next == count) {
                return null;
            }
            ByteBuffer block = ByteBuffer.allocate(Math.max(size(next), SortedRun.BLOCK_BYTES));
            for (int size; next < count && (size = size(next)) <= block.remaining(); next++) {
                block.put(chunk(addresses[next])[0].getArray(), offset(addresses[next]), size);
            }
            return new Block(block.array(), block.position());
        }

        /** Entries lie all over the memory. Touching many in one loop lets their cache misses overlap. */
        private int size(int index) {
            if (index % LOOK_AHEAD == 0) {
                int ahead = Math.min(count - index, LOOK_AHEAD);
                for (int i = 0; i < ahead; i++) {
                    sizes[i] = SortEntries.size(chunk(addresses[index + i])[0], offset(addresses[index + i]));
                }
                for (int i = 0; i < ahead; i++) {
                    byte[] chunk = chunk(addresses[index + i])[0].getArray();
                    int at = offset(addresses[index + i]);
                    touched += chunk[at + sizes[i] / 3] + chunk[at + sizes[i] / 3 * 2] + chunk[at + sizes[i] - 1];
                }
            }
            return sizes[index % LOOK_AHEAD];
        }
    }
}
