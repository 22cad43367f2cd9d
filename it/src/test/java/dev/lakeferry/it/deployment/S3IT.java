package dev.lakeferry.it.deployment;

import static dev.lakeferry.it.catalog.Copies.flags;
import static dev.lakeferry.it.catalog.Copies.words;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.it.catalog.Copies;
import dev.lakeferry.it.catalog.IcebergRestServer;
import dev.lakeferry.it.deployment.FlinkCluster.Release;
import dev.lakeferry.sink.PaimonTable;
import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.SyncJob;
import dev.lakeferry.sync.TableReport;
import dev.lakeferry.sync.TableSync;
import java.math.BigInteger;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.apache.flink.util.IOUtils;
import org.apache.iceberg.io.SupportsPrefixOperations;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** From a REST catalog, which vends the credentials for its tables on S3, into S3. */
class S3IT {
    private static final String KEY_FROM_ENVIRONMENT = "${env:STORE_KEY}";
    private static final String[] ONLY_WRITER = {"lock.enabled", "false"};

    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    static Path servers;

    private static ObjectStore store;
    private static IcebergRestServer rest;

    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    Path folder;

    @BeforeAll
    static void start() throws Exception {
        store = new ObjectStore(servers.resolve("store"));
        rest = new IcebergRestServer(servers, "s3://lake/iceberg", ObjectStore.iceberg(store.port()));
    }

    @AfterAll
    static void stop() throws Exception {
        IOUtils.closeAll(rest, store);
    }

    @Test
    void tablesEndEqualThoughATaskManagerIsKilledWhileUpsertsLand() throws Exception {
        TestTable orders = rest.orders("killed");
        String location = "s3://lake/paimon/shop.db/killed";
        PaimonTable target = PaimonTable.at(location, ObjectStore.paimon(store.port(), ObjectStore.SECRET));
        Path home = folder.resolve("flink");
        try (var cluster = new FlinkCluster(home, Release.FLINK_2_2, 1, Planted.ENVIRONMENT)) {
            cluster.addS3(store.port());
            List<Program> taskManagers = cluster.startSession(2);
            List<String> jars = words(
                    "-C",
                    Tools.jar("iceberg-aws-bundle").toUri(),
                    "-C",
                    Tools.jar("paimon-s3").toUri(),
                    Tools.JAR);
            List<String> tables = words(
                    Planted.fromRest(rest.port(), "shop.killed"),
                    flags("to", location, ObjectStore.paimon(store.port(), KEY_FROM_ENVIRONMENT, ONLY_WRITER)));
            String job = cluster.submit(jars, "sync", tables);
            cluster.await(job, "the first load lands", () -> Copies.rows(target).size() == 100);

            var round = new AtomicInteger();
            // Round n leaves 100 + 20n rows. The source keeps a few rounds ahead, and this gives the target's round.
            Callable<Integer> upsert = () -> {
                int landed = (Copies.rows(target).size() - 100) / 20;
                if (round.get() < landed + 4) {
                    int n = round.incrementAndGet();
                    orders.upsert(orders.range(n * 10L, 100 + n * 20L, "round " + n));
                }
                return landed;
            };
            cluster.await(job, "upserts land", () -> upsert.call() > 0);
            taskManagers.get(0).close();
            int atTheKill = round.get();
            cluster.startTaskManager();
            cluster.await(
                    job,
                    "the job restarts",
                    () -> !cluster.json("/jobs/%s/exceptions".formatted(job))
                            .at("/exceptionHistory/entries")
                            .isEmpty());
            cluster.await(job, "upserts land again", () -> upsert.call() > atTheKill);
            orders.deleteIds(0, 50, 110);
            List<String> expected = orders.rows();
            cluster.await(job, "the tables are equal", () -> Copies.rows(target).equals(expected));

            Planted.assertNotShown(cluster, job);
            cluster.stop(job, folder.resolve("savepoints"));
            assertThat(cluster.run(jars, "verify", tables)).contains("The tables are equal.");
            restoreFromTheStore(cluster, orders);
        }
        Planted.assertNotIn(home.resolve("logs"), folder.resolve("savepoints"));
    }

