package dev.lakeferry.sink.internal.parquet;

import java.util.Arrays;

/**
 * Finds a value in the dictionary of a {@link ColumnEncoder}, by open addressing. It only numbers the entries: the
 * encoder holds and compares them.
 */
final class DictionaryHashTable {
    private static final long MIXER = 0x9E3779B97F4A7C15L;

    /** An entry's number plus one, or zero. */
    private int[] slots = new int[64];

    private int[] hashes = new int[16];
    private int size;

    /** Folds eight more bytes into a hash in the making. */
    static long mix(long value) {
        long product = value * MIXER;
        return product ^ (product >>> 32);
    }

    static int hash(long value) {
        return (int) mix(mix(value));
    }

    int size() {
        return size;
    }

    int first(int hash) {
        return hash & (slots.length - 1);
    }

    int next(int slot) {
        return first(slot + 1);
    }

    /** Negative if the slot is free. */
    int entry(int slot) {
        return slots[slot] - 1;
    }

    /** Takes a free slot, and returns the new entry's number. */
    int add(int slot, int hash) {
        hashes[size] = hash;
        slots[slot] = ++size;
        if (size == hashes.length) {
            grow();
        }
        return size - 1;
    }

    private void grow() {
        hashes = Arrays.copyOf(hashes, 2 * size);
        slots = new int[2 * slots.length];
        for (int entry = 0; entry < size; entry++) {
            int slot = first(hashes[entry]);
            while (slots[slot] != 0) {
                slot = next(slot);
            }
            slots[slot] = entry + 1;
        }
    }
}
