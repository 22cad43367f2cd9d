package dev.lakeferry.sink.internal.sort;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class WordPackerTest {
    @Test
    void anyBytesComeBackAndLeadingZerosAreSaved() {
        var random = new Random(1);
        for (int size = 0; size < 400; size += Long.BYTES) {
            for (int mostBits : List.of(0, 20, 64)) {
                ByteBuffer plain = ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
                while (plain.hasRemaining()) {
                    int bits = random.nextBoolean() ? mostBits : random.nextInt(mostBits + 1);
                    plain.putLong(bits == 0 ? 0 : random.nextLong() >>> (Long.SIZE - bits));
                }
                byte[] packed = new byte[WordPacker.bound(size)];
                int length = WordPacker.pack(plain.array(), size, packed);
                byte[] back = new byte[size];
                WordPacker.unpack(Arrays.copyOf(packed, length), back);

                assertThat(back).isEqualTo(plain.array());
                assertThat(length).isLessThanOrEqualTo(mostBits < 64 ? size / 2 + 16 : packed.length);
            }
        }
    }
}
