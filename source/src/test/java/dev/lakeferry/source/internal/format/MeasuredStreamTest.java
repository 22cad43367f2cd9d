package dev.lakeferry.source.internal.format;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.apache.iceberg.inmemory.InMemoryInputFile;
import org.apache.iceberg.io.SeekableInputStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each jump in a store's stream is a request. */
class MeasuredStreamTest {
    private int jumps;

    @ParameterizedTest
    @CsvSource({"50000, 0", "1048576, 0", "3000000, 2"})
    void aFooterTakesOneRequestAndWithItAllOfASmallFile(int length, int expected) throws IOException {
        byte[] file = new byte[length];
        new Random(length).nextBytes(file);
        try (var in = new MeasuredStream(counting(file), length, true, () -> {})) {
            for (int from : List.of(length - 8, length - 20_000, 4)) {
                in.seek(from);
                assertThat(in.readAllBytes()).isEqualTo(Arrays.copyOfRange(file, from, length));
            }
        }
        assertThat(jumps).isEqualTo(expected);
    }

    private SeekableInputStream counting(byte[] file) {
        SeekableInputStream store = new InMemoryInputFile(file).newStream();
        return new SeekableInputStream() {
            @Override
            public long getPos() throws IOException {
                return store.getPos();
            }

            @Override
            public void seek(long to) throws IOException {
                jumps++;
                store.seek(to);
            }

            @Override
            public int read() throws IOException {
                return store.read();
            }

            @Override
            public int read(byte[] bytes, int offset, int count) throws IOException {
                return store.read(bytes, offset, count);
            }
        };
    }
}
