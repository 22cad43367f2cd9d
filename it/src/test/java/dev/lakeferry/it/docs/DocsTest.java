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
