package dev.lakeferry.sink.internal.sort;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.apache.paimon.memory.MemorySegment;

/** The heap that the buckets of one writer share. Chunks that were used once are kept for the next rows. */
final class SortMemory {
    private static final long FEWEST_BYTES = 3L * SortedRun.BLOCK_BYTES;

    private final long limit;
    private final Deque<MemorySegment> free = new ArrayDeque<>();
    private long used;

    SortMemory(long limit) {
        this.limit = Math.max(FEWEST_BYTES, Math.min(limit, InMemoryRows.MOST_BYTES));
    }

    /** A row larger than the limit is held on its own. */
    boolean hasRoomFor(long bytes) {
        return used == 0 || used + bytes <= limit;
    }

    void take(long bytes) {
        used += bytes;
    }

    MemorySegment chunk(int entrySize) {
        if (entrySize <= SortedRun.BLOCK_BYTES && !free.isEmpty()) {
            return free.pop();
        }
        while (!free.isEmpty() && used + (long) free.size() * SortedRun.BLOCK_BYTES > limit) {
            free.pop();
        }
        return MemorySegment.allocateHeapMemory(Math.max(entrySize, SortedRun.BLOCK_BYTES));
    }

    void release(long bytes, List<MemorySegment[]> chunks) {
        used -= bytes;
        chunks.stream()
                .map(chunk -> chunk[0])
                .filter(chunk -> chunk.size() == SortedRun.BLOCK_BYTES)
                .forEach(free::push);
    }
}
