package dev.lakeferry.it.deployment;

import static dev.lakeferry.it.catalog.Copies.words;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.it.catalog.Copies;
import dev.lakeferry.sink.PaimonTable;
import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.source.testing.TestTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import org.apache.iceberg.FileFormat;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Installs a copy of the checkout, then builds and runs a project that knows only the installed artifacts. */
class OutsideProjectIT {
    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    static Path folder;

    private static Path repository;
    private static Path project;
    private static TestTable orders;

    @BeforeAll
    static void build() throws Exception {
        repository = Files.createDirectory(folder.resolve("repository"));
        // It shares the downloads of the user's repository, but not the group that is installed.
        borrow(Tools.repository(), repository, "dev");
        borrow(Tools.repository().resolve("dev"), Files.createDirectory(repository.resolve("dev")), "lakeferry");
        Tools.maven(
                Tools.copy("", folder.resolve("checkout")),
                repository,
                "-Dquick",
                "-Pdist",
                "-Dmaven.test.skip",
                "-pl",
                "source,sink",
                "-am",
                "install");
        project = Tools.copy("it/fixtures/outside", folder.resolve("project"));
        Tools.maven(project, repository, "compile", "dependency:build-classpath");
        orders = TestTable.orders(folder.resolve("orders"));
        orders.append(0, 50);
        orders.writing(FileFormat.ORC).append(50, 100);
        orders.writing(FileFormat.AVRO).deleteIds(7);
    }

    @Test
    void sourceAloneReads() throws Exception {
        assertThat(classpath("read")).doesNotContain("paimon");
        assertThat(run("read", "Read", orders.location())).contains("99 rows");
    }

    @Test
    void sinkAloneWrites() throws Exception {
        assertThat(classpath("write")).doesNotContain("iceberg");
        run("write", "Write", folder.resolve("written"));
        assertThat(PaimonTables.rows(folder.resolve("written")))
                .containsExactlyInAnyOrder(List.of(1L), List.of(2L), List.of(3L));
    }

    @Test
    void bothCopyWithTheVersionsThatFlinkNeeds() throws Exception {
        assertThat(classpath("copy")).contains("slf4j-api-1.7.", "commons-lang3-3.18.");
        run("copy", "Copy", orders.location(), folder.resolve("copied"));
        Copies.assertEqual(orders, PaimonTable.at(folder.resolve("copied").toString()));
    }

    @ParameterizedTest
    @CsvSource({"source, IcebergSource", "sink, PaimonSink"})
    void sourcesAndJavadocAreInstalled(String module, String type) throws IOException {
        String stem = repository + "/dev/lakeferry/lakeferry-%s/0.1.0/lakeferry-%1$s-0.1.0".formatted(module);
        String entry = "dev/lakeferry/%s/%s".formatted(module, type);
        try (var sources = new JarFile(stem + "-sources.jar");
                var javadoc = new JarFile(stem + "-javadoc.jar")) {
            assertThat(sources.getEntry(entry + ".java")).isNotNull();
            assertThat(javadoc.getEntry(entry + ".html")).isNotNull();
        }
    }

    private static void borrow(Path from, Path to, String except) throws IOException {
        try (Stream<Path> groups = Files.list(from)) {
            for (Path group : groups.filter(path -> !path.endsWith(except)).toList()) {
                Files.createSymbolicLink(to.resolve(group.getFileName()), group);
            }
        }
    }

    private static String classpath(String module) throws IOException {
        return Files.readString(project.resolve(module).resolve("target/classpath.txt"));
    }

    private static String run(String module, String job, Object... arguments) throws Exception {
        return Program.run(
                project.resolve(module),
                Path.of(System.getProperty("java.home"), "bin/java"),
                Tools.QUICK_JVM,
                "-cp",
                "target/classes:" + classpath(module),
                "com.example." + job,
                words(arguments));
    }
}
