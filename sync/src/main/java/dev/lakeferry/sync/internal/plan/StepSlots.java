package dev.lakeferry.sync.internal.plan;

import java.util.ArrayList;
import java.util.List;

/**
 * Bounds how many steps of a job run at a time, and so its memory. Large loads have slots of their own, so they never keep a
 * change waiting. Together the slots give a writer as much as Paimon's default gives it for one table.
 */
final class StepSlots {
    private static final long LARGE_BYTES = 64L << 20;

    private final Pool small = new Pool(8, 16L << 20);
    private final Pool large = new Pool(2, 64L << 20);

    private static final class Pool {
        private final int size;
        private final long writeBuffer;
        private final List<Slot> line = new ArrayList<>();

        Pool(int size, long writeBuffer) {
            this.size = size;
            this.writeBuffer = writeBuffer;
        }
    }

    /** A place in the line for a slot. The first few in the line have theirs. */
    final class Slot {
        private final Pool pool;
        private final SerialTask owner;
        private volatile boolean granted;

        private Slot(Pool pool, SerialTask owner) {
            this.pool = pool;
            this.owner = owner;
        }

        boolean granted() {
            return granted;
        }

        boolean large() {
            return pool.equals(large);
        }

        long writeBuffer() {
            return pool.writeBuffer;
        }

        void release() {
            synchronized (StepSlots.this) {
                pool.line.remove(this);
                if (granted && pool.line.size() >= pool.size) {
                    Slot next = pool.line.get(pool.size - 1);
                    next.granted = true;
                    next.owner.wake();
                }
            }
        }
    }

    static boolean isLarge(long bytes) {
        return bytes > LARGE_BYTES;
    }

    /** The owner is woken if it had to wait. */
    synchronized Slot request(long loadBytes, SerialTask owner) {
        var slot = new Slot(isLarge(loadBytes) ? large : small, owner);
        slot.granted = slot.pool.line.size() < slot.pool.size;
        slot.pool.line.add(slot);
        return slot;
    }
}
