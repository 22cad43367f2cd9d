package dev.lakeferry.sink.internal.parquet;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import org.apache.paimon.data.Timestamp;

/**
 * Reads Paimon's binary rows straight from their bytes. A row is a byte for its kind, a bit for each null, a slot of
 * eight bytes for each field, and then the values that fit no slot.
 */
final class BinaryRows {
    private static final VarHandle WORD = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private BinaryRows() {}

    static boolean isNull(byte[] row, int start, int field) {
        return (row[start + 1 + (field >>> 3)] & (1 << (field & 7))) != 0;
    }

    static long word(byte[] row, int at) {
        return (long) WORD.get(row, at);
    }

    /** A timestamp's slot holds the offset of its milliseconds, and the nanoseconds beyond them. */
    static long micros(byte[] row, int start, long slot) {
        return Timestamp.fromEpochMillis(word(row, start + (int) (slot >> Integer.SIZE)), (int) slot)
                .toMicros();
    }

    /** A slot holds the offset and length of text or bytes, or with its top bit set, up to seven bytes and their count. */
    static int offset(int start, int slotAt, long slot) {
        return slot < 0 ? slotAt : start + (int) (slot >> Integer.SIZE);
    }

    static int length(long slot) {
        return slot < 0 ? (int) (slot >>> 56) & 0x7F : (int) slot;
    }
}
