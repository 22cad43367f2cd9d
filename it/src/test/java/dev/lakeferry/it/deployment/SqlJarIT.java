package dev.lakeferry.it.deployment;

import static dev.lakeferry.it.catalog.Copies.words;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.it.catalog.Copies;
import dev.lakeferry.it.catalog.IcebergRestServer;
import dev.lakeferry.it.catalog.PaimonRestServer;
import dev.lakeferry.it.deployment.FlinkCluster.Release;
import dev.lakeferry.it.docs.Manual;
import dev.lakeferry.sink.PaimonTable;
import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.source.testing.TestTable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.iceberg.FileFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The SQL jar under the real {@code sql-client.sh}, and all our jars beside those of the stock connectors. */
class SqlJarIT {
    private static final String BATCH = "SET 'execution.runtime-mode' = 'batch';\nSET 'table.dml-sync' = 'true';\n";

    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    Path folder;

    @Test
    void sharesNoClassWithFlinkOrTheStockJarsButHadoopsAndZstandards() throws IOException {
        try (var jar = new JarFile(Tools.SQL_JAR.toFile())) {
            assertThat(jar.stream()
                            .map(JarEntry::getName)
                            .filter(name -> name.endsWith(".class"))
                            .filter(
                                    name -> !name.matches(
                                            "(dev/lakeferry/|lakeferry-paimon-|org/apache/hadoop/|org/apache/commons/logging/|com/github/luben/).*"))
                            .limit(20))
                    .isEmpty();
        }
    }

    @ParameterizedTest
    @CsvSource({"FLINK_1_20, a-lakeferry.jar", "FLINK_2_2, z-lakeferry.jar"})
    void allOurJarsRunOnAClusterWithTheStockJars(Release release, String name) throws Exception {
        TestTable orders = orders();
        try (FlinkCluster cluster = withStockJars(release, name);
                var rest = new IcebergRestServer(folder)) {
            cluster.startSession(1);
            crossTheConnectors(cluster, "");
            if (release == Release.FLINK_1_20) {
                followTheManual(cluster, orders, "");
            }

            List<String> tables = words(
                    "--from",
                    orders.location(),
                    "--to",
                    folder.resolve("synced").toUri());
            assertThat(cluster.run(Tools.JAR, "sync", "--once", tables)).doesNotContain("Exception");
            assertThat(cluster.run(Tools.JAR, "verify", tables))
                    .contains("The tables are equal.")
                    .doesNotContain("Exception");

            // The job jar is shaded as the manual tells users to shade theirs.
            TestTable served = rest.orders("served");
            Path copy = folder.resolve("streamed");
            String job = cluster.submit(
                    "-C",
                    Tools.JAR.toUri(),
                    "-c",
                    ConnectorJob.class.getName(),
                    Tools.jarOf(folder.resolve("job.jar"), ConnectorJob.class),
                    rest.uri(),
                    "shop.served",
                    copy);
            cluster.await(
                    job,
                    "the rows land",
                    () -> Copies.rows(PaimonTable.at(copy.toString())).equals(served.rows()));
        }
    }

    @ParameterizedTest
    @CsvSource({"FLINK_1_20, z-lakeferry.jar", "FLINK_2_2, a-lakeferry.jar"})
    @EnabledIfSystemProperty(
            named = "exhaustive",
            matches = "true",
            disabledReason = "the test above has each order once")
    void theOtherOrderOfTheClassPathWorksToo(Release release, String name) throws Exception {
        orders();
        try (FlinkCluster cluster = withStockJars(release, name)) {
            crossTheConnectors(cluster, "SET 'execution.target' = 'local';\nSET 'rest.bind-port' = '0';\n");
        }
    }

    @Test
    void byAddJarOnFlink23ItServesRestCatalogsS3AndAPlugIn() throws Exception {
        TestTable orders = orders();
        try (var store = new ObjectStore(folder.resolve("store"));
                var iceberg = new IcebergRestServer(folder, "s3://lake/iceberg", ObjectStore.iceberg(store.port()));
                var paimon = new PaimonRestServer(folder.resolve("served"));
                var cluster = new FlinkCluster(folder.resolve("flink"), Release.FLINK_2_3, 2, Planted.ENVIRONMENT)) {
            TestTable remote = iceberg.orders("remote");
            Map<String, String> s3 = ObjectStore.paimon(
                    store.port(), ObjectStore.SECRET, "lock.enabled", "false", "warehouse", "s3://lake/paimon");
            cluster.addToLib("iceberg-aws-bundle.jar", Tools.jar("iceberg-aws-bundle"));
            cluster.startSession(1);
            String add = "ADD JAR '%s';\n".formatted(Tools.SQL_JAR);

            cluster.sql(add
                    + "ADD JAR '%s';\n"
                            .formatted(Tools.jarOf(folder.resolve("own.jar"), OwnCatalog.class, OwnCatalog.OwnIO.class))
                    + catalog(
                            "rest",
                            "iceberg",
                            Map.of(
                                    "catalog-impl",
                                    "org.apache.iceberg.rest.RESTCatalog",
                                    "uri",
                                    iceberg.uri(),
                                    "token",
                                    IcebergRestServer.TOKEN))
                    + catalog(
                            "own",
                            "iceberg",
                            Map.of("catalog-impl", OwnCatalog.class.getName(), "lake", folder + "/lake"))
                    + catalog("s3", "paimon", s3)
                    + catalog("served", "paimon", paimon.options())
                    + BATCH
                    + """
                    CREATE DATABASE s3.shop;
                    CREATE DATABASE served.shop;
                    CREATE TABLE s3.shop.copied LIKE rest.shop.remote;
                    CREATE TABLE served.shop.copied LIKE own.shop.orders;
                    EXECUTE STATEMENT SET BEGIN
                    INSERT INTO s3.shop.copied SELECT * FROM rest.shop.remote;
                    INSERT INTO served.shop.copied SELECT * FROM own.shop.orders;
                    END;
                    """);
            Copies.assertEqual(remote, PaimonTable.inCatalog(s3, "shop.copied"));
            Copies.assertEqual(orders, PaimonTable.inCatalog(paimon.options(), "shop.copied"));

            followTheManual(cluster, orders, add);
        }
    }

