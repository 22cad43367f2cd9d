package dev.lakeferry.it.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.it.bench.Result.Window;
import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.internal.table.TargetState;
import dev.lakeferry.sync.testing.TargetRows;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.Table;
import org.apache.paimon.table.FileStoreTable;

/** Commits upserts here, while a {@code sync} in a JVM of its own follows them. */
final class Following implements AutoCloseable {
    static final int INTERVAL_MILLIS = 500;
    private static final int WINDOWS = 10;
    private static final int KEPT_SNAPSHOTS = 100;

    private final Random random = new Random(1);
    private final TestTable source;
    private final int rows;
    private final Path target;
    private final Path checkpoints;
    private final Fork sync;
    private FileStoreTable table;
    private int commits;

    private Following(Path folder, int rows, int intervalMillis) throws IOException {
        this.source = TestTable.orders(folder.resolve("source"));
        this.rows = rows;
        this.target = folder.resolve("target");
        this.checkpoints = folder.resolve("checkpoints");
        this.sync = new Fork(
                Fork.onOurClasspath(Follower.class)
                        .arguments(
                                (Object[]) Ours.sync("--interval=" + intervalMillis + "ms", source.location(), target))
                        .arguments("-Dexecution.checkpointing.dir=" + checkpoints.toUri()),
                folder);
    }

    /** Each commit comes as soon as the last is visible. One more window goes first, to warm up. */
    static Result manyCommits(Path folder) throws IOException {
        int length = Settings.COMMITS / WINDOWS;
        try (var run = new Following(folder, 10_000, 20)) {
            run.start();
            List<Window> windows = new ArrayList<>();
            for (int window = 0; window <= WINDOWS; window++) {
                long cpu = Usage.cpuMillis(run.sync.handle());
                List<Double> latencies = new ArrayList<>();
                for (int commit = 0; commit < length; commit++) {
                    latencies.add(run.upsert());
                    if (Settings.UPKEEP && commit == length / 2) {
                        run.keepUp();
                    }
                }
                windows.add(run.window(latencies, cpu));
            }
            run.checkEqual();
            String upkeep = Settings.UPKEEP
                    ? "Every %s commits the source is compacted, and expired to %s snapshots."
                            .formatted(length, KEPT_SNAPSHOTS)
                    : "The source is never compacted or expired.";
            return Result.of(
                    "Upserts of 100 rows into 10,000, with `--interval 20ms`. " + upkeep,
                    windows.subList(1, windows.size()));
        }
    }

    static Result oneCommitASecond(Path folder) throws IOException {
        try (var run = new Following(folder, 100_000, INTERVAL_MILLIS)) {
            run.start();
            run.paced(Math.min(10, Settings.LATENCIES));
            long cpu = Usage.cpuMillis(run.sync.handle());
            Window window = run.window(run.paced(Settings.LATENCIES), cpu);
            run.checkEqual();
            return Result.of(
                    "One upsert of 1,000 rows about every second, with `--interval %sms`.".formatted(INTERVAL_MILLIS),
                    List.of(window));
        }
    }

    private void start() throws IOException {
        long first = source.append(0, rows);
        sync.ask(LiveHeap.COLLECT);
        await(() -> Files.exists(target.resolve("snapshot/LATEST")));
        table = PaimonTables.load(target);
        awaitVisible(first);
    }

    private List<Double> paced(int count) {
        List<Double> latencies = new ArrayList<>();
        while (latencies.size() < count) {
            // The jitter keeps the commits from falling into step with the interval.
            long next = System.nanoTime() + (750 + random.nextInt(500)) * 1_000_000L;
            latencies.add(upsert());
            LockSupport.parkNanos(next - System.nanoTime());
        }
        return latencies;
    }

    /** Replaces a hundredth of the rows, and returns the milliseconds from that commit until it shows in the target. */
    private double upsert() {
        long first = random.nextInt(rows - rows / 100);
        long snapshot = source.upsert(source.range(first, first + rows / 100, "commit " + commits++));
        long committed = System.nanoTime();
        awaitVisible(snapshot);
        return (System.nanoTime() - committed) / 1e6;
    }

    private void keepUp() throws IOException {
        source.compact();
        // A compaction leaves its delete files listed, though they now apply to nothing.
        Table iceberg = source.table();
        RewriteFiles dangling = iceberg.newRewrite().validateFromSnapshot(source.head());
        for (ManifestFile manifest : iceberg.currentSnapshot().deleteManifests(iceberg.io())) {
            try (var deletes = ManifestFiles.readDeleteManifest(manifest, iceberg.io(), iceberg.specs())) {
                deletes.forEach(delete -> dangling.deleteFile(delete.copy()));
            }
        }
        dangling.commit();
        iceberg.expireSnapshots()
                .expireOlderThan(Long.MAX_VALUE)
                .retainLast(KEPT_SNAPSHOTS)
                .commit();
    }

    private Window window(List<Double> latencies, long cpuBefore) throws IOException {
        long cpu = Usage.cpuMillis(sync.handle()) - cpuBefore;
        long position = TargetState.of(table).position().toProperties().entrySet().stream()
                .mapToLong(entry -> (entry.getKey() + entry.getValue()).getBytes(StandardCharsets.UTF_8).length)
                .sum();
        long[] checkpoint = {0};
        await(() -> (checkpoint[0] = checkpointBytes()) > 0);
        return new Window(latencies, cpu, sync.ask(LiveHeap.COLLECT)[0], checkpoint[0], position);
    }

    /** The size of the checkpoint that Flink retains, or 0 while there is not exactly one. */
    private long checkpointBytes() {
        try (Stream<Path> walk = Files.walk(checkpoints)) {
            List<Path> files = walk.filter(Files::isRegularFile).toList();
            return files.stream().filter(file -> file.endsWith("_metadata")).count() == 1
                    ? files.stream().mapToLong(file -> file.toFile().length()).sum()
                    : 0;
        } catch (IOException | UncheckedIOException beingReplaced) {
            return 0;
        }
    }

    private void awaitVisible(Long snapshot) {
        await(() -> snapshot.equals(TargetRows.recorded(table)));
    }

    private void await(BooleanSupplier condition) {
        long deadline = System.nanoTime() + Duration.ofMinutes(2).toNanos();
        while (!condition.getAsBoolean()) {
            assertThat(sync.handle().isAlive())
                    .as("the sync runs, after %s commits", commits)
                    .isTrue();
            assertThat(deadline - System.nanoTime())
                    .as("time left to wait, after %s commits", commits)
                    .isPositive();
            LockSupport.parkNanos(5_000_000);
        }
    }

    private void checkEqual() {
        assertThat(TargetRows.rows(table)).isEqualTo(TargetRows.plain(source.rows()));
    }

    @Override
    public void close() {
        sync.close();
    }
}