    /** The connectors keep state, which sync does not. It shares the cluster above, which takes long to start. */
    private void restoreFromTheStore(FlinkCluster cluster, TestTable orders) throws Exception {
        List<String> job = words(
                "-C",
                Tools.jar("iceberg-aws-bundle").toUri(),
                "-C",
                Tools.JAR.toUri(),
                "-c",
                ConnectorJob.class.getName(),
                Tools.jarOf(folder.resolve("job.jar"), ConnectorJob.class),
                rest.uri(),
                "shop.killed",
                folder.resolve("streamed"));
        PaimonTable target = PaimonTable.at(folder.resolve("streamed").toString());
        String before = cluster.submit(job);
        cluster.await(before, "the first load lands", () -> Copies.rows(target).equals(orders.rows()));
        String savepoint = cluster.stop(before, URI.create("s3://lake/savepoints"));
        assertThat(savepoint).startsWith("s3://lake/savepoints/");

        // A job that started afresh would never see these two go.
        orders.deleteIds(1, 2);
        String after = cluster.submit("--fromSavepoint", savepoint, job);
        cluster.await(after, "the deletes land", () -> Copies.rows(target).equals(orders.rows()));
    }

    @Test
    void outagesOfTheCatalogAndTheStoreShowAndAreRiddenOut() throws Exception {
        TestTable orders = rest.orders("outage");
        String location = "s3://lake/paimon/shop.db/outage";
        PaimonTable target = PaimonTable.at(location, ObjectStore.paimon(store.port(), ObjectStore.SECRET));
        try (var catalog = new Relay(rest.port());
                var files = new Relay(store.port());
                Program sync = lakeferry(
                        List.of("iceberg-aws-bundle", "paimon-s3"),
                        "sync",
                        "--verbose",
                        Planted.fromRest(catalog.port(), "shop.outage"),
                        flags("to", location, ObjectStore.paimon(files.port(), KEY_FROM_ENVIRONMENT, ONLY_WRITER)))) {
            sync.prints("up to date");
            for (Relay service : List.of(catalog, files)) {
                service.cut();
                long snapshot = orders.upsert(orders.range(50, 150, "behind " + service.port()));
                sync.prints("Retrying: ");
                service.mend();
                sync.prints("snapshot %s, up to date".formatted(snapshot));
                Copies.assertEqual(orders, target);
            }
        }
        Planted.assertNotIn(folder.resolve("logs"));
    }

    @Test
    void aFileIsCopiedByTheStoreAndAQuietTableCostsOneRequestAPoll() throws Exception {
        TestTable orders = withALargeFile("quiet");
        String location = "s3://lake/paimon/shop.db/quiet";
        try (var catalog = new Relay(rest.port());
                var files = new Relay(store.port())) {
            rest.vend(() -> ObjectStore.iceberg(files.port()));
            try (SyncJob job =
                    sync("quiet", catalog.port(), location, files.port()).follow()) {
                var unused = job.watch(progress -> progress.status() != null
                        && progress.status().upToDate()
                        && progress.tables().stream().anyMatch(table -> table.state() == TableReport.State.UP_TO_DATE));
                assertThat(files.takeRequests())
                        .anyMatch(request -> request.contains("x-amz-copy-source: lake/iceberg/"));
                catalog.takeRequests();

                List<String> polls = new ArrayList<>();
                unused = job.watch(progress -> polls.addAll(catalog.takeRequests()) && polls.size() >= 5);
                assertThat(files.takeRequests()).isEmpty();
                assertThat(polls).allMatch(request -> request.startsWith("GET /v1/namespaces/shop/tables/quiet"));

                orders.append(-5, 0);
                unused = job.watch(progress -> progress.status() != null
                        && orders.head().equals(progress.status().targetSnapshot()));
            } finally {
                rest.vend(() -> ObjectStore.iceberg(store.port()));
            }
        }
        Copies.assertEqual(orders, PaimonTable.at(location, ObjectStore.paimon(store.port(), ObjectStore.SECRET)));
    }

