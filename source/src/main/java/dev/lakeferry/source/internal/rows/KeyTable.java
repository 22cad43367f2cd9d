package dev.lakeferry.source.internal.rows;

import dev.lakeferry.source.model.PlanLimits;

/** A map from fingerprints to positive numbers, in one array: 50 MB when it holds {@link #CAPACITY} keys. */
final class KeyTable {
    /** How many keys a reader holds at once. */
    static final int CAPACITY = PlanLimits.MAX_KEYS;

    private static final int STRIDE = 3;
    private static final int SLOTS_PER_WORD = 8;

    private long[] slots = new long[64 * STRIDE];
    /** A bit for each hash in use. Most keys that are looked for are absent, and these few bytes stay in the cache. */
    private long[] marks = new long[64 / SLOTS_PER_WORD];

    private int mask = 63;
    private int size;

    int size() {
        return size;
    }

    /** The key's number, or 0. */
    long get(long high, long low) {
        int hash = hash(high, low);
        return (marks[markOf(hash)] & (1L << (hash >>> 26))) == 0 ? 0 : slots[find(high, low) + 2];
    }

    /** Gives the key this number, unless it has a greater one. */
    void raise(long high, long low, long value) {
        int slot = find(high, low);
        mark(high, low);
        boolean fresh = slots[slot + 2] == 0;
        slots[slot] = high;
        slots[slot + 1] = low;
        slots[slot + 2] = Math.max(value, slots[slot + 2]);
        if (fresh && ++size > mask / 4 * 3) {
            grow();
        }
    }

    private static int hash(long high, long low) {
        long hash = (high ^ Long.rotateLeft(low * 0xC2B2AE3D27D4EB4FL, 29)) * 0x9E3779B97F4A7C15L;
        return (int) (((hash ^ (hash >>> 32)) * 0x9E3779B97F4A7C15L) >>> 32);
    }

    private int markOf(int hash) {
        return hash & (marks.length - 1);
    }

    private void mark(long high, long low) {
        int hash = hash(high, low);
        marks[markOf(hash)] |= 1L << (hash >>> 26);
    }

    private int find(long high, long low) {
        for (int index = hash(high, low) & mask; ; index = (index + 1) & mask) {
            int slot = index * STRIDE;
            if (slots[slot + 2] == 0 || (slots[slot] == high && slots[slot + 1] == low)) {
                return slot;
            }
        }
    }

    private void grow() {
        long[] old = slots;
        slots = new long[old.length * 2];
        marks = new long[marks.length * 2];
        mask = mask * 2 + 1;
        for (int slot = 0; slot < old.length; slot += STRIDE) {
            if (old[slot + 2] != 0) {
                mark(old[slot], old[slot + 1]);
                System.arraycopy(old, slot, slots, find(old[slot], old[slot + 1]), STRIDE);
            }
        }
    }
}
