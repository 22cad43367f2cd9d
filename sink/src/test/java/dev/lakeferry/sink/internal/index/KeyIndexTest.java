package dev.lakeferry.sink.internal.index;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KeyIndexTest {
    @TempDir
    Path folder;

    /** The hashes collide often, and some keys are too long for the heap. */
    @ParameterizedTest
    @ValueSource(longs = {0, 200_000, 64 << 20})
    void itAgreesWithAMapWhateverItsMemory(long memory) throws IOException {
        var random = new Random(memory);
        Map<Integer, Integer> expected = new HashMap<>();
        Path files = folder.resolve("index");
        try (var index = new KeyIndex(files.toFile(), memory, null, () -> 0)) {
            for (int i = 0; i < 40_000; i++) {
                int key = random.nextInt(15_000);
                byte[] bytes = ("k".repeat(key % 1000 == 0 ? 300 : key % 20) + key).getBytes(UTF_8);
                assertThat(index.get(bytes, key / 2)).isEqualTo(expected.getOrDefault(key, KeyIndex.NOWHERE));
                expected.put(key, random.nextInt(100) - 1);
                index.put(bytes, key / 2, expected.get(key));
            }
            assertThat(files.toFile().list().length > 0).as("it has spilled").isEqualTo(memory < 1 << 20);
        }
        assertThat(files).doesNotExist();
    }

    @Test
    void aKeyIsForgottenOnceItHasNotBeenWrittenForItsTimeToLive() throws IOException {
        long[] now = {0};
        byte[] idle = {1};
        byte[] busy = {2};
        try (var index =
                new KeyIndex(folder.resolve("index").toFile(), 1 << 20, Duration.ofMillis(100), () -> now[0])) {
            index.put(idle, 1, 7);
            index.put(busy, 2, 8);
            now[0] = 100;
            assertThat(index.get(idle, 1)).isEqualTo(7);
            index.put(busy, 2, 8);
            now[0] = 101;

            assertThat(index.get(idle, 1)).isEqualTo(KeyIndex.NOWHERE);
            assertThat(index.get(busy, 2)).isEqualTo(8);
        }
    }
}
