package dev.lakeferry.sink.internal.parquet;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.apache.paimon.memory.MemorySegment;
import org.apache.paimon.memory.MemorySegmentUtils;
import org.apache.paimon.shade.org.apache.parquet.bytes.BytesInput;
import org.apache.paimon.shade.org.apache.parquet.io.api.Binary;

/** A list of byte strings in one array, laid out in Parquet's plain encoding: each after its length. */
final class ByteStrings {
    private static final VarHandle INT = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle WORD = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

    private byte[] bytes = new byte[256];
    /** Where each string's length stands, and after the last one, the end. */
    private int[] starts = new int[16];

    /** Sets a string, and drops those after it. Returns the bytes that it takes. */
    int set(int index, MemorySegment[] segments, int offset, int length) {
        int at = makeRoom(index, length);
        MemorySegmentUtils.copyToBytes(segments, offset, bytes, at, length);
        return Integer.BYTES + length;
    }

    int set(int index, byte[] from, int offset, int length) {
        int at = makeRoom(index, length);
        System.arraycopy(from, offset, bytes, at, length);
        return Integer.BYTES + length;
    }

    /** Faster for short strings, but it reads up to a word beyond the end. */
    int setByWords(int index, byte[] from, int offset, int length) {
        int at = makeRoom(index, length);
        for (int done = 0; done < length; done += Long.BYTES) {
            WORD.set(bytes, at + done, (long) WORD.get(from, offset + done));
        }
        return Integer.BYTES + length;
    }

    void set(int index, ByteStrings other, int otherIndex) {
        set(index, other.bytes, other.start(otherIndex), other.length(otherIndex));
    }

    int bytesOfFirst(int count) {
        return starts[count];
    }

    BytesInput first(int count) {
        return BytesInput.from(bytes, 0, starts[count]);
    }

    Binary copy(int index) {
        return Binary.fromConstantByteArray(Arrays.copyOfRange(bytes, start(index), starts[index + 1]));
    }

    int hash(int index) {
        int end = starts[index + 1];
        long hash = length(index);
        for (int at = start(index); at < end; at += Long.BYTES) {
            hash = DictionaryHashTable.mix(hash ^ word(at, end));
        }
        return (int) DictionaryHashTable.mix(hash);
    }

    /** As unsigned bytes, from the left. */
    int compare(int index, ByteStrings other, int otherIndex) {
        int end = starts[index + 1];
        int otherEnd = other.starts[otherIndex + 1];
        int at = start(index);
        int otherAt = other.start(otherIndex);
        for (; at < end && otherAt < otherEnd; at += Long.BYTES, otherAt += Long.BYTES) {
            long word = word(at, end);
            long otherWord = other.word(otherAt, otherEnd);
            if (word != otherWord) {
                return Long.compareUnsigned(word, otherWord);
            }
        }
        return Integer.compare(end - at, otherEnd - otherAt);
    }

    /** Eight bytes, with zeros for those past the end. */
    private long word(int at, int end) {
        int beyond = Math.max(0, Long.BYTES - (end - at));
        return (long) WORD.get(bytes, at) & (-1L << (Byte.SIZE * beyond));
    }

    private int start(int index) {
        return starts[index] + Integer.BYTES;
    }

    private int length(int index) {
        return starts[index + 1] - start(index);
    }

    private int makeRoom(int index, int length) {
        int at = start(index);
        // A word may be read from the last byte on.
        int needed = Math.toIntExact((long) at + length + Long.BYTES);
        if (needed > bytes.length) {
            bytes = Arrays.copyOf(bytes, Math.max(needed, bytes.length + bytes.length / 2));
        }
        if (index + 1 == starts.length) {
            starts = Arrays.copyOf(starts, 2 * starts.length);
        }
        INT.set(bytes, starts[index], length);
        starts[index + 1] = at + length;
        return at;
    }
}
