package dev.lakeferry.sink.internal.index;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * A hash table from keys to numbers that stays within a budget of heap, and has no object for each key. A key of one
 * BIGINT takes about 30 bytes. Keys are never taken out.
 */
final class HeapKeys {
    static final int ABSENT = Integer.MIN_VALUE;

    private static final VarHandle INT = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.nativeOrder());
    private static final int PAGE_BITS = 16;
    private static final int PAGE_BYTES = 1 << PAGE_BITS;
    private static final int LONGEST_KEY = 255;
    /** An entry is its number, its key's length in one byte, and the key. */
    private static final int HEADER = Integer.BYTES + 1;

    private final long budget;
    private final List<byte[]> pages = new ArrayList<>();
    /** Each has a key's hash in its upper half, and 1 more than its entry's address in the lower. 0 is free. */
    private long[] slots = new long[1 << 10];

    private int size;
    private int used = PAGE_BYTES;

    HeapKeys(long budget) {
        // An address is an int.
        this.budget = Math.min(budget, Integer.MAX_VALUE);
    }

    /** The key's number, or {@link #ABSENT}. */
    int get(byte[] key, int hash) {
        int address = (int) slots[find(key, hash)] - 1;
        return address < 0 ? ABSENT : (int) INT.get(pages.get(address >>> PAGE_BITS), address % PAGE_BYTES);
    }

    /** Returns false if the key is new and there is no room for it. There will then never be. */
    boolean put(byte[] key, int hash, int number) {
        int address = (int) slots[find(key, hash)] - 1;
        if (address < 0) {
            if (key.length > LONGEST_KEY || !makeRoom(HEADER + key.length)) {
                return false;
            }
            byte[] page = pages.get(pages.size() - 1);
            address = (pages.size() - 1) * PAGE_BYTES + used;
            page[used + Integer.BYTES] = (byte) key.length;
            System.arraycopy(key, 0, page, used + HEADER, key.length);
            used += HEADER + key.length;
            slots[find(key, hash)] = (long) hash << 32 | (address + 1);
            size++;
        }
        INT.set(pages.get(address >>> PAGE_BITS), address % PAGE_BYTES, number);
        return true;
    }

    /** The key's slot, or the free one where it belongs. */
    private int find(byte[] key, int hash) {
        int slot = first(hash);
        while (slots[slot] != 0 && !((int) (slots[slot] >> 32) == hash && holds((int) slots[slot] - 1, key))) {
            slot = (slot + 1) & (slots.length - 1);
        }
        return slot;
    }

    /** A task's keys agree in the remainder of their hashes, so the slot comes from a mix of all bits. */
    private int first(int hash) {
        return (hash * 0x9E3779B9) >>> (Integer.numberOfLeadingZeros(slots.length) + 1);
    }

    private boolean holds(int address, byte[] key) {
        byte[] page = pages.get(address >>> PAGE_BITS);
        int start = address % PAGE_BYTES + HEADER;
        return Arrays.equals(page, start, start + Byte.toUnsignedInt(page[start - 1]), key, 0, key.length);
    }

    private boolean makeRoom(int bytes) {
        boolean moreSlots = size >= slots.length / 4 * 3;
        boolean anotherPage = used + bytes > PAGE_BYTES;
        long needed = (long) slots.length * Long.BYTES * (moreSlots ? 2 : 1)
                + (pages.size() + (anotherPage ? 1L : 0L)) * PAGE_BYTES;
        if (needed > budget) {
            return false;
        }
        if (moreSlots) {
            doubleSlots();
        }
        if (anotherPage) {
            pages.add(new byte[PAGE_BYTES]);
            used = 0;
        }
        return true;
    }

    private void doubleSlots() {
        long[] old = slots;
        slots = new long[old.length * 2];
        for (long entry : old) {
            if (entry != 0) {
                int slot = first((int) (entry >> 32));
                while (slots[slot] != 0) {
                    slot = (slot + 1) & (slots.length - 1);
                }
                slots[slot] = entry;
            }
        }
    }
}
