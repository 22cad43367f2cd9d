package dev.lakeferry.it.catalog;

import static dev.lakeferry.it.catalog.Copies.flags;
import static dev.lakeferry.it.catalog.Copies.words;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.app.cli.Lakeferry;
import dev.lakeferry.sink.PaimonTable;
import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.sink.engine.TableAccess;
import dev.lakeferry.source.IcebergSource;
import dev.lakeferry.source.IcebergTable;
import dev.lakeferry.source.model.TableAddress;
import dev.lakeferry.source.model.TableLoader;
import dev.lakeferry.source.testing.Cluster;
import dev.lakeferry.source.testing.Job;
import dev.lakeferry.source.testing.LocalRead;
import dev.lakeferry.source.testing.Probe;
import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.testing.SyncJobs;
import dev.lakeferry.sync.testing.TargetRows;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.iceberg.FileFormat;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.mockito.Mockito;

/** Catalogs that fail for a while, and credentials that expire. */
class CatalogOutageTest {
    @RegisterExtension
    final Cluster cluster = new Cluster();

    @TempDir
    Path folder;

    private final AtomicInteger vended = new AtomicInteger();
    private IcebergRestServer rest;
    private TestTable orders;
    private Map<String, String> settings;

    @BeforeEach
    void start() throws Exception {
        rest = new IcebergRestServer(folder);
        orders = rest.orders("orders");
        settings = Map.of(
                "type",
                "rest",
                "uri",
                rest.uri(),
                "credential",
                "client:planted-secret",
                "rest.client.max-retries",
                "1");
    }

    @AfterEach
    void stop() throws Exception {
        rest.close();
    }

    @Tag("slow")
    @Test
    void sourceGoesOnAfterAnOutageAcrossATokenRefresh() {
        var probe = new Probe();
        StreamExecutionEnvironment env = Cluster.withoutRestarts(Cluster.env(1));
        var source = IcebergSource.forTable(IcebergTable.inCatalog(settings, "shop.orders"))
                .monitorInterval(Duration.ofMillis(50))
                .option("max-allowed-planning-failures", "-1");
        probe.watch(Probe.text(env, source.build(), orders.table().schema()));
        Job job = cluster.submit(env, probe).awaitRows(orders.rows());

        rest.goDown();
        job.await(() -> rest.refusedTokenRequests() > 0);
        rest.comeBack();
        orders.append(100, 110);

        job.awaitRows(orders.rows());
    }

    @Tag("slow")
    @Test
    void syncGoesOnAfterAnOutageAcrossATokenRefresh() throws IOException {
        Path target = folder.resolve("shop.db/copy");
        StreamExecutionEnvironment env = SyncJobs.environment(1, new Configuration());
        SyncJobs.build(env, address(), TableAccess.folder(target.toString(), Map.of()), Map.of());
        BooleanSupplier upToDate = () -> orders.head().equals(TargetRows.recorded(PaimonTables.load(target)));
        Job job = cluster.submit(env, new Probe()).await(upToDate);

        rest.goDown();
        job.await(() -> rest.refusedTokenRequests() > 0);
        rest.comeBack();
        orders.append(100, 110);

        job.await(upToDate);
        Copies.assertEqual(orders, PaimonTable.at(target.toString()));
    }

    @Tag("slow")
    @Test
    void filesOfAnEarlierLoadStayReadableDuringAnOutageAndAfterIt() throws IOException {
        vendCredentialsFor(Long.MAX_VALUE);
        String path = orders.tasks().get(0).file().location();
        byte[] whole = Files.readAllBytes(Path.of(path));
        try (TableLoader loader = address().open();
                InputStream in = loader.load().io().newInputFile(path).newStream()) {
            rest.goDown();
            assertThatThrownBy(loader::load).hasMessageStartingWith("Cannot open Iceberg table shop.orders");
            assertThat(in.readNBytes(10)).isEqualTo(Arrays.copyOf(whole, 10));

            rest.comeBack();
            assertThat(loader.load().currentSnapshot().snapshotId()).isEqualTo(orders.head());
            assertThat(in.readAllBytes()).isEqualTo(Arrays.copyOfRange(whole, 10, whole.length));
        }
    }

    @Test
    void jdbcConnectionThatDiedIsReplaced() throws SQLException {
        String real = "jdbc:sqlite:" + folder.resolve("iceberg.db");
        List<Connection> connections = new ArrayList<>();
        Driver driver = Mockito.mock();
        Mockito.when(driver.connect(Mockito.eq("jdbc:watched"), Mockito.any())).thenAnswer(call -> {
            connections.add(DriverManager.getConnection(real));
            return connections.get(connections.size() - 1);
        });
        DriverManager.registerDriver(driver);
        try (TableLoader loader = TableAddress.inCatalog(
                        "shop.orders", Map.of("type", "jdbc", "uri", "jdbc:watched", "warehouse", folder.toString()))
                .open()) {
            loader.load();
            connections.get(0).close();
            orders.append(100, 101);

            assertThat(loader.load().currentSnapshot().snapshotId()).isEqualTo(orders.head());
        } finally {
            DriverManager.deregisterDriver(driver);
        }
        assertThat(connections).hasSize(2);
        assertThat(connections.get(1).isClosed()).isTrue();
    }

    @Tag("slow")
    @Test
    void readOfEveryFormatOutlastsManyCredentials() {
        long from = 0;
        for (FileFormat format : List.of(FileFormat.PARQUET, FileFormat.ORC, FileFormat.AVRO)) {
            orders.writing(format).upsert(orders.range(from, 3_000, format.name()));
            from += 100;
        }
        vendCredentialsFor(4_000);

        assertThat(new LocalRead(address(), read -> {}).records())
                .containsExactlyInAnyOrderElementsOf(
                        orders.rows().stream().map(row -> "+I" + row).toList());
        assertThat(vended).hasValueGreaterThan(10);
    }

    @Tag("slow")
    @Test
    void syncAndVerifyOutlastManyCredentialsWithNoRestart() {
        orders.table().updateSchema().setIdentifierFields(List.of()).commit();
        orders.append(100, 20_000);
        vendCredentialsFor(8_000);
        String target = folder.resolve("shop.db/copy").toString();

        for (List<String> command : List.of(List.of("sync", "--once"), List.of("verify"))) {
            var text = new StringWriter();
            var out = new PrintWriter(text, true);
            List<String> arguments = words(
                    command,
                    flags("from", "shop.orders", settings),
                    "--to",
                    target,
                    "--parallelism=1",
                    "-Drestart-strategy.type=none");
            int status = Lakeferry.commandLine(true).setOut(out).setErr(out).execute(arguments.toArray(String[]::new));
            assertThat(status).as("%s", text).isZero();
        }
        Copies.assertEqual(orders, PaimonTable.at(target));
    }

    @Test
    void failureThatNewCredentialsDoNotMendIsReported() {
        vendCredentialsFor(0);

        assertThatThrownBy(() -> new LocalRead(address(), read -> {}).records())
                .hasStackTraceContaining("token has expired");
        assertThat(vended).hasValueLessThan(10);
    }

    private void vendCredentialsFor(long bytes) {
        rest.vend(() -> {
            vended.incrementAndGet();
            return ExpiringIO.vend(bytes);
        });
    }

    private TableAddress address() {
        return TableAddress.inCatalog("shop.orders", settings);
    }
}
