package dev.lakeferry.it.docs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.app.cli.Cli;
import dev.lakeferry.app.cli.Lakeferry;
import dev.lakeferry.app.cli.WarehouseTestBase;
import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.testing.Events;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Runs the commands of the pages on many tables, in their order, with the config file that each page shows. */
@Tag("slow")
class WarehousePagesTest extends WarehouseTestBase {
    private TestTable orders;
    private TestTable customers;

    @BeforeEach
    void createTheTables() {
        orders = create("shop.orders", 100);
        customers = create("crm.customers", 10);
        create("shop.tmp_orders", 1);
        create("hr.staff", 1);
        TestTable events = TestTable.create(source("shop.events"), Events.SCHEMA, Events.BY_DAY, 2);
        events.append(List.of(events.row(1L, Events.START, "click")));
    }

    @Test
    void theGuideGoesFromAPlanToTheCutOver() throws IOException {
        run("docs/warehouse.md");

        assertCopied(orders, "shop.orders");
        assertCopied(customers, "sales.customers");
        assertThat(PaimonTables.load(target("shop.events")).partitionKeys()).containsExactly("dt");
        assertThat(List.of("shop.orders", "shop.events", "sales.customers"))
                .allSatisfy(name ->
                        assertThat(PaimonTables.load(target(name)).options()).containsKey("lakeferry.detached"));
        assertThat(List.of(target("shop.tmp_orders"), target("hr.staff"), target("crm.customers")))
                .noneMatch(Files::exists);
    }

    @Test
    void theConfigPageHasAFileThatWorksAndEveryTableFlag() throws IOException {
        assertThat(run("docs/config.md")).contains(target("sales.orders").toString(), "remark STRING", "3 tables");
        assertThat(Manual.text("docs/config.md"))
                .contains(Lakeferry.commandLine(true)
                        .getSubcommands()
                        .get("sync")
                        .getCommandSpec()
                        .mixins()
                        .get("tables")
                        .mixins()
                        .get("each")
                        .options()
                        .stream()
                        .map(option -> "`" + option.longestName().substring(2) + "`")
                        .toList());
    }

    private String run(String page) throws IOException {
        Path config = Files.writeString(
                folder.resolve("ferry.yaml"), here(Manual.blocks(page, "yaml").get(0)));
        var out = new StringBuilder();
        for (List<String> shown : Manual.commands(page)) {
            List<String> words = new ArrayList<>(shown.stream()
                    .map(word -> here(word).replace("ferry.yaml", config.toString()))
                    .toList());
            Lakeferry.commandLine(true).parseArgs(words.toArray(String[]::new));
            // That takes a fixed port, and no cluster. MetricsTest tries it.
            if (words.contains("--metrics-port")) {
                continue;
            }
            if (words.get(0).equals("sync") && !words.contains("--once")) {
                words.add("--once");
            }

            out.append(Cli.run(words.toArray()).succeeds().out());
        }
        return out.toString();
    }

    private String here(String text) {
        return text.replaceAll("/(lake|warehouse)\\b", Matcher.quoteReplacement(folder.toString()) + "/$1");
    }
}
