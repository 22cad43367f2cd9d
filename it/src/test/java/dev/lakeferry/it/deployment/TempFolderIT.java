package dev.lakeferry.it.deployment;

import static dev.lakeferry.it.catalog.Copies.words;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.app.Main;
import dev.lakeferry.source.testing.TestTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the command line leaves in Java's temp folder and in Flink's. */
class TempFolderIT {
    @TempDir
    Path folder;

    private Path javaTemp;
    private Path flinkTemp;

    @BeforeEach
    void createFolders() throws IOException {
        javaTemp = Files.createDirectory(folder.resolve("java"));
        flinkTemp = Files.createDirectory(folder.resolve("flink"));
    }

    @Test
    void nextRunRemovesWhatAKilledOneLeftAndNothingElse() throws Exception {
        TestTable.orders(folder.resolve("orders")).append(0, 100);
        List<String> tables = List.of("--from", "./orders", "--to", "./shop.db/copy");
        Path foreign = Files.createFile(javaTemp.resolve("flink-rpc-akka-of-another-program.jar"));
        Path lookalike = Files.createDirectories(javaTemp.resolve("lakeferry-run-1/notes"))
                .getParent();

        try (Program sync = lakeferry("sync", tables)) {
            sync.prints("up to date");
            List<Path> ofTheLiveRun = left();
            assertThat(ofTheLiveRun).hasSize(4);

            lakeferry("verify", tables).ends(0);
            assertThat(left()).isEqualTo(ofTheLiveRun);
        }
        assertThat(left()).hasSize(4);

        lakeferry("demo").ends(0);
        assertThat(left())
                .hasSize(3)
                .contains(foreign, lookalike)
                .anyMatch(path -> Files.isDirectory(path.resolve("paimon/shop.db/orders")));
    }

    private List<Path> left() throws IOException {
        try (Stream<Path> ofJava = Files.list(javaTemp);
                Stream<Path> ofFlink = Files.list(flinkTemp)) {
            return Stream.concat(ofJava, ofFlink).sorted().toList();
        }
    }

    private Program lakeferry(Object... arguments) throws IOException {
        return new Program(
                folder,
                Map.of("CLASSPATH", System.getProperty("java.class.path")),
                Path.of(System.getProperty("java.home"), "bin/java"),
                Tools.QUICK_JVM,
                "--add-opens=java.base/java.lang=ALL-UNNAMED",
                "--add-opens=java.base/java.util=ALL-UNNAMED",
                "-Djava.io.tmpdir=" + javaTemp,
                Main.class.getName(),
                words(arguments),
                "--parallelism=1",
                "-Dio.tmp.dirs=" + flinkTemp);
    }
}