    /** One script writes with our sink and reads with theirs, and writes with their sink and reads with our source. */
    private void crossTheConnectors(FlinkCluster cluster, String settings) throws Exception {
        String output = cluster.sql(settings + BATCH + """
                CREATE CATALOG ice WITH ('type' = 'lakeferry-iceberg', 'warehouse' = '$/lake');
                CREATE CATALOG pai WITH ('type' = 'lakeferry-paimon', 'warehouse' = 'file://$/crossed');
                CREATE CATALOG stock_ice WITH ('type' = 'iceberg', 'catalog-type' = 'hadoop', 'warehouse' = '$/lake');
                CREATE CATALOG stock_pai WITH ('type' = 'paimon', 'warehouse' = '$/crossed');
                CREATE DATABASE pai.shop;
                CREATE TABLE pai.shop.copied WITH ('bucket' = '2') LIKE ice.shop.orders;
                INSERT INTO pai.shop.copied SELECT * FROM ice.shop.orders;
                CREATE TABLE stock_ice.shop.back (id BIGINT);
                INSERT INTO stock_ice.shop.back SELECT id FROM stock_pai.shop.copied;
                SELECT 'ours ' || CAST(SUM(id) AS STRING) FROM ice.shop.back
                UNION ALL SELECT 'theirs ' || CAST(SUM(id) AS STRING) FROM stock_ice.shop.back;
                """.replace("$/", folder + "/"));
        assertThat(output).contains("ours 5995", "theirs 5995");
    }

    /** Runs the first script of the manual, and changes its source. */
    private void followTheManual(FlinkCluster cluster, TestTable orders, String before) throws Exception {
        long first = orders.head();
        String script = Manual.blocks("docs/sql.md", "sql")
                .get(0)
                .replace("'/lake'", "'%s/lake'".formatted(folder))
                .replace("'/warehouse'", "'%s/warehouse'".formatted(folder))
                .replace("'10s'", "'1s'");
        Matcher submitted = Pattern.compile("Job ID: (\\w{32})").matcher(cluster.sql(before + script + "\n"));
        assertThat(submitted.find()).isTrue();
        String job = submitted.group(1);

        awaitTotals(cluster, job, orders);
        orders.deleteIds(1, 2, 3);
        orders.upsert(List.of(orders.row(4L, "elsewhere", 1_000, "moved")));
        awaitTotals(cluster, job, orders);
        orders.table().manageSnapshots().rollbackTo(first).commit();
        awaitTotals(cluster, job, orders);
        cluster.stop(job, folder.resolve("savepoints"));
    }

    private void awaitTotals(FlinkCluster cluster, String job, TestTable orders) throws Exception {
        Map<Object, Long> expected = orders.live().stream()
                .map(TestTable.Located::row)
                .collect(Collectors.groupingBy(row -> row.getField("region"), Collectors.summingLong(row ->
                        (Integer) row.getField("amount"))));
        cluster.await(
                job,
                "the totals are " + expected,
                () -> PaimonTables.rows(folder.resolve("warehouse/shop.db/totals")).stream()
                        .collect(Collectors.toMap(row -> row.get(0), row -> row.get(1)))
                        .equals(expected));
    }

    private FlinkCluster withStockJars(Release release, String ourName) throws Exception {
        var cluster = new FlinkCluster(folder.resolve("flink"), release, 2, Planted.ENVIRONMENT);
        boolean old = release == Release.FLINK_1_20;
        cluster.addToLib(ourName, Tools.SQL_JAR);
        cluster.addToLib(
                "iceberg.jar",
                Tools.artifact(
                        "org.apache.iceberg",
                        "iceberg-flink-runtime-" + (old ? "1.20" : "2.1"),
                        old ? "1.10.0" : "1.12.0"));
        cluster.addToLib(
                "paimon.jar",
                Tools.artifact("org.apache.paimon", "paimon-flink-" + (old ? "1.20" : "2.2"), old ? "1.3.1" : "2.1.0"));
        return cluster;
    }

    private static String catalog(String name, String kind, Map<String, String> settings) {
        return settings.entrySet().stream()
                .map(setting -> ", '%s' = '%s'".formatted(setting.getKey(), setting.getValue()))
                .collect(Collectors.joining(
                        "", "CREATE CATALOG %s WITH ('type' = 'lakeferry-%s'".formatted(name, kind), ");\n"));
    }

    /** The ids 0 to 109, in files of each format, with equality deletes. */
    private TestTable orders() {
        TestTable orders = TestTable.orders(folder.resolve("lake/shop/orders"));
        orders.append(0, 50);
        orders.writing(FileFormat.ORC).append(50, 100);
        orders.writing(FileFormat.AVRO).upsert(orders.range(90, 110, "changed"));
        return orders;
    }
}
