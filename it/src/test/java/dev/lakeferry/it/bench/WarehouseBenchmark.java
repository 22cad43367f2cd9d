package dev.lakeferry.it.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.source.testing.FastLocalFileSystem;
import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.testing.TargetRows;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.util.FileUtils;
import org.apache.paimon.Snapshot;
import org.apache.paimon.table.FileStoreTable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Many tables in one job, through the launcher. Its name keeps it out of the tests; docs/performance.md has the command. */
@Timeout(value = 1, unit = TimeUnit.HOURS)
class WarehouseBenchmark {
    private static final int ROWS = 1_000;
    private static final int LOADED = Integer.getInteger("bench.loaded", 100);
    private static final int FOLLOWED = Integer.getInteger("bench.followed", 1_000);
    private static final int BUSY = Integer.getInteger("bench.busy", 50);
    private static final int PERIOD_SECONDS = Integer.getInteger("bench.period", 10);
    private static final int SECONDS = Integer.getInteger("bench.seconds", 40);

    @TempDir
    Path folder;

    private TestTable template;

    @BeforeEach
    void buildTheJar() throws Exception {
        template = TestTable.orders(folder.resolve("template"));
        template.append(0, ROWS);
        Launcher.warmUp(folder);
    }

    @Test
    void load() throws Exception {
        createTables(LOADED);
        List<Double> one = new ArrayList<>();
        List<Double> all = new ArrayList<>();
        for (int round = 0; round < Settings.COMMANDS; round++) {
            one.add(timeLoad(1, "--from=" + source(0), "--to=" + target(0)));
            all.add(timeLoad(
                    LOADED, "--from=" + folder.resolve("lake"), "--to=" + folder.resolve("warehouse"), "--tables=*"));
        }
        report(
                "load",
                "| Tables of %,d rows | Whole command, s | Range |%n|--:|--:|--:|%n| 1 | %.1f | %.1f to %.1f |%n| %,d | %.1f | %.1f to %.1f |%n%nThat is %.1f times as long, in a 1 GB heap. The aim is at most 5.%n",
                ROWS,
                quantile(one, 0.5),
                quantile(one, 0),
                quantile(one, 1),
                LOADED,
                quantile(all, 0.5),
                quantile(all, 0),
                quantile(all, 1),
                quantile(all, 0.5) / quantile(one, 0.5));
    }

    @Test
    void follow() throws Exception {
        createTables(FOLLOWED);
        long start = System.nanoTime();
        Process sync = launch(
                "2g",
                "sync",
                "--parallelism=2",
                "--from=" + folder.resolve("lake"),
                "--to=" + folder.resolve("warehouse"),
                "--tables=*");
        try {
            for (int i = 0; i < FOLLOWED; i++) {
                Path latest = target(i).resolve("snapshot/LATEST");
                await(sync, () -> Files.exists(latest));
            }
            double load = (System.nanoTime() - start) / 1e9;
            List<Double> delays = keepBusy(sync);

            // The job looks at a table less often once it has been quiet for a while.
            TimeUnit.SECONDS.sleep(SECONDS / 2);
            double quiet = shareOfACore(sync);
            // Until then the JVM is still compiling what the busy time ran.
            TimeUnit.SECONDS.sleep(3L * SECONDS);
            double later = shareOfACore(sync);
            await(sync, () -> true);
            long peak = Usage.peakBytes(sync.toHandle());
            for (int i = BUSY; i < FOLLOWED; i += 20) {
                assertCopied(template, i);
            }
            report(
                    "follow",
                    "| Tables | Busy | First load, s | Commits | Median delay, s | 95th percentile, s | Quiet CPU, %% of a core | The same, later | Peak MB |%n|--:|--:|--:|--:|--:|--:|--:|--:|--:|%n| %,d | %,d | %.0f | %,d | %.1f | %.1f | %.1f | %.1f | %,d |%n%nIn a 2 GB heap. The aims are a median under 5 s, and at most 5%% of a core.%n",
                    FOLLOWED,
                    BUSY,
                    load,
                    delays.size(),
                    quantile(delays, 0.5),
                    quantile(delays, 0.95),
                    quiet,
                    later,
                    peak >> 20);
        } finally {
            sync.destroyForcibly().onExit().join();
        }
    }

    /** In percent. */
    private static double shareOfACore(Process sync) throws InterruptedException {
        long cpu = Usage.cpuMillis(sync.toHandle());
        TimeUnit.SECONDS.sleep(SECONDS);
        return (Usage.cpuMillis(sync.toHandle()) - cpu) / (10.0 * SECONDS);
    }

    private record Commit(int table, long snapshot, long millis) {}

