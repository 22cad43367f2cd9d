package dev.lakeferry.it.catalog;

import static dev.lakeferry.it.catalog.Copies.flags;
import static dev.lakeferry.it.catalog.Copies.words;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.app.cli.Lakeferry;
import dev.lakeferry.sink.PaimonSink;
import dev.lakeferry.sink.PaimonTable;
import dev.lakeferry.source.IcebergSource;
import dev.lakeferry.source.IcebergTable;
import dev.lakeferry.source.testing.TestTable;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CatalogTest {
    private record Ended(int status, String output) {}

    @TempDir
    Path folder;

    private IcebergRestServer rest;
    private TestTable orders;

    @BeforeEach
    void start() throws Exception {
        rest = new IcebergRestServer(folder);
        orders = rest.orders("orders");
    }

    @AfterEach
    void stop() throws Exception {
        rest.close();
    }

    @Test
    void mirrorsFromRestIntoJdbcWithSettingsFromAFile() throws Exception {
        Path file = Files.writeString(
                folder.resolve("source.properties"),
                "type = rest\nuri = %s\ntoken = %s\n".formatted(rest.uri(), IcebergRestServer.TOKEN));
        mirror(words("--from", "shop.orders", "--from-conf-file", file), paimonJdbc());
    }

    @Test
    void mirrorsFromJdbcIntoRest() throws Exception {
        try (var paimon = new PaimonRestServer(folder.resolve("paimon"))) {
            mirror(flags("from", "shop.orders", icebergJdbc("type", "jdbc")), paimon.options());
            assertThat(paimon.commits()).isGreaterThanOrEqualTo(2);
        }
    }

    @Test
    void mirrorsFromHadoopIntoFilesystem() {
        orders = TestTable.orders(folder.resolve("hadoop/shop/orders"));
        orders.append(0, 100);
        mirror(
                flags("from", "shop.orders", Map.of("type", "hadoop", "warehouse", folder + "/hadoop")),
                Map.of("warehouse", folder + "/paimon"));
    }

    @Test
    void connectorsTakeACatalogImplAndARestCatalog() throws Exception {
        try (var paimon = new PaimonRestServer(folder.resolve("paimon"))) {
            var from = IcebergTable.inCatalog(icebergJdbc("catalog-impl", JdbcCatalog.class.getName()), "shop.orders");
            var to = PaimonTable.inCatalog(paimon.options(), "shop.copy");
            var env = StreamExecutionEnvironment.createLocalEnvironment(2);
            env.fromSource(IcebergSource.forTable(from).bounded().build(), WatermarkStrategy.noWatermarks(), "orders")
                    .sinkTo(PaimonSink.forTable(to)
                            .createIfMissing(List.of("id"), List.of())
                            .build());
            env.execute();
            Copies.assertEqual(orders, to);
        }
    }

    @Test
    void tokenThatTheServerRepeatsIsHidden() {
        Ended run = lakeferry(
                "sync",
                "--once",
                "--verbose",
                flags(
                        "from",
                        "shop.orders",
                        Map.of("type", "rest", "uri", rest.uri(), "token", "planted-secret-wrong")),
                "--to",
                folder.resolve("copy"));
        assertThat(run.status()).isEqualTo(1);
        assertThat(run.output())
                .startsWith("Cannot ")
                .contains("shop.orders", "**** is wrong")
                .doesNotContain("planted-secret");
    }

    @Test
    void missingJdbcDriverIsNamedAndThePasswordIsNot() {
        String uri = "jdbc:postgresql://127.0.0.1:" + rest.port() + "/lake?password=planted-secret";
        Ended from = lakeferry(
                "sync",
                "--once",
                "--verbose",
                flags("from", "shop.orders", Map.of("type", "jdbc", "uri", uri, "warehouse", folder.toString())),
                "--to",
                folder.resolve("copy"));
        Ended to = lakeferry(
                "sync",
                "--once",
                "--verbose",
                flags("from", "shop.orders", icebergJdbc("type", "jdbc")),
                flags("to", "shop.copy", Map.of("metastore", "jdbc", "uri", uri, "warehouse", folder.toString())));
        assertThat(List.of(from, to)).allSatisfy(run -> {
            assertThat(run.status()).isEqualTo(1);
            assertThat(run.output()).contains("Add the driver's jar").doesNotContain("planted-secret");
        });
    }

    /** A first load, then a run that finds new rows and a new column. */
    private void mirror(List<String> from, Map<String, String> catalog) {
        List<String> tables = words(from, flags("to", "shop.copy", catalog));
        succeed("sync", "--once", tables);
        orders.table()
                .updateSchema()
                .addColumn("extra", Types.IntegerType.get())
                .commit();
        orders.upsert(orders.range(90, 120, "changed"));
        succeed("sync", "--once", tables);
        Copies.assertEqual(orders, PaimonTable.inCatalog(catalog, "shop.copy"));
        succeed("verify", tables);
    }

    private Map<String, String> icebergJdbc(String key, String value) {
        return Map.of(
                key, value, "uri", "jdbc:sqlite:" + folder.resolve("iceberg.db"), "warehouse", folder + "/iceberg");
    }

    private Map<String, String> paimonJdbc() {
        return Map.of(
                "metastore",
                "jdbc",
                "uri",
                "jdbc:sqlite:" + folder.resolve("paimon.db"),
                "warehouse",
                folder + "/paimon");
    }

    private static void succeed(Object... arguments) {
        Ended run = lakeferry(arguments);
        assertThat(run.status()).as(run.output()).isZero();
    }

    private static Ended lakeferry(Object... arguments) {
        var text = new StringWriter();
        var out = new PrintWriter(text, true);
        int status = Lakeferry.commandLine(true)
                .setOut(out)
                .setErr(out)
                .execute(words(arguments).toArray(String[]::new));
        return new Ended(status, text.toString());
    }
}
