package dev.lakeferry.it.deployment;

import static dev.lakeferry.it.catalog.Copies.flags;
import static dev.lakeferry.it.catalog.Copies.words;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.lakeferry.it.catalog.Copies;
import dev.lakeferry.sink.PaimonTable;
import dev.lakeferry.source.testing.TestTable;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.hadoop.HadoopFileIO;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Iceberg's Glue catalog and the AWS SDK against a stand-in that answers only GetTable. It shows the wiring, and nothing of AWS. */
class GlueIT {
    @TempDir
    Path folder;

    @Test
    void theBundleIsAskedForAndThenGetTableIsAllThatSyncCalls() throws Exception {
        TestTable orders = TestTable.orders(folder.resolve("orders"));
        orders.append(0, 100);
        byte[] answer = """
                {"Table": {"Name": "orders", "DatabaseName": "shop", "Parameters": {"table_type": "ICEBERG", "metadata_location": "%s"}}}""".formatted(((HasTableOperations) orders.table())
                        .operations()
                        .current()
                        .metadataFileLocation())
                .getBytes(UTF_8);
        Set<String> calls = ConcurrentHashMap.newKeySet();
        HttpServer glue = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        glue.createContext("/", call -> {
            try (call) {
                calls.add(call.getRequestHeaders().getFirst("X-Amz-Target"));
                call.sendResponseHeaders(200, answer.length);
                call.getResponseBody().write(answer);
            }
        });
        glue.start();
        try {
            List<String> command = words(
                    "sync",
                    "--once",
                    "--to",
                    folder.resolve("copy"),
                    flags(
                            "from",
                            "shop.orders",
                            Map.of(
                                    "type",
                                    "glue",
                                    "client.region",
                                    "us-east-1",
                                    "glue.endpoint",
                                    "http://127.0.0.1:" + glue.getAddress().getPort(),
                                    "io-impl",
                                    HadoopFileIO.class.getName())));
            assertThat(lakeferry("", command).ends(1))
                    .contains("Glue needs the jar org.apache.iceberg:iceberg-aws-bundle")
                    .hasLineCount(1);
            lakeferry(Tools.jar("iceberg-aws-bundle"), command).ends(0);
        } finally {
            glue.stop(0);
        }
        Copies.assertEqual(orders, PaimonTable.at(folder.resolve("copy").toString()));
        assertThat(calls).containsExactly("AWSGlue.GetTable");
    }

    private Program lakeferry(Object jar, List<String> command) throws Exception {
        Map<String, String> environment = Map.of(
                "LAKEFERRY_JAVA_OPTS",
                Tools.QUICK_JVM,
                "LAKEFERRY_CLASSPATH",
                jar.toString(),
                "AWS_ACCESS_KEY_ID",
                "planted",
                "AWS_SECRET_ACCESS_KEY",
                Planted.SECRET);
        return new Program(folder, environment, Tools.launcher(), command);
    }
}
