package dev.lakeferry.it.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.source.testing.TestTable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Commands that have next to nothing to do. Its name keeps it out of the tests; docs/performance.md has the command. */
@Timeout(value = 1, unit = TimeUnit.HOURS)
class StartBenchmark {
    private static final int RUNS = 5;

    @TempDir
    Path folder;

    @Test
    void measure() throws Exception {
        Launcher.warmUp(folder);
        TestTable.orders(folder.resolve("orders")).append(0, 1_000);
        seconds(true, "Done: 1,000 rows", "sync", "--once");
        List<String> lines =
                new ArrayList<>(List.of("| Command | With the archive, s | Without, s |", "|---|--:|--:|"));
        lines.add(row("Done: 0 rows", "sync", "--once"));
        lines.add(row("up to date", "status"));
        lines.add(row("Done: 1,000 rows", "sync", "--once", "--resync"));
        Settings.publish("start", lines);
    }

    private String row(String expected, String... command) throws Exception {
        List<Double> with = new ArrayList<>();
        List<Double> without = new ArrayList<>();
        for (int run = 0; run < RUNS; run++) {
            with.add(seconds(true, expected, command));
            without.add(seconds(false, expected, command));
        }
        return Report.format(
                "| %s | %.2f | %.2f |",
                String.join(" ", command),
                Result.quantile(with, time -> time, 0.5),
                Result.quantile(without, time -> time, 0.5));
    }

    private double seconds(boolean archive, String expected, String... command) throws Exception {
        Path log = folder.resolve("output.txt");
        ProcessBuilder launcher = Launcher.of(folder, "2g", command).redirectOutput(log.toFile());
        launcher.command().addAll(List.of("--from=" + folder.resolve("orders"), "--to=" + folder.resolve("copy")));
        if (!archive) {
            launcher.environment().put("LAKEFERRY_CACHE", "off");
        }
        long start = System.nanoTime();
        int status = Fork.start(launcher).waitFor();
        double seconds = (System.nanoTime() - start) / 1e9;
        assertThat(Files.readString(log)).contains(expected);
        assertThat(status).isZero();
        return seconds;
    }
}
