package dev.lakeferry.source.internal.rows;

import dev.lakeferry.source.model.PlanLimits;

/** A map from fingerprints to positive numbers, in one array: 48 MB when it holds {@link #CAPACITY} keys. */
final class KeyTable {
    /** How many keys a reader holds at once. */
    static final int CAPACITY = PlanLimits.MAX_KEYS;

    private static final int STRIDE = 3;

    private long[] slots = new long[64 * STRIDE];
    private int mask = 63;
    private int size;

    int size() {
        return size;
    }

    /** The key's number, or 0. */
    long get(long high, long low) {
        return slots[find(high, low) + 2];
    }

    /** Gives the key this number, unless it has a greater one. */
    void raise(long high, long low, long value) {
        int slot = find(high, low);
        boolean fresh = slots[slot + 2] == 0;
        slots[slot] = high;
        slots[slot + 1] = low;
        slots[slot + 2] = Math.max(value, slots[slot + 2]);
        if (fresh && ++size > mask / 4 * 3) {
            grow();
        }
    }

    private int find(long high, long low) {
        long hash = (high ^ Long.rotateLeft(low * 0xC2B2AE3D27D4EB4FL, 29)) * 0x9E3779B97F4A7C15L;
        hash = (hash ^ (hash >>> 32)) * 0x9E3779B97F4A7C15L;
        for (int index = (int) (hash >>> 32) & mask; ; index = (index + 1) & mask) {
            int slot = index * STRIDE;
            if (slots[slot + 2] == 0 || (slots[slot] == high && slots[slot + 1] == low)) {
                return slot;
            }
        }
    }

    private void grow() {
        long[] old = slots;
        slots = new long[old.length * 2];
        mask = mask * 2 + 1;
        for (int slot = 0; slot < old.length; slot += STRIDE) {
            if (old[slot + 2] != 0) {
                System.arraycopy(old, slot, slots, find(old[slot], old[slot + 1]), STRIDE);
            }
        }
    }
}
