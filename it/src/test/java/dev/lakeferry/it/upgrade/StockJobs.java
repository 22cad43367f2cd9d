package dev.lakeferry.it.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.it.peer.Peer;
import dev.lakeferry.it.peer.PeerRun;
import dev.lakeferry.sink.PaimonTables;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.params.provider.Arguments;

/**
 * What jobs on the real stock connectors left behind, made once for all tests, by one forked JVM for each peer. The
 * peer programs {@code StockSavepoints} and {@code StockJob} say what the words in a job's name mean.
 */
final class StockJobs {
    private static final List<String> NAMES = List.of(
            "legacy-queued-heap-append",
            "legacy-queued-keyed",
            "legacy-rocksdb-uids-keyed-stop",
            "legacy-append-drain",
            "flip27-rocksdb-native-uids-append",
            "flip27-heap-compressed-stop",
            "flip27-filtered-heap-uids",
            "flip27-filtered-append",
            "flip27-bounded-heap",
            "flip27-compressed-append",
            "flip27-keyed-stop",
            "legacy-keyed-vectors",
            "flip27-dynamic-drain",
            "flip27-dynamic-partitioned-chores",
            "flip27-keyed-postponed",
            "flip27-keyed-merged",
            "flip27-append-merged",
            "flip27-append-tracked",
            "flip27-append-overrun",
            "legacy-append-twice",
            "legacy-queued-twice",
            "append");
    private static final Path ROOT = Path.of(System.getProperty("lakeferry.root"), "it", "target", "stock-jobs");

    /** The source of all jobs. It has had two more appends since they ended. */
    static final Orders ORDERS;
    /** The snapshot that the jobs were reading. */
    static final long SNAPSHOT_ID;

    static {
        try {
            FileUtils.deleteDirectory(ROOT.toFile());
            ORDERS = new Orders(ROOT.resolve("orders"));
            SNAPSHOT_ID = ORDERS.snapshotId();
            // Another thread must not touch this class while it is being initialised, so it gets a prepared run.
            CompletableFuture<String> older = CompletableFuture.supplyAsync(allJobs(Peer.FLINK_1_20)::run);
            allJobs(Peer.FLINK_2_2).run();
            older.join();
            ORDERS.append(2);
            ORDERS.append(1);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A test's own copy of a job's savepoint and Paimon table. */
    record Job(Path savepoint, Path target) {}

    private StockJobs() {}

    static Job copy(Peer peer, String name, Path folder) throws IOException {
        Path from = folderOf(peer, name);
        Files.createDirectories(folder);
        try (var files = Files.walk(from)) {
            for (Path file : files.skip(1).toList()) {
                Files.copy(file, folder.resolve(from.relativize(file)));
            }
        }
        return new Job(folder.resolve("savepoint"), folder.resolve("default.db/t"));
    }

    static Stream<Arguments> onEachPeer(String... names) {
        return Stream.of(Peer.values()).flatMap(peer -> Stream.of(names).map(name -> Arguments.of(peer, name)));
    }

    static void assertRows(Path target, List<List<Object>> expected) {
        assertRows(PaimonTables.rows(target), expected);
    }

    /** Compares as sorted lists, so that a repeated row shows. */
    static void assertRows(List<List<Object>> actual, List<List<Object>> expected) {
        Comparator<List<Object>> byId = Comparator.comparing(row -> (Long) row.get(0));
        assertThat(actual.size()).as("rows in the target").isEqualTo(expected.size());
        assertThat(actual.stream().sorted(byId).toList())
                .isEqualTo(expected.stream().sorted(byId).toList());
    }

    private static PeerRun allJobs(Peer peer) {
        return peer.program("StockSavepoints")
                .arguments(ROOT.resolve("orders"))
                .arguments(NAMES.stream().map(name -> folderOf(peer, name)).toArray());
    }

    private static Path folderOf(Peer peer, String name) {
        return ROOT.resolve(peer.name()).resolve(name);
    }
}
