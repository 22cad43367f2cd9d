package dev.lakeferry.source.internal.format;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.apache.parquet.io.ParquetDecodingException;

/** Parquet's mix of repeated and bit-packed runs, which holds definition levels and dictionary indexes. */
final class HybridDecoder {
    private static final VarHandle WORD = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private final ByteBuffer data;
    private final int width;
    private int leftInRun;
    private boolean packed;
    private int repeated;
    private long bit;

    HybridDecoder(ByteBuffer data, int width) {
        if (width < 0 || width > Integer.SIZE) {
            throw new ParquetDecodingException("A page has values of %s bits.".formatted(width));
        }
        this.data = data.slice().order(ByteOrder.LITTLE_ENDIAN);
        this.width = width;
    }

    /** Skips the next {@code count} values if one run gives them all as {@code value}. */
    boolean skipIfAll(int value, int count) {
        while (leftInRun == 0) {
            startRun();
        }
        if (packed || repeated != value || leftInRun < count) {
            return false;
        }
        leftInRun -= count;
        return true;
    }

    void read(int[] out, int count) {
        for (int done = 0; done < count; ) {
            if (leftInRun == 0) {
                startRun();
            }
            int n = Math.min(leftInRun, count - done);
            if (packed) {
                unpack(out, done, done + n);
            } else {
                Arrays.fill(out, done, done + n, repeated);
            }
            leftInRun -= n;
            done += n;
        }
    }

    private void startRun() {
        int header = 0;
        for (int shift = 0, next = 0x80; next >= 0x80; shift += 7) {
            next = data.get() & 0xFF;
            header |= (next & 0x7F) << shift;
        }
        packed = (header & 1) == 1;
        if (packed) {
            long values = (header >>> 1) * 8L;
            // A writer may leave out the padding of the last run.
            int bytes = (int) Math.min(values * width / 8, data.remaining());
            leftInRun = Math.toIntExact(width == 0 ? values : bytes * 8L / width);
            bit = data.position() * 8L;
            data.position(data.position() + bytes);
        } else {
            leftInRun = header >>> 1;
            repeated = 0;
            for (int shift = 0; shift < width; shift += 8) {
                repeated |= (data.get() & 0xFF) << shift;
            }
        }
    }

    private void unpack(int[] out, int from, int to) {
        long mask = (1L << width) - 1;
        byte[] bytes = data.array();
        int base = data.arrayOffset();
        int lastWholeWord = data.limit() - Long.BYTES;
        long at = bit;
        for (int i = from; i < to; i++, at += width) {
            int index = (int) (at >>> 3);
            long word = index <= lastWholeWord ? (long) WORD.get(bytes, base + index) : tail(index);
            out[i] = (int) ((word >>> (at & 7)) & mask);
        }
        bit = at;
    }

    private long tail(int from) {
        long word = 0;
        for (int i = data.limit() - 1; i >= from; i--) {
            word = (word << 8) | (data.get(i) & 0xFF);
        }
        return word;
    }
}
