package dev.lakeferry.it.deployment;

import static dev.lakeferry.it.catalog.Copies.flags;
import static dev.lakeferry.it.catalog.Copies.words;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.app.cli.Cli;
import dev.lakeferry.it.catalog.Copies;
import dev.lakeferry.it.deployment.FlinkCluster.Release;
import dev.lakeferry.it.peer.Peer;
import dev.lakeferry.sink.PaimonTable;
import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.source.testing.TestTable;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** Both ends in a real Hive Metastore, over Thrift. */
class HiveIT {
    @TempDir
    static Path server;

    private static int port;
    private static Program metastore;
    private static Catalog writers;

    @TempDir
    Path folder;

    @BeforeAll
    static void start() throws Exception {
        port = Loopback.freePort();
        metastore = new Program(
                server,
                Map.of(),
                Peer.programOf("metastore", "Metastore")
                        .arguments(port, server.resolve("hive"))
                        .builder(server)
                        .command());
        metastore.prints("The metastore is up.");
        Map<String, String> settings = new HashMap<>(iceberg(port));
        settings.put("warehouse", server + "/hive");
        writers = CatalogUtil.buildIcebergCatalog("writers", settings, new Configuration());
        ((SupportsNamespaces) writers).createNamespace(Namespace.of("shop"));
    }

    @AfterAll
    static void stop() {
        metastore.close();
    }

    @Test
    void rowsAndColumnsAreMirroredUnderTheMetastoresLocks() throws Exception {
        TestTable orders = orders("orders");
        Map<String, String> locked = new HashMap<>(paimon(port));
        locked.put("lock.enabled", "true");
        List<String> tables = words(flags("from", "shop.orders", iceberg(port)), flags("to", "mirror.orders", locked));
        run("sync", "--once", "--keep-tag", tables).succeeds();
        orders.table().refresh();
        assertThat(orders.table().refs().keySet()).anyMatch(tag -> tag.startsWith("lakeferry-"));

        orders.table()
                .updateSchema()
                .addColumn("extra", Types.IntegerType.get())
                .commit();
        orders.upsert(orders.range(90, 120, "changed"));
        orders.deleteIds(3);
        run("sync", "--once", tables).succeeds();

        Copies.assertEqual(orders, PaimonTable.inCatalog(locked, "mirror.orders"));
        assertThat(PaimonTables.load(PaimonTable.inCatalog(locked, "mirror.orders"))
                        .catalogEnvironment()
                        .lockFactory())
                .isNotNull();
        assertThat(run("status", tables).succeeds().out()).containsIgnoringCase("up to date");
    }

    @Test
    void aTargetIsNotMadeInTheFolderOfAnIcebergTable() {
        TestTable orders = orders("taken");
        List<String> rows = orders.rows();
        List<String> target = flags("to", "shop.taken", paimon(port));
        run("sync", "--once", flags("from", "shop.taken", iceberg(port)), target)
                .fails("holds other files", "Choose another name");

        writers.renameTable(TableIdentifier.of("shop", "taken"), TableIdentifier.of("shop", "renamed"));
        run("sync", "--once", flags("from", "shop.renamed", iceberg(port)), target)
                .fails("holds other files", "before a rename");
        assertThat(server.resolve("hive/shop.db/taken/schema")).doesNotExist();
        assertThat(new TestTable(writers.loadTable(TableIdentifier.of("shop", "renamed"))).rows())
                .isEqualTo(rows);
    }

    @Test
    void untidySettingsWorkAndMissingOnesAreNamed() throws Exception {
        TestTable orders = orders("untidy");
        String warehouse = server + "/hive/";
        List<String> from = flags("from", "Shop.Untidy", Map.of("type", "HIVE", "uri", "127.0.0.1:" + port));
        run(
                        "sync",
                        "--once",
                        from,
                        flags(
                                "to",
                                "Mirror.Untidy",
                                Map.of("metastore", "Hive", "uri", "127.0.0.1:" + port + "/", "warehouse", warehouse)))
                .succeeds();
        Copies.assertEqual(orders, PaimonTable.inCatalog(paimon(port), "mirror.untidy"));

        run("sync", "--once", flags("from", "shop.untidy", Map.of("type", "hive")), "--to", folder.resolve("copy"))
                .fails("Add uri=thrift://");
        run("sync", "--once", from, flags("to", "mirror.other", Map.of("metastore", "hive", "warehouse", warehouse)))
                .fails("Add uri=thrift://");
        run("sync", "--once", from, flags("to", "mirror.my-table", paimon(port)))
                .fails("only letters, digits and underscores");
    }

