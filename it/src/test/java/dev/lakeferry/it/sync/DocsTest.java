package dev.lakeferry.it.sync;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.app.cli.Lakeferry;
import dev.lakeferry.sink.PaimonSink;
import dev.lakeferry.sink.PaimonTable;
import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.source.IcebergSource;
import dev.lakeferry.source.IcebergTable;
import dev.lakeferry.source.testing.TestTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.Test;

class DocsTest extends SyncTestBase {
    private static final Path ROOT = Path.of(System.getProperty("lakeferry.root"));

    static void example(StreamExecutionEnvironment env, String from, String to) {
        env.enableCheckpointing(1_000);
        var orders = IcebergSource.forTable(IcebergTable.at(from)).changes(env).build();
        var copy = PaimonSink.forTable(PaimonTable.at(to))
                .createIfMissing(List.of("id"), List.of())
                .build();
        env.fromSource(orders, WatermarkStrategy.noWatermarks(), "orders")
                .uid("orders-source")
                .sinkTo(copy)
                .uid("orders-sink");
    }

    @Test
    void theReadmesExampleIsThisOneAndRuns() throws Exception {
        String shown = Files.readString(ROOT.resolve("README.md"))
                .split("```java", -1)[1]
                .split("```", -1)[0];
        assertThat(Files.readString(ROOT.resolve("it/src/test/java/dev/lakeferry/it/sync/DocsTest.java")))
                .containsIgnoringWhitespaces(shown);

        var source = TestTable.orders(from());
        source.append(0, 20);
        source.deleteIds(3);
        var env = Mirrors.environment(2, new Configuration());
        example(env, from().toString(), to().toString());
        JobClient job = env.executeAsync();
        Mirrors.await(() -> Mirrors.rows(target()).size() >= 19);
        Mirrors.cancel(job);
        assertThat(Mirrors.rows(target())).isEqualTo(Mirrors.plain(source.rows()));
    }

    @Test
    void theManualHasEveryFlagOfSync() throws IOException {
        List<String> flags =
                Lakeferry.commandLine(true).getSubcommands().get("sync").getCommandSpec().options().stream()
                        .filter(option -> !option.usageHelp() && !option.versionHelp())
                        .map(option -> "`" + option.shortestName() + "`")
                        .toList();
        assertThat(Files.readString(ROOT.resolve("docs/sync.md"))).contains(flags);
    }

    @Test
    void theDemoEndsWithEqualTables() throws IOException {
        String out = Cli.run("demo", "--parallelism=2").succeeds().out();
        Path copy = Path.of(out.split("Paimon table: ", -1)[1].strip());
        assertThat(out).contains("updated", "deleted", "column 'carrier' added", "The tables are equal.");
        assertThat(PaimonTables.rows(copy))
                .hasSize(24_000)
                .filteredOn(row -> row.get(4) != null)
                .hasSize(2_000);
        FileUtils.deleteDirectory(copy.getParent().getParent().getParent().toFile());
    }
}
