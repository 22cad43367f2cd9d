package dev.lakeferry.it.docs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.app.cli.Cli;
import dev.lakeferry.app.cli.Lakeferry;
import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.source.testing.Rows;
import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.testing.SyncTestBase;
import dev.lakeferry.sync.testing.TargetRows;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs the {@code lakeferry} commands of each page of the manual, in their order, on real tables. */
class DocsCommandsTest extends SyncTestBase {
    /** Each condition that the manual shows, for Iceberg's own reader. */
    private static final Map<String, Expression> FILTERS = Map.of(
            "amount >= 50 and region in ('r1', 'r2')",
            Expressions.and(Expressions.greaterThanOrEqual("amount", 50), Expressions.in("region", "r1", "r2")));

    /** {@code MigratingPageTest} and {@code WarehousePagesTest} run the other pages. */
    static Stream<String> pages() throws IOException {
        return Manual.pages().stream()
                .filter(page ->
                        !Manual.commands(page).isEmpty() && !page.matches("docs/(migrating|warehouse|config)\\.md"));
    }

    @ParameterizedTest
    @MethodSource("pages")
    void aPagesCommandsSucceed(String page) {
        var source = TestTable.orders(from());
        source.append(0, 100);
        for (List<String> shown : Manual.commands(page)) {
            // The script itself serves this one, and LauncherIT runs it.
            if (shown.equals(List.of("warm-up"))) {
                continue;
            }
            // WarehousePagesTest runs the commands for many tables.
            if (shown.contains("--tables") || shown.contains("--config")) {
                parse(shown);
                continue;
            }
            List<String> words = onTheTestsTables(shown);
            parse(words);
            // DocsTest runs the demo, and LauncherIT the web UI, which takes a fixed port here.
            if (words.contains("demo") || words.contains("--ui")) {
                continue;
            }
            boolean sync = words.get(0).equals("sync");
            if (sync && !words.contains("--once")) {
                words.add("--once");
            }
            Cli.run(words.toArray()).succeeds();
            if (sync) {
                Expression filter =
                        words.contains("--where") ? FILTERS.get(valueOf("--where", words)) : Expressions.alwaysTrue();
                assertThat(filter).as("this test's filter for %s", shown).isNotNull();
                assertThat(TargetRows.rows(PaimonTables.load(Path.of(valueOf("--to", words)))))
                        .as("after %s", shown)
                        .isNotEmpty()
                        .isEqualTo(TargetRows.plain(
                                Rows.of(IcebergGenerics.read(source.table()).where(filter))));
            }
        }
    }

    @Test
    void aCommandWithinASentenceParses() throws IOException {
        assertThat(Manual.pages().stream().flatMap(page -> Manual.mentions(page).stream()))
                .isNotEmpty()
                .allSatisfy(words -> parse(onTheTestsTables(words)));
    }

    private static void parse(List<String> words) {
        Lakeferry.commandLine(true).parseArgs(words.toArray(String[]::new));
    }

    /** Names the test's tables, also where the page has "..." for them or leaves them out. */
    private List<String> onTheTestsTables(List<String> shown) {
        List<String> words = new ArrayList<>(shown);
        if (List.of("sync", "verify", "status").contains(words.get(0))) {
            name(words, "--from", from().toString());
            String target = words.contains("--to") ? valueOf("--to", words) : Manual.TO;
            name(
                    words,
                    "--to",
                    to().resolveSibling(target.replaceFirst(".*/", "").replace("...", "orders"))
                            .toString());
        }
        words.removeIf("..."::equals);
        return words;
    }

    private static String valueOf(String flag, List<String> words) {
        return words.get(words.indexOf(flag) + 1);
    }

    private static void name(List<String> words, String flag, String table) {
        if (words.contains(flag)) {
            words.set(words.indexOf(flag) + 1, table);
        } else {
            words.addAll(List.of(flag, table));
        }
    }
}
