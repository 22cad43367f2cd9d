package dev.lakeferry.it.docs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.app.cli.Cli;
import dev.lakeferry.app.cli.Lakeferry;
import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.sync.testing.SyncTestBase;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.Test;

class DocsTest extends SyncTestBase {
    @Test
    void theManualHasEveryFlagOfSync() {
        List<String> flags =
                Lakeferry.commandLine(true).getSubcommands().get("sync").getCommandSpec().options().stream()
                        .filter(option -> !option.usageHelp() && !option.versionHelp())
                        .map(option -> "`" + option.shortestName() + "`")
                        .toList();
        assertThat(Manual.text("docs/sync.md")).contains(flags);
    }

    @Test
    void theDemoGoesFromThePlanToTheCutOver() throws IOException {
        String out = Cli.run("demo", "--parallelism=2").succeeds().out();
        Path warehouse = Path.of(out.split("Paimon tables: ", -1)[1].strip());

        assertThat(out)
                .containsSubsequence(
                        "== plan",
                        "updated",
                        "deleted",
                        "column 'carrier' added",
                        "a new table",
                        "3 tables are equal.",
                        "Detached 3 tables.");
        assertThat(PaimonTables.rows(warehouse.resolve("shop.db/orders")))
                .hasSize(24_000)
                .filteredOn(row -> row.get(4) != null)
                .hasSize(2_000);
        assertThat(PaimonTables.rows(warehouse.resolve("shop.db/clicks"))).hasSize(10_000);
        FileUtils.deleteDirectory(warehouse.getParent().toFile());
    }
}