    @Test
    void theDocumentedJarServesTheLauncherThroughAnOutageAndACluster() throws Exception {
        TestTable orders = orders("followed");
        Path archive = Tools.launcher().getParent();
        List<String> direct =
                words(flags("from", "shop.followed", iceberg(port)), flags("to", "mirror.followed", paimon(port)));
        for (List<String> tables : List.of(
                direct,
                words(
                        "--from",
                        orders.table().location() + "/metadata/" + newestMetadata(orders),
                        flags("to", "mirror.none", paimon(port))))) {
            assertThat(lakeferry("", "sync", tables).ends(1))
                    .contains("mvn -f hive/pom.xml", "LAKEFERRY_CLASSPATH")
                    .hasLineCount(1);
        }

        Tools.maven(archive, Tools.repository(), "-f", "hive/pom.xml");
        Path jar = archive.resolve("hive/target/lakeferry-hive.jar");
        try (var relay = new Relay(port);
                Program sync = lakeferry(
                        jar,
                        "sync",
                        flags("from", "shop.followed", iceberg(relay.port())),
                        flags("to", "mirror.followed", paimon(relay.port())))) {
            sync.prints("up to date");
            relay.cut();
            orders.table()
                    .updateSchema()
                    .addColumn("extra", Types.IntegerType.get())
                    .commit();
            long snapshot = orders.upsert(orders.range(50, 150, "behind"));
            sync.prints("Retrying: ");
            relay.mend();
            sync.prints("snapshot %s, up to date".formatted(snapshot));
        }

        orders.deleteIds(7);
        try (var cluster = new FlinkCluster(folder.resolve("flink"), Release.FLINK_2_2, 2, Map.of())) {
            cluster.startSession(1);
            cluster.run("-C", jar.toUri(), Tools.JAR, "sync", "--once", direct);
        }
        Copies.assertEqual(orders, PaimonTable.inCatalog(paimon(port), "mirror.followed"));
    }

    @Test
    @EnabledIfSystemProperty(named = "exhaustive", matches = "true", disabledReason = "it takes long")
    void theSqlJarServesBothCatalogsAndStoresTheUsualClassNames() throws Exception {
        TestTable orders = orders("queried");
        Path project = Tools.copy("hive", folder.resolve("hive"));
        Tools.maven(project, Tools.repository());
        try (var cluster = new FlinkCluster(folder.resolve("flink"), Release.FLINK_1_20, 2, Map.of())) {
            cluster.addToLib("lakeferry-hive.jar", project.resolve("target/lakeferry-hive.jar"));
            cluster.addToLib("lakeferry-sql.jar", Tools.SQL_JAR);
            cluster.sql("""
        SET 'execution.target' = 'local';
        SET 'execution.runtime-mode' = 'batch';
        SET 'table.dml-sync' = 'true';
        CREATE CATALOG ice WITH ('type' = 'lakeferry-iceberg', 'catalog-type' = 'hive', 'uri' = '127.0.0.1:%s');
        CREATE CATALOG pai WITH ('type' = 'lakeferry-paimon', 'metastore' = 'hive', 'uri' = '127.0.0.1:%1$s', 'warehouse' = '%s/hive');
        CREATE DATABASE pai.queries;
        CREATE TABLE pai.queries.copied LIKE ice.shop.queried;
        INSERT INTO pai.queries.copied SELECT * FROM ice.shop.queried;
        """.formatted(port, server));
        }
        // Paimon knows its tables in a metastore by the names of their input and output formats.
        Copies.assertEqual(orders, PaimonTable.inCatalog(paimon(port), "queries.copied"));
    }

    private static String newestMetadata(TestTable table) {
        return Path.of(((HasTableOperations) table.table())
                        .operations()
                        .current()
                        .metadataFileLocation())
                .getFileName()
                .toString();
    }

    private static TestTable orders(String name) {
        var orders = new TestTable(writers.createTable(TableIdentifier.of("shop", name), TestTable.ORDERS));
        orders.append(0, 100);
        return orders;
    }

    private static Map<String, String> iceberg(int port) {
        return Map.of("type", "hive", "uri", "thrift://127.0.0.1:" + port);
    }

    private static Map<String, String> paimon(int port) {
        return Map.of("metastore", "hive", "uri", "thrift://127.0.0.1:" + port, "warehouse", server + "/hive");
    }

    private static Cli run(Object... arguments) {
        return Cli.run(words(arguments).toArray());
    }

    private Program lakeferry(Object jar, Object... arguments) throws Exception {
        return new Program(
                folder,
                Map.of("LAKEFERRY_JAVA_OPTS", Tools.QUICK_JVM, "LAKEFERRY_CLASSPATH", jar.toString()),
                Tools.launcher(),
                words(arguments));
    }
}
