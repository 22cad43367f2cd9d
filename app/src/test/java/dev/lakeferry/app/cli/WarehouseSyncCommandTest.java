package dev.lakeferry.app.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.SyncJob;
import dev.lakeferry.sync.TableReport.State;
import dev.lakeferry.sync.WarehouseSync;
import dev.lakeferry.sync.testing.SyncJobs;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** {@code sync --tables}, and the other commands beside a running job. */
@Tag("slow")
class WarehouseSyncCommandTest extends WarehouseTestBase {
    @Test
    void onceFinishesTheOthersAndNamesWhatFailed() throws Exception {
        TestTable joined = create("shop.joined", 10);
        one("sync", "shop.joined", "--once").succeeds();
        joined.append(10, 12);
        TestTable fresh = create("shop.fresh", 5);
        Path file = Path.of(create("shop.torn", 5).tasks().get(0).file().location());
        Path hidden = Files.move(file, folder.resolve("hidden"));
        create("a.b.t", 1);
        create("a_b.t", 1);

        Cli run = all("sync", "--once");

        run.fails("3 of 5 tables (a.b.t, a_b.t, shop.torn)");
        assertThat(run.out())
                .contains(
                        "shop.torn failed: ",
                        file.getFileName().toString(),
                        "also the target of",
                        "Done: 7 rows",
                        "2 up to date");
        assertCopied(joined, "shop.joined");
        assertCopied(fresh, "shop.fresh");
        assertThat(warehouse().resolve("a_b.db")).doesNotExist();
        assertThat(row(all("status"), "shop.torn"))
                .contains("failed", file.getFileName().toString());

        Files.move(hidden, file);
        all("sync", "--once", "--tables", "shop.*").succeeds();
        all("status", "--tables", "shop.*", "--max-lag", "0s").succeeds();
        all("sync", "--once", "--tables", "shop.fresh", "--recreate", "--no-key")
                .succeeds();
        assertThat(PaimonTables.load(target("shop.fresh")).primaryKeys()).isEmpty();
        fresh.append(5, 6);
        one("sync", "shop.fresh", "--once").succeeds();
        assertCopied(fresh, "shop.fresh");
        all("sync", "--take-over", "sp").endsWith(2, "one table");
    }

    @Test
    void aRunningJobTakesInNewTablesAndLetsOthersBeCutOver() throws Exception {
        TestTable orders = create("shop_eu.orders", 10);
        TestTable items = create("shop_eu.items", 10);
        WarehouseSync all = WarehouseSync.between(lake().toString(), warehouse().toString())
                .tables("*")
                .configure("*", (name, table) -> table.keepTag())
                .interval(Duration.ofMillis(50))
                .parallelism(2)
                .build();
        try (SyncJob job = all.follow()) {
            await(job, Map.of("shop_eu.orders", State.UP_TO_DATE, "shop_eu.items", State.UP_TO_DATE));
            create("shop.eu.items", 3);
            TestTable late = create("crm.late", 3);
            await(
                    job,
                    Map.of(
                            "crm.late",
                            State.UP_TO_DATE,
                            "shop.eu.items",
                            State.FAILED,
                            "shop_eu.items",
                            State.UP_TO_DATE));
            // It may have been found while it was still empty.
            SyncJobs.await(
                    job.client(), () -> PaimonTables.rows(target("crm.late")).size() == 3);
            assertCopied(late, "crm.late");

            orders.table().refresh();
            orders.append(10, 20);
            all("detach", "--tables", "shop_eu.orders", "--parallelism", 2).succeeds();
            assertCopied(orders, "shop_eu.orders");
            orders.table().refresh();
            orders.append(20, 30);
            items.table().refresh();
            items.append(10, 20);
            FileUtils.deleteDirectory(source("crm.late").toFile());
            await(job, Map.of("shop_eu.orders", State.DETACHED, "crm.late", State.DROPPED));
            SyncJobs.await(
                    job.client(),
                    () -> PaimonTables.rows(target("shop_eu.items")).size() == 20);
            SyncJobs.cancel(job.client());
        }
        assertCopied(items, "shop_eu.items");
        assertThat(PaimonTables.rows(target("shop_eu.orders"))).hasSize(20);
        assertThat(PaimonTables.load(target("shop_eu.orders")).consumerManager().listAllIds())
                .isEmpty();
        orders.table().refresh();
        assertThat(orders.table().refs()).containsOnlyKeys("main");
        assertThat(all("sync", "--once", "--exclude", "shop.*").succeeds().out())
                .contains("shop_eu.orders is detached");
    }

    @Test
    void aRunningJobReloadsATableThatWasSwapped() throws Exception {
        create("shop.orders", 10);
        WarehouseSync all = WarehouseSync.between(lake().toString(), warehouse().toString())
                .tables("*")
                .configure("*", (name, table) -> table.reloadOnReplaced())
                .interval(Duration.ofMillis(50))
                .parallelism(2)
                .build();
        try (SyncJob job = all.follow()) {
            await(job, Map.of("shop.orders", State.UP_TO_DATE));
            Files.move(source("shop.orders"), folder.resolve("old"));
            TestTable again = create("shop.orders", 4);
            SyncJobs.await(
                    job.client(), () -> PaimonTables.rows(target("shop.orders")).size() == 4);
            SyncJobs.cancel(job.client());
            assertCopied(again, "shop.orders");
        }
    }

    private static void await(SyncJob job, Map<String, State> states) throws InterruptedException {
        assertThat(job.watch(progress -> progress.tables().stream()
                                .filter(table -> table.state() == states.get(table.name()))
                                .count()
                        == states.size()))
                .isEmpty();
    }
}
