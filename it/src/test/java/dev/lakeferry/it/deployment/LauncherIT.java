package dev.lakeferry.it.deployment;

import static dev.lakeferry.it.catalog.Copies.words;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lakeferry.it.catalog.Copies;
import dev.lakeferry.sink.PaimonTable;
import dev.lakeferry.source.testing.TestTable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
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
