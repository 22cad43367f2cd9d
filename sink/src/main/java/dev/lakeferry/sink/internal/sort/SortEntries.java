package dev.lakeferry.sink.internal.sort;

import org.apache.paimon.KeyValue;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.memory.MemorySegment;
import org.apache.paimon.memory.MemorySegmentUtils;
import org.apache.paimon.types.RowKind;

/**
 * The layout of a buffered row, in memory and in spill files: the value's size, the key's size and the kind, the
 * sequence number, and then the key and the value as Paimon's binary rows. Sizes are rounded up to eight bytes.
 */
final class SortEntries {
    static final int ALIGNMENT = 8;
    private static final int HEADER = 16;
    private static final int KINDS = 4;

    private SortEntries() {}

    static int size(BinaryRow key, BinaryRow value) {
        return size(key.getSizeInBytes(), value.getSizeInBytes());
    }

    static int size(MemorySegment block, int at) {
        return size(keySize(block, at), block.getInt(at));
    }

    static void write(MemorySegment block, int at, long sequence, RowKind kind, BinaryRow key, BinaryRow value) {
        int keySize = key.getSizeInBytes();
        block.putInt(at, value.getSizeInBytes());
        block.putInt(at + 4, Math.multiplyExact(keySize, KINDS) + kind.toByteValue());
        block.putLong(at + 8, sequence);
        MemorySegmentUtils.copyToBytes(key.getSegments(), key.getOffset(), block.getArray(), at + HEADER, keySize);
        MemorySegmentUtils.copyToBytes(
                value.getSegments(),
                value.getOffset(),
                block.getArray(),
                at + HEADER + keySize,
                value.getSizeInBytes());
    }

    /** Points the key and the value of {@code into}, which are binary rows, at an entry. {@code block} holds one segment. */
    static KeyValue read(MemorySegment[] block, int at, KeyValue into) {
        var key = (BinaryRow) into.key();
        var value = (BinaryRow) into.value();
        MemorySegment bytes = block[0];
        pointAtKey(block, at, key);
        value.pointTo(block, at + HEADER + key.getSizeInBytes(), bytes.getInt(at));
        return into.replace(
                key, bytes.getLong(at + 8), RowKind.fromByteValue((byte) (bytes.getInt(at + 4) % KINDS)), value);
    }

    static BinaryRow pointAtKey(MemorySegment[] block, int at, BinaryRow key) {
        key.pointTo(block, at + HEADER, keySize(block[0], at));
        return key;
    }

    private static int keySize(MemorySegment block, int at) {
        return block.getInt(at + 4) / KINDS;
    }

    private static int size(int key, int value) {
        return Math.toIntExact(((long) HEADER + key + value + ALIGNMENT - 1) & -ALIGNMENT);
    }
}
