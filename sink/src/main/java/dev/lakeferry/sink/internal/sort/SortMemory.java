package dev.lakeferry.sink.internal.sort;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.apache.paimon.memory.MemorySegment;

/** The heap that the buckets of one writer share. Chunks that were used once are kept for the next rows. */
final class SortMemory {
    private static final long FEWEST_BYTES = 3L * Run.BLOCK_BYTES;

    private final long limit;
    private final Deque<MemorySegment> free = new ArrayDeque<>();
    private long used;

    SortMemory(long limit) {
        this.limit = Math.max(FEWEST_BYTES, Math.min(limit, HeldRows.MOST_BYTES));
    }

    /** A row larger than the limit is held on its own. */
    boolean hasRoomFor(long bytes) {
        return used == 0 || used + bytes <= limit;
    }

    void take(long bytes) {
        used += bytes;
    }

    MemorySegment chunk(int entrySize) {
        if (entrySize <= Run.BLOCK_BYTES && !free.isEmpty()) {
            return free.pop();
        }
        while (!free.isEmpty() && used + (long) free.size() * Run.BLOCK_BYTES > limit) {
            free.pop();
        }
        return MemorySegment.allocateHeapMemory(Math.max(entrySize, Run.BLOCK_BYTES));
    }

    void release(long bytes, List<MemorySegment[]> chunks) {
        used -= bytes;
        chunks.stream()
                .map(chunk -> chunk[0])
                .filter(chunk -> chunk.size() == Run.BLOCK_BYTES)
                .forEach(free::push);
    }
}
