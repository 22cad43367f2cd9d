package dev.lakeferry.app.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.testing.SyncTestBase;
import dev.lakeferry.sync.testing.TargetRows;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Runs commands on a folder of Iceberg tables and a Paimon warehouse. */
public abstract class WarehouseTestBase extends SyncTestBase {
    protected Path lake() {
        return folder.resolve("lake");
    }

    protected Path warehouse() {
        return folder.resolve("warehouse");
    }

    /** Makes a table of orders, such as {@code shop.orders}. */
    protected TestTable create(String name, int rows) {
        var table = TestTable.orders(source(name));
        table.append(0, rows);
        return table;
    }

    protected Path source(String name) {
        return lake().resolve(name.replace('.', '/'));
    }

    protected Path target(String name) {
        return warehouse().resolve(name.replace(".", ".db/"));
    }

    /** On all tables, unless the flags have patterns. */
    protected Cli all(String command, Object... flags) {
        List<Object> words = new ArrayList<>(List.of(command, "--from", lake(), "--to", warehouse()));
        words.addAll(List.of(flags));
        if (!words.contains("--tables")) {
            words.addAll(List.of("--tables", "*"));
        }
        return Cli.run(words.toArray());
    }

    protected Cli one(String command, String name, Object... flags) {
        return Cli.run(Stream.concat(Stream.of(command, "--from", source(name), "--to", target(name)), Stream.of(flags))
                .toArray());
    }

    protected void assertCopied(TestTable source, String name) {
        assertThat(TargetRows.rows(PaimonTables.load(target(name))))
                .as(name)
                .isEqualTo(TargetRows.plain(source.rows()));
    }

    /** The row of a printed table, with single spaces. */
    protected static String row(Cli run, String name) {
        return run.out()
                .lines()
                .filter(line -> line.startsWith(name + " "))
                .reduce((earlier, later) -> later)
                .orElseThrow(() -> new AssertionError(run))
                .replaceAll(" +", " ");
    }
}
