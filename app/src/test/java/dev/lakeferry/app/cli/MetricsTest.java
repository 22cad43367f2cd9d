package dev.lakeferry.app.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.source.testing.TestTable;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code --metrics-port}, which needs a Flink of the command's own. */
@Tag("slow")
class MetricsTest {
    @TempDir
    Path folder;

    @Test
    void metricsAreServedOnLoopbackAndATakenPortIsRefused() throws Exception {
        TestTable.orders(folder.resolve("lake/shop/orders")).append(0, 7);
        int port;
        var err = new StringWriter();
        try (var taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = taken.getLocalPort();
            assertThat(sync(port, err)).isEqualTo(1);
            assertThat(err.toString()).contains("Cannot serve metrics at 127.0.0.1:" + port);
        }
        var job = new Thread(() -> sync(port, err));
        job.start();
        try {
            String page = "";
            while (!Pattern.compile("rowsWritten\\{.*table=\"shop.orders\".*} 7.0")
                    .matcher(page)
                    .find()) {
                assertThat(job.isAlive()).as("%s", err).isTrue();
                Thread.sleep(200);
                page = scrape(port);
            }
            assertThat(page).containsPattern("lagMillis\\{.*table=\"shop.orders\"");
        } finally {
            job.interrupt();
            job.join();
        }
    }

    private int sync(int port, StringWriter err) {
        return Lakeferry.commandLine(true)
                .setOut(new PrintWriter(new StringWriter()))
                .setErr(new PrintWriter(err))
                .execute(
                        "sync",
                        "--from",
                        folder + "/lake",
                        "--to",
                        folder + "/warehouse",
                        "--tables=*",
                        "--parallelism=1",
                        "--metrics-port=" + port);
    }

    private static String scrape(int port) {
        try (InputStream in =
                URI.create("http://127.0.0.1:" + port + "/metrics").toURL().openStream()) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8);
        } catch (IOException notYet) {
            return "";
        }
    }
}
