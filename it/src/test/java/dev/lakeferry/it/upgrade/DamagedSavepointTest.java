package dev.lakeferry.it.upgrade;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import dev.lakeferry.common.Refusal;
import dev.lakeferry.it.peer.Peer;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class DamagedSavepointTest {
    private static final int ROUNDS = Integer.getInteger("fuzz.rounds", 250);
    private static final long SEED = Long.getLong("fuzz.seed", 1);
    private static final long MOST_BYTES_ALLOCATED = 64 << 20;
    private static final int[] EXTREMES = {0, -1, 1, 0x7f, 1 << 16, 1 << 28, Integer.MAX_VALUE - 16, Integer.MIN_VALUE};

    @TempDir
    Path folder;

    static Stream<Arguments> jobs() {
        return StockJobs.onEachPeer(
                "legacy-queued-keyed", "flip27-compressed-append", "flip27-dynamic-drain", "legacy-append-drain");
    }

    @Tag("slow")
    @ParameterizedTest
    @MethodSource("jobs")
    void anyDamageIsRefusedOrReadInBoundedMemory(Peer peer, String name) throws IOException {
        fuzz(StockJobs.copy(peer, name, folder).savepoint());
    }

    @Tag("slow")
    @Test
    void anyDamageToOurOwnStateIsRefusedOrReadInBoundedMemory() throws IOException {
        SavepointCli.run("convert", savepoint("flip27-dynamic-drain"), "--out", folder.resolve("ours"));
        fuzz(folder.resolve("ours"));
    }

    @Tag("slow")
    @Test
    void everyTruncationOfTheMetadataIsRefused() throws IOException {
        Path savepoint = savepoint("append");
        byte[] whole = Files.readAllBytes(savepoint.resolve("_metadata"));

        for (int length = 0; length < whole.length; length += 7) {
            Files.write(savepoint.resolve("_metadata"), Arrays.copyOf(whole, length));
            assertRefused(savepoint, "savepoint.");
        }
    }

    @Tag("slow")
    @Test
    void missingOrShortStateFileIsNamed() throws IOException {
        Path savepoint = savepoint("legacy-rocksdb-uids-keyed-stop");
        Path file = filesOf(savepoint).stream()
                .filter(path -> !path.endsWith("_metadata"))
                .findFirst()
                .orElseThrow();

        Files.write(file, new byte[3]);
        assertRefused(savepoint, "Its file " + file.getFileName() + " has 3 bytes");
        Files.delete(file);
        assertRefused(savepoint, "Its file " + file.getFileName() + " is missing");
    }

    @Tag("slow")
    @Test
    void fileOutsideTheSavepointIsNeverOpened() throws IOException {
        Path savepoint = savepoint("legacy-rocksdb-uids-keyed-stop");
        Path file = filesOf(savepoint).stream()
                .filter(path -> !path.endsWith("_metadata"))
                .findFirst()
                .orElseThrow();
        String name = file.getFileName().toString();
        Files.move(file, folder.resolve(name.substring(3)));

        replace(savepoint.resolve("_metadata"), name, "../" + name.substring(3));

        assertRefused(savepoint, "It holds state outside its folder");
    }

    @Test
    void whatIsNoSavepointIsRefusedByName() throws IOException {
        assertThatThrownBy(() -> SavepointCli.run("inspect", " ")).hasMessageContaining("from an empty location");
        assertRefused(folder.resolve("typo"), "There is no such folder");
        assertRefused(folder, "It has no file _metadata");
        Path metadata = Files.writeString(folder.resolve("_metadata"), "PAR1 and so on");
        assertRefused(folder, "was not written by Flink");
        Files.write(
                metadata, ByteBuffer.allocate(8).putInt(0x4960672d).putInt(7).array());
        assertRefused(folder, "Its metadata has version 7: this release reads 3 to 6");
        try (var sparse = new RandomAccessFile(metadata.toFile(), "rw")) {
            sparse.setLength(3L << 30);
        }
        assertRefused(folder, "pass the limit of 256 MB");
    }

    /** The metadata's tail and the legacy source's splits are Java-serialised, and state headers name serializers. */
    @Tag("slow")
    @Test
    void classesThatASavepointNamesNeedNotExist() throws IOException {
        Path savepoint = savepoint("legacy-queued-heap-append");
        String expected = SavepointCli.run("inspect", savepoint);
        int renamed = 0;

        for (Path file : filesOf(savepoint)) {
            renamed += replace(file, "org.apache.flink.runtime.checkpoint.", "xxx.apache.flink.runtime.checkpoint.");
            renamed += replace(file, "org.apache.flink.api.", "xxx.apache.flink.api.");
            renamed += replace(file, "org.apache.iceberg.Base", "xxx.apache.iceberg.Base");
        }

        assertThat(renamed).isGreaterThan(3);
        assertThat(SavepointCli.run("inspect", savepoint)).isEqualTo(expected);
        assertThat(SavepointCli.run("convert", savepoint, "--out", folder.resolve("new")))
                .startsWith("Wrote");
    }

    private void fuzz(Path savepoint) throws IOException {
        var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        var random = new Random(SEED);
        List<Path> files = filesOf(savepoint);
        SavepointCli.run("inspect", savepoint);
        int refused = 0;
        for (int round = 0; round < ROUNDS; round++) {
            Path file = files.get(random.nextInt(files.size()));
            byte[] whole = Files.readAllBytes(file);
            Files.write(file, damage(whole, random));
            String where = "fuzz.seed=%s, round %s".formatted(SEED, round);
            long allocated = threads.getCurrentThreadAllocatedBytes();
            try {
                SavepointCli.run("inspect", savepoint);
                SavepointCli.run("convert", savepoint, "--out", folder.resolve("out"));
            } catch (Refusal refusal) {
                assertThat(refusal.getMessage()).as(where).matches("(?s)Cannot (read|convert) savepoint \\P{Cc}+");
                refused++;
            } catch (RuntimeException | Error e) {
                throw new AssertionError(where, e);
            }
            assertThat(threads.getCurrentThreadAllocatedBytes() - allocated)
                    .as(where)
                    .isLessThan(MOST_BYTES_ALLOCATED);
            FileUtils.deleteDirectory(folder.resolve("out").toFile());
            Files.write(file, whole);
        }
        assertThat(refused).isPositive();
    }

    private static byte[] damage(byte[] whole, Random random) {
        byte[] bytes = whole.clone();
        for (int left = 1 + random.nextInt(3); left > 0; left--) {
            int at = random.nextInt(bytes.length - Long.BYTES);
            switch (random.nextInt(4)) {
                case 0 -> bytes[at] ^= (byte) (1 << random.nextInt(Byte.SIZE));
                case 1 -> ByteBuffer.wrap(bytes).putInt(at, EXTREMES[random.nextInt(EXTREMES.length)]);
                case 2 -> System.arraycopy(whole, random.nextInt(bytes.length - Long.BYTES), bytes, at, Long.BYTES);
                default -> bytes[nextZero(bytes, at)] = (byte) random.nextInt();
            }
        }
        return bytes;
    }

    /** Most bytes are text; a zero is likely to be part of a length or an offset. */
    private static int nextZero(byte[] bytes, int from) {
        int at = from;
        while (at < bytes.length - 1 && bytes[at] != 0) {
            at++;
        }
        return at;
    }

    private Path savepoint(String name) throws IOException {
        return StockJobs.copy(Peer.FLINK_2_2, name, folder).savepoint();
    }

    private void assertRefused(Path savepoint, String reason) {
        assertThatThrownBy(() -> SavepointCli.run("convert", savepoint, "--out", folder.resolve("new")))
                .isInstanceOf(Refusal.class)
                .hasMessageStartingWith("Cannot read savepoint " + savepoint)
                .hasMessageContaining(reason);
        assertThat(folder.resolve("new")).doesNotExist();
    }

    /** Returns 1 if the file had the text. */
    private static int replace(Path file, String text, String replacement) throws IOException {
        String bytes = Files.readString(file, ISO_8859_1);
        Files.writeString(file, bytes.replace(text, replacement), ISO_8859_1);
        return bytes.contains(text) ? 1 : 0;
    }

    private static List<Path> filesOf(Path savepoint) throws IOException {
        try (var files = Files.list(savepoint)) {
            return files.sorted().toList();
        }
    }
}
