package dev.lakeferry.it.deployment;

import static dev.lakeferry.it.catalog.Copies.flags;
import static dev.lakeferry.it.catalog.Copies.words;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.lakeferry.app.cli.Cli;
import dev.lakeferry.it.catalog.Copies;
import dev.lakeferry.sink.PaimonTable;
import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.sink.engine.TableAccess;
import dev.lakeferry.source.model.TableAddress;
import dev.lakeferry.source.model.TableLoader;
import dev.lakeferry.source.testing.TestTable;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.util.IOUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.types.Types;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Both JDBC catalogs on the PostgreSQL that {@code .ci/with-postgres} starts. Sync may only read Iceberg's. */
class PostgresIT {
    private static final String SERVER = System.getenv("LAKEFERRY_TEST_POSTGRES");
    private static final String ADMIN_PASSWORD = System.getenv("LAKEFERRY_TEST_POSTGRES_PASSWORD");
    private static final String PASSWORD = Planted.SECRET + "-postgres";

    @TempDir
    Path folder;

    private final String database = "lake_" + Long.toHexString(System.nanoTime());
    private final String reader = database + "_reader";
    private final String owner = database + "_owner";
    private final JdbcCatalog writers = new JdbcCatalog();

    @BeforeEach
    void createDatabase() throws SQLException {
        assumeTrue(SERVER != null, "Run this through .ci/with-postgres");
        admin("postgres", "CREATE USER %s PASSWORD '%s'".formatted(reader, PASSWORD));
        admin("postgres", "CREATE USER %s PASSWORD '%s'".formatted(owner, PASSWORD));
        admin("postgres", "CREATE DATABASE %s OWNER %s".formatted(database, owner));
        writers.setConf(new Configuration());
        writers.initialize("lake", settings("type", "postgres", ADMIN_PASSWORD));
        admin(database, "GRANT SELECT ON ALL TABLES IN SCHEMA public TO " + reader);
    }

    @AfterEach
    void close() {
        writers.close();
    }

    @Test
    void syncGoesOnAfterTheServerHasEndedItsConnections() throws Exception {
        TestTable orders = orders("orders");
        Map<String, String> environment = Map.of(
                "LAKEFERRY_JAVA_OPTS",
                Tools.QUICK_JVM,
                "LAKEFERRY_CLASSPATH",
                Tools.jar("postgresql").toString(),
                "PASSWORD",
                PASSWORD);
        List<String> tables = words(
                flags("from", "shop.orders", iceberg("${env:PASSWORD}")),
                flags("to", "shop.copy", paimon("${env:PASSWORD}")));
        try (var sync = new Program(folder, environment, Tools.launcher(), "sync", "--verbose", tables)) {
            sync.prints("up to date");
            assertThat(count("count(pg_terminate_backend(pid))", reader)).isPositive();
            assertThat(count("count(pg_terminate_backend(pid))", owner)).isPositive();

            orders.table()
                    .updateSchema()
                    .addColumn("extra", Types.IntegerType.get())
                    .commit();
            sync.prints("snapshot %s, up to date".formatted(orders.upsert(orders.range(50, 150, "later"))));
        }
        PaimonTable target = PaimonTable.inCatalog(paimon(PASSWORD), "shop.copy");
        Copies.assertEqual(orders, target);
        assertThat(PaimonTables.load(target).catalogEnvironment().lockFactory()).isNotNull();
        Planted.assertNotIn(folder.resolve("logs"));
    }

    @Test
    void manyTablesNeedNoMoreConnectionsThanOne() throws Exception {
        List<AutoCloseable> open = new ArrayList<>();
        try {
            for (int i = 0; i < 10; i++) {
                TestTable orders = orders("t" + i);
                TableLoader loader =
                        TableAddress.inCatalog("shop.t" + i, iceberg(PASSWORD)).open();
                open.add(loader);
                assertThat(loader.load().uuid()).isEqualTo(orders.table().uuid());
                TableAccess target = TableAccess.catalog(paimon(PASSWORD), "shop.copy" + i);
                target.create(Schema.newBuilder().column("id", DataTypes.INT()).build());
                open.add(target.load());
            }
            assertThat(count("count(*)", reader)).isOne();
            assertThat(count("count(*)", owner)).isBetween(1, 2);
        } finally {
            IOUtils.closeAll(open);
        }
    }

    @Test
    void aWrongPasswordIsToldAndNotShown() {
        orders("orders");
        String wrong = Planted.SECRET + "-wrong";
        for (List<String> passwords : List.of(List.of(wrong, PASSWORD), List.of(PASSWORD, wrong))) {
            Cli run = Cli.run(words(
                            "sync",
                            "--once",
                            flags("from", "shop.orders", iceberg(passwords.get(0))),
                            flags("to", "shop.copy", paimon(passwords.get(1))))
                    .toArray());
            run.fails("password authentication failed");
            assertThat(run.err()).doesNotContain(Planted.SECRET);
        }
    }

    private TestTable orders(String name) {
        var orders = new TestTable(writers.createTable(TableIdentifier.of("shop", name), TestTable.ORDERS));
        orders.append(0, 100);
        return orders;
    }

    private Map<String, String> iceberg(String password) {
        Map<String, String> settings = settings("type", reader, password);
        settings.put("name", "lake");
        return settings;
    }

    private Map<String, String> paimon(String password) {
        Map<String, String> settings = settings("metastore", owner, password);
        settings.put("lock.enabled", "true");
        return settings;
    }

    private Map<String, String> settings(String kind, String user, String password) {
        return new HashMap<>(Map.of(
                kind,
                "jdbc",
                "uri",
                uri(database),
                "jdbc.user",
                user,
                "jdbc.password",
                password,
                "warehouse",
                folder.resolve(kind).toString()));
    }

    private static int count(String expression, String user) throws SQLException {
        try (Connection connection = connect("postgres");
                Statement statement = connection.createStatement();
                ResultSet result = statement.executeQuery(
                        "SELECT %s FROM pg_stat_activity WHERE usename = '%s'".formatted(expression, user))) {
            result.next();
            return result.getInt(1);
        }
    }

    private static void admin(String database, String sql) throws SQLException {
        try (Connection connection = connect(database);
                Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    private static Connection connect(String database) throws SQLException {
        return DriverManager.getConnection(uri(database), "postgres", ADMIN_PASSWORD);
    }

    private static String uri(String database) {
        return "jdbc:postgresql://%s/%s".formatted(SERVER, database);
    }
}
