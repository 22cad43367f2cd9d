package dev.lakeferry.it.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.it.bench.Report.Runs;
import dev.lakeferry.it.peer.Peer;
import dev.lakeferry.it.peer.PeerRun;
import dev.lakeferry.sink.PaimonTables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Ours against the stock connectors, in forked JVMs. Its name keeps it out of the tests; docs/performance.md has the command. */
class Benchmark {
    private static final String[] JVM = {"-Xmx2g", "-XX:+UseG1GC"};

    private final Shape shape = Shape.valueOf(System.getProperty("bench.shape", "MIXED"));
    private final long rows = Long.getLong("bench.rows", 5_000_000) / shape.divisor;
    private final int runs = 1 + Integer.getInteger("bench.warm", 3);
    private final Path results = Peer.ROOT.resolve("it/target/benchmark");
    private final Predicate<String> chosen =
            Pattern.compile(System.getProperty("bench.only", "")).asPredicate();
    private final Report report = new Report();
    private BenchTables tables;

    @TempDir
    Path folder;

    @Test
    @Timeout(value = 6, unit = TimeUnit.HOURS)
    void measure() throws Exception {
        Files.createDirectories(results);
        tables = new BenchTables(folder.resolve("source"), shape, rows);
        compare("source, every field touched", "read", false);
        compare("sink alone, append", "write", false);
        compare("sink alone, keyed", "write", true);
        compare("first load, no key", "mirror", false);
        Runs reload = compare("first load, keyed", "mirror", true);

        // The targets of that load are still there.
        tables.upsertOnePercent();
        if (reload != null) {
            report.add("catching up a 1% upsert, against a reload", measure(ours(), "mirror", targets("ours")), reload);
        }

        // The upsert's equality deletes reach every old file, so none can be copied.
        compare("first load, no key, with deletes", "mirror", false);

        if (chosen.test("latency")) {
            latency();
        }
        report.write(results);
        System.out.println(Files.readString(results.resolve("results.md")));
    }

    private void latency() {
        String output = new PeerRun(System.getProperty("java.class.path"), Latency.class.getName())
                .jvmOptions(JVM)
                .arguments(folder.resolve("latency"), 60)
                .run();
        report.latency(
                figures(output, "LATENCY").stream().map(figure -> figure[0]).toList());
    }

    /** Returns the stock side's runs; null if this work was not chosen. */
    private Runs compare(String title, String work, boolean keyed) throws IOException {
        if (!chosen.test(title)) {
            return null;
        }
        Runs stock = measure(
                Peer.FLINK_2_2.program("StockContender", Peer.ROOT.resolve("it/target/test-classes")),
                work,
                fresh("stock", keyed));
        report.add(title, measure(ours(), work, fresh("ours", keyed)), stock);
        report.write(results);
        return stock;
    }

    private Runs measure(PeerRun program, String work, List<Path> targets) throws IOException {
        String output = program.jvmOptions(JVM)
                .timeout(Duration.ofHours(1))
                .arguments(work, shape, rows, tables.source().location())
                .arguments(targets.toArray())
                .run();
        List<Report.Run> all = new ArrayList<>();
        for (long[] run : figures(output, "RUN")) {
            Path target = targets.get(all.size());
            boolean read = work.equals("read");
            assertThat(read ? run[4] : tables.checksumOf(target))
                    .as("the checksum of %s", target)
                    .isEqualTo(tables.checksum());
            long bytes = PaimonTables.load(target).store().newScan().plan().files().stream()
                    .mapToLong(file -> file.file().fileSize())
                    .sum();
            all.add(new Report.Run(run[0], run[1], run[2], run[3], bytes));
        }
        assertThat(all).hasSameSizeAs(targets);
        return new Runs(rows, all);
    }

    private List<Path> fresh(String side, boolean keyed) throws IOException {
        FileUtils.deleteDirectory(folder.resolve(side).toFile());
        targets(side).forEach(target -> tables.createTarget(target, keyed));
        return targets(side);
    }

    private List<Path> targets(String side) {
        return IntStream.range(0, runs)
                .mapToObj(run -> folder.resolve(side).resolve("t" + run))
                .toList();
    }

    private static PeerRun ours() {
        return new PeerRun(System.getProperty("java.class.path"), Ours.class.getName());
    }

    private static List<long[]> figures(String output, String label) {
        return output.lines()
                .filter(line -> line.startsWith(label + " "))
                .map(line -> Stream.of(line.split(" ", -1))
                        .skip(1)
                        .mapToLong(Long::parseLong)
                        .toArray())
                .toList();
    }
}
