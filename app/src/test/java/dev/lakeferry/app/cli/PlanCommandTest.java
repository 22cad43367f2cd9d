package dev.lakeferry.app.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.TablePlan;
import dev.lakeferry.sync.testing.Events;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** {@code lakeferry plan}. */
class PlanCommandTest extends WarehouseTestBase {
    @Test
    void itShowsEachTargetAndWritesNothing() throws IOException {
        TestTable orders = create("shop.orders", 30);
        orders.table().replaceSortOrder().asc("amount").commit();
        orders.table().manageSnapshots().createTag("audit", orders.head()).commit();
        orders.deleteIds(1);
        TestTable events = TestTable.create(source("shop.events"), Events.SCHEMA, Events.BY_DAY, 2);
        events.append(List.of(events.row(1L, Events.START, "a")));
        List<Path> before = files();

        String out = all("plan").succeeds().out().replaceAll(" +", " ");

        assertThat(out)
                .containsSubsequence(
                        "shop.events into " + target("shop.events") + " (new)",
                        "Key: none",
                        "Buckets: none",
                        "partitioning (day(ts))",
                        "Size: 1 row,",
                        "shop.orders into",
                        "Columns: id BIGINT NOT NULL",
                        "Key: id",
                        "Partitions: none",
                        "sort order (amount)",
                        "tags and branches (audit)",
                        "at most 30 rows",
                        "2 tables, at most 31 rows");
        assertThat(one("plan", "shop.events", "--partition-by", "dt=day(ts)")
                        .succeeds()
                        .out())
                .contains("dt=day(ts)", "dt STRING")
                .doesNotContain("partitioning");
        assertThat(files()).isEqualTo(before);
    }

    @Test
    void itNamesWhatWouldStopEachTable() throws IOException {
        create("shop.fine", 1);
        create("shop.reserved", 1)
                .table()
                .updateSchema()
                .addColumn("rowkind", Types.StringType.get())
                .commit();
        create("shop.taken", 1);
        Files.writeString(Files.createDirectories(target("shop.taken")).resolve("notes.txt"), "");
        Files.delete(Path.of(create("shop.torn", 1).table().currentSnapshot().manifestListLocation()));

        Cli plan = all("plan");

        plan.fails("3 of 4 tables (shop.reserved, shop.taken, shop.torn)");
        assertThat(plan.out())
                .containsSubsequence(
                        "shop.reserved",
                        "--rename rowkind=row_kind",
                        "shop.taken",
                        "holds other files",
                        "shop.torn",
                        "snap-");
        one("plan", "shop.reserved").fails("--rename rowkind=row_kind");
        one("plan", "shop.reserved", "--rename", "rowkind=row_kind").succeeds();
        one("plan", "shop.fine", "--to-option", "bucket-key=nothing").fails("nothing");
    }

    @Test
    @Tag("slow")
    void itJudgesATargetThatExistsAndSearchesKeys() {
        create("shop.unique", 10);
        one("sync", "shop.unique", "--once", "--to-option", "bucket=5").succeeds();
        create("shop.twice", 10).append(7, 9);
        TestTable.orders(source("shop.empty"));
        TestTable nulls = TestTable.create(source("other.nulls"), TestTable.KEYLESS_ORDERS, 2);
        nulls.append(List.of(nulls.row(1L)));

        assertThat(one("plan", "shop.unique").succeeds().out())
                .contains("(exists)")
                .containsPattern("Buckets: +5");
        one("plan", "shop.unique", "--no-key").fails("--recreate");
        assertThat(one("plan", "shop.unique", "--no-key", "--recreate")
                        .succeeds()
                        .out())
                .contains("(new)");
        all("plan").succeeds();
        Cli checked = all("plan", "--check-keys");
        checked.fails("1 of 4 tables (shop.twice)");
        assertThat(checked.out())
                .containsSubsequence(
                        "shop.twice",
                        "2 keys more than once, such as (id=7), (id=8)",
                        "shop.unique",
                        "Duplicates:  none");
        one("plan", "shop.twice", "--check-keys", "--where", "id < 7").succeeds();
        one("plan", "other.nulls", "--check-keys", "--key", "note").fails("note");
    }

    @Test
    @Tag("slow")
    void theShareToCopyIsWhatSyncThenCopies() {
        TestTable source = TestTable.create(from(), TestTable.KEYLESS_ORDERS, 2);
        var random = new Random(1);
        for (int rows : List.of(30_000, 30_000, 5_000)) {
            source.append(LongStream.range(0, rows)
                    .mapToObj(id -> source.row(id, "r", 1, new BigInteger(400, random).toString(36)))
                    .toList());
        }
        source.deleteAt(
                source.live().stream()
                        .filter(row -> row.file().recordCount() == 30_000)
                        .limit(1)
                        .toList(),
                List.of());

        TablePlan.Size size = tables().build().plan().size();

        assertThat(tables().key("id").build().plan().size().copiedBytes()).isZero();
        assertThat(tables().where("id > 5").build().plan().size().copiedBytes()).isZero();
        assertThat(size.copiedBytes()).isPositive().isLessThan(size.bytes()).isEqualTo(sync().bytesCopied());
        assertThat(tables().build().plan().size()).isEqualTo(size);
    }

    private List<Path> files() throws IOException {
        try (Stream<Path> all = Files.walk(folder)) {
            return all.sorted().toList();
        }
    }
}