    @Test
    void aFileIsUploadedToAnotherStoreThoughItsBucketHasTheSameName() throws Exception {
        TestTable orders = withALargeFile("elsewhere");
        String location = "s3://lake/paimon/shop.db/elsewhere";
        try (var other = new ObjectStore(folder.resolve("other"))) {
            assertThat(sync("elsewhere", rest.port(), location, other.port())
                            .catchUp()
                            .await()
                            .bytesCopied())
                    .isEqualTo(orders.tasks().get(0).file().fileSizeInBytes());
            Copies.assertEqual(orders, PaimonTable.at(location, ObjectStore.paimon(other.port(), ObjectStore.SECRET)));
        }
        assertThat(((SupportsPrefixOperations) orders.table().io()).listPrefix(location))
                .isEmpty();
    }

    private static TestTable withALargeFile(String name) {
        TestTable orders = rest.create(name, TestTable.KEYLESS_ORDERS);
        var noise = new Random(1);
        var rows = orders.range(0, 5_000, "");
        rows.forEach(row -> row.setField("note", new BigInteger(8_000, noise).toString(32)));
        orders.append(rows);
        return orders;
    }

    private static TableSync sync(String name, int catalog, String location, int files) {
        return TableSync.between("shop." + name, location)
                .sourceSettings(
                        Map.of("type", "rest", "uri", "http://127.0.0.1:" + catalog, "token", IcebergRestServer.TOKEN))
                .targetSettings(ObjectStore.paimon(files, ObjectStore.SECRET, ONLY_WRITER))
                .parallelism(1)
                .build();
    }

    @Test
    void missingJarsAreNamed() throws Exception {
        rest.orders("jars");
        assertThat(lakeferry(List.of(), "sync", Planted.fromRest(rest.port(), "shop.jars"), "--to", "copy")
                        .ends(1))
                .contains("org.apache.iceberg:iceberg-aws-bundle:1.12.0")
                .hasLineCount(1);
        assertThat(intoFolderOnS3(List.of()).ends(1))
                .contains("org.apache.paimon:paimon-s3:1.4.2")
                .hasLineCount(1);
    }

    @Test
    void folderWithNoLockIsRefused() throws Exception {
        assertThat(intoFolderOnS3(List.of("paimon-s3")).ends(1))
                .contains("no atomic rename", "Use a JDBC or REST catalog");
    }

    @Test
    void jdbcCatalogIsAcceptedForItsLock() throws Exception {
        TestTable orders = TestTable.orders(folder.resolve("orders"));
        orders.append(0, 100);
        // Paimon leaves a result set open, which in SQLite would block any second connection.
        String uri = "jdbc:sqlite:%s?journal_mode=WAL".formatted(folder.resolve("paimon.db"));
        String[] jdbc = {"metastore", "jdbc", "uri", uri, "client-pool-size", "1", "warehouse", "s3://lake/locked"};
        Map<String, String> catalog = ObjectStore.paimon(store.port(), ObjectStore.SECRET, jdbc);
        lakeferry(
                        List.of("paimon-s3", "sqlite-jdbc"),
                        "sync",
                        "--once",
                        "--from",
                        orders.location(),
                        flags("to", "shop.copy", catalog))
                .ends(0);
        PaimonTable target = PaimonTable.inCatalog(catalog, "shop.copy");
        assertThat(PaimonTables.load(target).catalogEnvironment().lockFactory()).isNotNull();
        Copies.assertEqual(orders, target);
    }

    private Program intoFolderOnS3(List<String> jars) throws Exception {
        return lakeferry(
                jars,
                "sync",
                "--once",
                "--from",
                TestTable.orders(folder.resolve("orders")).location(),
                flags(
                        "to",
                        "s3://lake/paimon/shop.db/refused",
                        ObjectStore.paimon(store.port(), KEY_FROM_ENVIRONMENT)));
    }

    private Program lakeferry(List<String> jars, Object... arguments) throws Exception {
        Map<String, String> environment = new HashMap<>(Planted.ENVIRONMENT);
        environment.put("LAKEFERRY_JAVA_OPTS", Tools.QUICK_JVM);
        environment.put(
                "LAKEFERRY_CLASSPATH",
                jars.stream().map(jar -> Tools.jar(jar).toString()).collect(Collectors.joining(":")));
        return new Program(folder, environment, Tools.launcher(), words(arguments));
    }
}
