package dev.lakeferry.sink.internal.parquet;

import java.nio.ByteBuffer;

/** Writes Parquet's mix of repeated and bit-packed runs, which holds definition levels and dictionary indexes. */
final class HybridEncoder {
    private static final int GROUP = 8;
    private static final int SHORTEST_REPEAT = 16;
    // As many as a header of one byte can count.
    private static final int MOST_PACKED = 63 * GROUP;

    private HybridEncoder() {}

    /** No fewer bytes than {@link #write} needs. */
    static long bound(int count, int width) {
        return (count / GROUP + 2L) * (width + 1);
    }

    static void write(int[] values, int count, int width, ByteBuffer out) {
        int written = 0;
        for (int at = 0; at + SHORTEST_REPEAT <= count; ) {
            int end = at + 1;
            while (end < count && values[end] == values[at]) {
                end++;
            }
            if (end - at < SHORTEST_REPEAT) {
                // Packed runs hold whole groups, so a repeat can start only between two.
                at += GROUP;
                continue;
            }
            pack(values, written, at, width, out);
            repeat(values[at], end - at, width, out);
            at = end;
            written = end;
        }
        pack(values, written, count, width, out);
    }

    static void repeat(int value, int count, int width, ByteBuffer out) {
        long header = 2L * count;
        for (; header >= 0x80; header >>>= 7) {
            out.put((byte) (header | 0x80));
        }
        out.put((byte) header);
        for (int shift = 0; shift < width; shift += Byte.SIZE) {
            out.put((byte) (value >>> shift));
        }
    }

    private static void pack(int[] values, int from, int to, int width, ByteBuffer out) {
        for (int start = from; start < to; start += MOST_PACKED) {
            int end = Math.min(to, start + MOST_PACKED);
            int groups = (end - start + GROUP - 1) / GROUP;
            out.put((byte) (2 * groups + 1));
            int last = out.position() + groups * width;
            long pending = 0;
            int bits = 0;
            for (int i = start; i < end; i++) {
                pending |= (long) values[i] << bits;
                bits += width;
                if (bits >= Integer.SIZE) {
                    out.putInt((int) pending);
                    pending >>>= Integer.SIZE;
                    bits -= Integer.SIZE;
                }
            }
            for (; out.position() < last; pending >>>= Byte.SIZE) {
                out.put((byte) pending);
            }
        }
    }
}
