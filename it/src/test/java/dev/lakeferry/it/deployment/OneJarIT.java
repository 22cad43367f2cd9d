package dev.lakeferry.it.deployment;

import static dev.lakeferry.it.catalog.Copies.words;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.lakeferry.it.catalog.Copies;
import dev.lakeferry.it.catalog.IcebergRestServer;
import dev.lakeferry.it.deployment.FlinkCluster.Release;
import dev.lakeferry.sink.PaimonTable;
import dev.lakeferry.source.testing.TestTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.apache.iceberg.FileFormat;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class OneJarIT {
    private static final Map<Release, FlinkCluster> SESSIONS = new EnumMap<>(Release.class);

    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    static Path clusters;

    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    Path folder;

    @AfterAll
    static void stop() {
        SESSIONS.values().forEach(FlinkCluster::close);
    }

    @Test
    void holdsNeitherFlinkNorItsLogging() throws IOException {
        try (var jar = new JarFile(Tools.JAR.toFile())) {
            assertThat(jar.stream()
                            .map(JarEntry::getName)
                            .filter(name -> name.matches(
                                    "(META-INF/versions/\\d+/)?(org/apache/flink|org/slf4j|com/esotericsoftware)/.*")))
                    .isEmpty();
        }
    }

    @ParameterizedTest
    @EnumSource
    void syncsAndVerifiesOnABareDistribution(Release release) throws Exception {
        assumeTrue(
                release != Release.FLINK_2_1 || Boolean.getBoolean("exhaustive"),
                "it lies between two that are tested");
        FlinkCluster cluster = session(release);
        assertThat(cluster.json("/config").get("flink-version").asText()).isEqualTo(release.jars);
        TestTable orders = orders();
        assertThat(cluster.run(Tools.JAR, "sync", "--once", tables(orders)))
                .contains("Done: 110 rows")
                .doesNotContain("Exception");
        Copies.assertEqual(orders, copy("copy"));
        assertThat(cluster.run(Tools.JAR, "verify", tables(orders)))
                .contains("The tables are equal.")
                .doesNotContain("Exception");
    }

    /** The file's settings travel to the JobManager. */
    @ParameterizedTest
    @EnumSource(names = {"FLINK_1_20", "FLINK_2_3"})
    void followsTheTablesOfAConfigFile(Release release) throws Exception {
        FlinkCluster cluster = session(release);
        TestTable items = TestTable.orders(folder.resolve("lake/shop/items"));
        items.append(0, 5);
        Path config = Files.writeString(
                folder.resolve("ferry.yaml"),
                "{from: lake, to: warehouse, tables: '*', overrides: {shop.items: {to: sales.items}}}");
        String job = cluster.submit(Tools.JAR, "sync", "--config", config);
        cluster.await(
                job,
                "the table is loaded",
                () -> Copies.rows(copy("warehouse/sales.db/items")).equals(items.rows()));
        cluster.stop(job, folder.resolve("savepoints"));
    }

    @Test
    void syncsAndVerifiesInApplicationModeWithHadoopOnTheClasspath() throws Exception {
        Path project = Tools.copy("it/fixtures/hadoop", folder.resolve("hadoop"));
        Tools.maven(project, Tools.repository(), "dependency:build-classpath");
        var hadoop = Map.of("HADOOP_CLASSPATH", Files.readString(project.resolve("target/classpath.txt")));
        TestTable orders = orders();
        try (var cluster = new FlinkCluster(folder.resolve("flink"), Release.FLINK_2_2, 2, hadoop)) {
            assertThat(cluster.application("sync", "--once", tables(orders))).contains("Hadoop version: 3.3.6");
            Copies.assertEqual(orders, copy("copy"));
            assertThat(cluster.application("verify", tables(orders))).contains("The tables are equal.");
        }
    }

    @Test
    void savepointsFromFlink120RestoreOnFlink22AndHoldNoSecret() throws Exception {
        try (var rest = new IcebergRestServer(folder)) {
            TestTable orders = rest.orders("orders");
            Map<String, List<String>> jobs = Map.of(
                    "synced",
                            words(
                                    Tools.JAR,
                                    "sync",
                                    Planted.fromRest(rest.port(), "shop.orders"),
                                    "--to",
                                    folder.resolve("synced")),
                    "streamed",
                            words(
                                    "-C",
                                    Tools.JAR.toUri(),
                                    "-c",
                                    ConnectorJob.class.getName(),
                                    Tools.jarOf(folder.resolve("job.jar"), ConnectorJob.class),
                                    rest.uri(),
                                    "shop.orders",
                                    folder.resolve("streamed")));
            Path savepoints = folder.resolve("savepoints");
            long next = 100;
            for (var job : jobs.entrySet()) {
                PaimonTable target = copy(job.getKey());
                FlinkCluster old = session(Release.FLINK_1_20);
                String before = old.submit(job.getValue());
                old.await(
                        before,
                        "the first load lands",
                        () -> Copies.rows(target).equals(orders.rows()));
                String savepoint = old.stop(before, savepoints);

                // A job that started afresh would never see these two go.
                orders.deleteIds(next - 1, next - 2);
                orders.upsert(orders.range(next, next + 20, "later"));
                next += 20;

                FlinkCluster current = session(Release.FLINK_2_2);
                String after = current.submit("--fromSavepoint", savepoint, job.getValue());
                current.await(
                        after, "the changes land", () -> Copies.rows(target).equals(orders.rows()));
                assertThat(current.json("/jobs/%s/checkpoints".formatted(after))
                                .at("/latest/restored/is_savepoint")
                                .asBoolean())
                        .isTrue();
                Planted.assertNotShown(current, after);
                current.stop(after, savepoints);
            }
            Planted.assertNotIn(savepoints, clusters.resolve("FLINK_1_20/logs"), clusters.resolve("FLINK_2_2/logs"));
        }
    }

    private static FlinkCluster session(Release release) throws Exception {
        if (!SESSIONS.containsKey(release)) {
            SESSIONS.put(release, new FlinkCluster(clusters.resolve(release.name()), release, 4, Planted.ENVIRONMENT));
            SESSIONS.get(release).startSession(1);
        }
        return SESSIONS.get(release);
    }

    /** Files in each format, and equality deletes. */
    private TestTable orders() {
        TestTable orders = TestTable.orders(folder.resolve("orders"));
        orders.append(0, 50);
        orders.writing(FileFormat.ORC).append(50, 100);
        orders.writing(FileFormat.AVRO).upsert(orders.range(90, 110, "changed"));
        return orders;
    }

    private List<String> tables(TestTable orders) {
        return words("--from", orders.location(), "--to", folder.resolve("copy"));
    }

    private PaimonTable copy(String name) {
        return PaimonTable.at(folder.resolve(name).toString());
    }
}
