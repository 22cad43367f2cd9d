package dev.lakeferry.it.deployment;

import static dev.lakeferry.it.catalog.Copies.words;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lakeferry.it.catalog.Copies;
import dev.lakeferry.sink.PaimonTable;
import dev.lakeferry.source.testing.TestTable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** The launcher as the tarball ships it, called from another folder. */
class LauncherIT {
    private static final List<String> TABLES = List.of("--from", "my orders/", "--to", "./shop.db/copy");

    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    Path folder;

    @Test
    void sameCommandGoesOnAfterCtrlCAndAfterAKill() throws Exception {
        TestTable orders = TestTable.orders(folder.resolve("my orders"));
        orders.append(0, 100);
        int port = Loopback.freePort();
        try (Program sync = lakeferry("sync", TABLES, "--ui", port)) {
            sync.prints("up to date");
            assertThat(Loopback.get(port, "/")).contains("Flink");
            String job = new ObjectMapper()
                    .readTree(Loopback.get(port, "/jobs"))
                    .at("/jobs/0/id")
                    .asText();
            assertThat(Loopback.get(port, "/jobs/" + job)).contains("Read " + orders.location(), "Write ", "Commit");
            Program.run(folder, "bash", "-c", "kill -INT " + sync.pid());
            assertThat(sync.ends(130).lines())
                    .allMatch(line -> line.matches(
                            "(Mirroring |Created |Flink's web UI |[\\d,]+ rows, |Retrying: |Stopped\\.).*"));
        }
        orders.upsert(orders.range(50, 150, "after Ctrl-C"));
        try (Program sync = lakeferry("sync", TABLES)) {
            sync.prints("snapshot %s, up to date".formatted(orders.head()));
            orders.upsert(orders.range(100, 200, "at the kill"));
        }
        orders.deleteIds(1, 199);
        assertThat(lakeferry("sync", TABLES, "--once").ends(0))
                .contains("Done: ")
                .doesNotContain("WARN", "SLF4J", "Exception");
        Copies.assertEqual(orders, PaimonTable.at(folder.resolve("shop.db/copy").toString()));
    }

    @Test
    void theArchiveHoldsTheReadmeAndTheSqlJar() throws Exception {
        assertThat(Tools.launcher().resolveSibling("README.md"))
                .hasSameTextualContentAs(Tools.ROOT.resolve("README.md"));
        assertThat(Tools.launcher().resolveSibling("lakeferry-sql.jar")).hasSize(Files.size(Tools.SQL_JAR));
    }

    @Test
    void aClassArchiveIsMadeAfterTheFirstCommandsAndNoStateOfItStopsOne() throws Exception {
        // JDK 17 archives no class of a jar whose path has a space.
        Program.run(folder, "cp", "-R", Tools.launcher().getParent(), "install");
        // With the real one, other tests would starve the run that makes the archive.
        Path nice = Files.createDirectory(folder.resolve("bin")).resolve("nice");
        assertThat(Files.writeString(nice, "#!/bin/sh\nexec \"$@\"\n").toFile().setExecutable(true))
                .isTrue();
        List<Path> installed = installed();
        Path cache = folder.resolve("my cache");
        List<Program> atOnce = List.of(version(cache), version(cache));
        for (Program launch : atOnce) {
            assertThat(launch.ends(0)).isEqualToIgnoringNewLines("lakeferry 0.1.0");
        }
        try (var waiting = new Program(folder, Map.of(), "sleep", "1000")) {
            waiting.runsUntil("only the archive is left", () -> {
                try (Stream<Path> files = Files.list(cache)) {
                    return files.map(file -> file.toString().endsWith(".jsa"))
                            .toList()
                            .equals(List.of(true));
                }
            });
        }
        assertThat(version(cache, "-Xss1m", "-verbose:class").ends(0))
                .contains("dev.lakeferry.app.cli.Lakeferry source: shared objects file");
        String said = new Program(
                        folder, Map.of("LAKEFERRY_CACHE", "my cache"), folder.resolve("install/lakeferry"), "warm-up")
                .ends(0);
        Path archive = Path.of(said.strip().replaceFirst(".* class archive (.*)\\.$", "$1"));
        assertThat(archive).isRegularFile().hasParent(cache);

        Path withColon = Files.createDirectory(folder.resolve("cache at 17:30:00"));
        Files.createLink(withColon.resolve(archive.getFileName()), archive);
        assertThat(version(withColon).ends(0)).isEqualToIgnoringNewLines("lakeferry 0.1.0");

        // A JVM with other object pointers cannot use it, no more than another JDK can.
        assertThat(version(cache, "-XX:-UseCompressedOops").ends(0)).isEqualToIgnoringNewLines("lakeferry 0.1.0");
        // As after a failed try, so that no new archive is made behind this test's back.
        Files.createDirectory(Path.of(archive.toString().replaceFirst("-\\d+\\.jsa$", ".tried")));
        byte[] start;
        try (InputStream in = Files.newInputStream(archive)) {
            start = in.readNBytes(1 << 20);
        }
        for (byte[] damaged : List.of(start, new byte[0])) {
            Files.delete(archive);
            Files.write(archive, damaged);
            assertThat(version(cache).ends(0)).isEqualToIgnoringNewLines("lakeferry 0.1.0");
        }
        assertThat(version(archive.resolve("no folder")).ends(0)).isEqualToIgnoringNewLines("lakeferry 0.1.0");
        assertThat(installed()).as("an install that may be read-only").isEqualTo(installed);
    }

    private List<Path> installed() throws IOException {
        try (Stream<Path> files = Files.walk(folder.resolve("install"))) {
            return files.sorted().toList();
        }
    }

    private Program version(Path cache, String... options) throws Exception {
        return new Program(
                folder,
                Map.of(
                        "LAKEFERRY_CACHE",
                        cache.toString(),
                        "LAKEFERRY_JAVA_OPTS",
                        String.join("\n", options),
                        "PATH",
                        folder.resolve("bin") + ":" + System.getenv("PATH")),
                folder.resolve("install/lakeferry"),
                "--version");
    }

    private Program lakeferry(Object... arguments) throws Exception {
        // A build that runs in the background would hand down an ignored SIGINT.
        return new Program(
                folder,
                Map.of("LAKEFERRY_JAVA_OPTS", Tools.QUICK_JVM),
                "env",
                "--default-signal=INT",
                Tools.launcher(),
                words(arguments));
    }
}