    /** Upserts into the busy tables in turns, and returns the seconds from each commit until the target had it. */
    private List<Double> keepBusy(Process sync) throws IOException {
        List<TestTable> busy = IntStream.range(0, BUSY)
                .mapToObj(i -> new TestTable(
                        FastLocalFileSystem.tables().load(source(i).toString())))
                .toList();
        List<Commit> commits = new ArrayList<>();
        long start = System.nanoTime();
        for (int i = 0; i < BUSY * SECONDS / PERIOD_SECONDS; i++) {
            LockSupport.parkNanos(start + TimeUnit.SECONDS.toNanos(PERIOD_SECONDS) * i / BUSY - System.nanoTime());
            TestTable table = busy.get(i % BUSY);
            long first = i * 10L % ROWS;
            commits.add(new Commit(
                    i % BUSY, table.upsert(table.range(first, first + 10, "commit " + i)), System.currentTimeMillis()));
        }
        List<Double> delays = new ArrayList<>();
        for (int i = 0; i < BUSY; i++) {
            TestTable source = busy.get(i);
            FileStoreTable target = PaimonTables.load(target(i));
            await(sync, () -> source.head().equals(TargetRows.recorded(target)));
            assertCopied(source, i);
        }
        for (Commit commit : commits) {
            delays.add(Math.max(0, visibleAt(commit, busy.get(commit.table())) - commit.millis()) / 1e3);
        }
        return delays;
    }

    /** Goes by the time of the snapshot's file, since looking all the while would take CPU from the job. */
    private long visibleAt(Commit commit, TestTable source) throws IOException {
        long sequence = source.table().snapshot(commit.snapshot()).sequenceNumber();
        for (Snapshot snapshot : PaimonTables.snapshots(PaimonTables.load(target(commit.table())))) {
            String recorded =
                    snapshot.properties() == null ? null : snapshot.properties().get("lakeferry.snapshot-id");
            if (recorded != null
                    && source.table().snapshot(Long.parseLong(recorded)).sequenceNumber() >= sequence) {
                return Files.getLastModifiedTime(target(commit.table()).resolve("snapshot/snapshot-" + snapshot.id()))
                        .toMillis();
            }
        }
        throw new AssertionError("No snapshot has " + commit);
    }

    private double timeLoad(int tables, String... flags) throws Exception {
        Usage.awaitIdle();
        long start = System.nanoTime();
        awaitSuccess(launch(
                "1g",
                Stream.concat(Stream.of("sync", "--once", "--parallelism=2"), Stream.of(flags))
                        .toArray(String[]::new)));
        double seconds = (System.nanoTime() - start) / 1e9;
        for (int i = 0; i < tables; i++) {
            assertCopied(template, i);
        }
        FileUtils.deleteDirectory(folder.resolve("warehouse").toFile());
        return seconds;
    }

    /** Each is a table of its own whose first snapshot lists the template's files, which is much quicker than writing them. */
    private void createTables(int count) throws IOException {
        String metadata = Files.readString(Path.of(template.location(), "metadata/v2.metadata.json"));
        for (int i = 0; i < count; i++) {
            Path own = Files.createDirectories(source(i).resolve("metadata"));
            Files.writeString(
                    own.resolve("v1.metadata.json"),
                    metadata.replace(
                                    template.table().uuid().toString(),
                                    UUID.randomUUID().toString())
                            .replace('"' + template.location() + '"', "\"" + source(i) + '"'));
            Files.writeString(own.resolve("version-hint.text"), "1");
        }
    }

    private void assertCopied(TestTable source, int table) {
        assertThat(TargetRows.rows(PaimonTables.load(target(table)))).isEqualTo(TargetRows.plain(source.rows()));
    }

    private Process launch(String heap, String... arguments) throws IOException {
        return Fork.start(Launcher.of(folder, heap, arguments).redirectOutput(log().toFile()));
    }

    private void awaitSuccess(Process process) throws Exception {
        assertThat(process.waitFor())
                .as("the exit status after: %s", Files.readString(log()))
                .isZero();
    }

    private void await(Process sync, BooleanSupplier condition) throws IOException {
        while (sync.isAlive() && !condition.getAsBoolean()) {
            LockSupport.parkNanos(100_000_000);
        }
        if (!sync.isAlive()) {
            throw new AssertionError("The sync has ended: " + Files.readString(log()));
        }
    }

    private static void report(String name, String format, Object... figures) throws IOException {
        String text = String.format(Locale.ROOT, format, figures);
        Files.writeString(Files.createDirectories(Settings.OUT).resolve("warehouse-" + name + ".md"), text);
        System.out.println(text);
    }

    private static double quantile(List<Double> all, double quantile) {
        return Result.quantile(all, figure -> figure, quantile);
    }

    private Path source(int table) {
        return folder.resolve("lake/db" + table % 10 + "/t" + table);
    }

    private Path target(int table) {
        return folder.resolve("warehouse/db" + table % 10 + ".db/t" + table);
    }

    private Path log() {
        return folder.resolve("output.txt");
    }
}
