package dev.lakeferry.app.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.testing.OtherJob;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** {@code status}, {@code verify} and {@code detach} on many tables. */
@Tag("slow")
class WarehouseCommandsTest extends WarehouseTestBase {
    @Test
    void statusAndVerifyTellOfEachTable() throws Exception {
        Map<String, TestTable> sources = new HashMap<>();
        for (String name : List.of("shop.behind", "shop.changed", "shop.dropped", "shop.equal", "shop.torn")) {
            sources.put(name, create(name, 10));
            one("sync", name, "--once").succeeds();
        }
        all("status", "--max-lag", "0s").succeeds();
        assertThat(row(all("status", "--no-key"), "shop.equal")).contains("failed", "--recreate");
        assertThat(all("verify").succeeds().out()).contains("5 tables are equal");

        sources.get("shop.behind").append(10, 20);
        new OtherJob(target("shop.changed")).write(99);
        FileUtils.deleteDirectory(source("shop.dropped").toFile());
        Files.delete(Path.of(sources.get("shop.torn").tasks().get(0).file().location()));
        create("shop.new", 1);

        Cli status = all("status").succeeds();
        assertThat(row(status, "shop.behind")).matches("shop.behind behind [\\d.]+ s 1 \\d+");
        assertThat(row(status, "shop.changed")).contains("failed", "another writer");
        assertThat(row(status, "shop.dropped")).contains("dropped -", "target is kept");
        assertThat(row(status, "shop.equal"))
                .isEqualTo(
                        "shop.equal up to date - 0 " + sources.get("shop.equal").head());
        assertThat(row(status, "shop.new")).contains("not loaded");
        JsonNode alone = new ObjectMapper()
                .readTree(one("status", "shop.equal", "--json").succeeds().out());
        List<JsonNode> lines = new ObjectMapper()
                .readerFor(JsonNode.class)
                .<JsonNode>readValues(all("status", "--json").succeeds().out())
                .readAll();
        assertThat(lines)
                .extracting(line -> line.get("state").asText())
                .containsExactly("behind", "failed", "dropped", "up_to_date", "not_loaded", "up_to_date");
        assertThat(lines).allSatisfy(line -> assertThat(line.size()).isEqualTo(alone.size() + 2));
        assertThat(lines.get(3).properties()).containsAll(alone.properties());
        all("status", "--max-lag", "1h").fails("1 of 6 tables (shop.changed)");
        all("status", "--max-lag", "1ms").fails("(shop.behind, shop.changed, shop.new)");
        one("status", "shop.behind", "--max-lag", "1ms").fails("lags by");
        one("status", "shop.behind", "--max-lag", "1h").succeeds();
        all("status", "--max-lag", "5").endsWith(2, "--max-lag", "unit");

        Cli verify = all("verify");
        assertThat(verify.status()).isEqualTo(1);
        assertThat(verify.err().lines())
                .satisfiesExactly(
                        line -> assertThat(line).contains("shop.dropped was dropped"),
                        line -> assertThat(line).contains("3 of 5 tables (shop.changed, shop.new, shop.torn)"));
        assertThat(row(verify, "shop.behind")).isEqualTo("shop.behind equal 10 10");
        assertThat(row(verify, "shop.changed")).isEqualTo("shop.changed different 10 11 1 only in the target");
        assertThat(row(verify, "shop.new")).contains("failed", "Run sync first");
        assertThat(row(verify, "shop.torn")).contains("failed", ".parquet");
        assertThat(verify.out()).contains("only in the target: (id=99");
    }

    @Test
    void aCopyOfSomeRowsIsNeverCalledEqualToOtherRows() {
        create("shop.orders", 10);
        String stored = "--where \"id < 4\"";
        one("sync", "shop.orders", "--once", "--where", "id < 4").succeeds();

        assertThat(one("status", "shop.orders", "--where", "id < 6").succeeds().out())
                .contains("Problem: ", stored)
                .doesNotContain("up to date");
        assertThat(one("status", "shop.orders", "--key", "amount").succeeds().out())
                .contains("Problem: ", "key")
                .doesNotContain("up to date");
        one("verify", "shop.orders", "--where", "id < 6").fails("--where \"id < 6\"", stored);
        one("verify", "shop.orders", "--where", "id < 4", "--columns", "id").fails("--columns id", stored);
        Cli refused = all("verify", "--where", "id < 6");
        refused.fails("shop.orders");
        assertThat(row(refused, "shop.orders")).contains("failed", stored);

        assertThat(one("status", "shop.orders", "--key", "id").succeeds().out()).contains("up to date", stored);
        assertThat(one("status", "shop.orders", "--where", "ID<4").succeeds().out())
                .contains("up to date");
        assertThat(one("verify", "shop.orders", "--where", "ID<4").succeeds().out())
                .contains("4 rows", stored);
        assertThat(row(all("verify").succeeds(), "shop.orders")).contains("equal", stored);
        assertThat(one("detach", "shop.orders").succeeds().out()).contains("Detached, with 4 rows", stored);
    }

    @Test
    void aTableThatLacksRowsIsNotCountedAsUpToDate() {
        create("shop.orders", 10);
        create("shop.items", 10).append(0, 2);

        assertThat(all("sync", "--once", "--where", "id < 4").succeeds().out().strip())
                .endsWith("; 1 up to date, 1 caught up but not equal (shop.items).");
        assertThat(row(all("status"), "shop.items")).contains("behind", "lacks 2", "--where \"id < 4\"");
    }

    @Test
    void detachHandsOverAllTablesOrNone() throws Exception {
        TestTable orders = create("shop.orders", 10);
        TestTable items = create("shop.items", 10);
        one("sync", "shop.orders", "--once", "--keep-tag", "--where", "id < 15").succeeds();
        one("sync", "shop.items", "--once").succeeds();
        orders.append(10, 20);
        items.append(9, 10);

        Cli.run("detach", "--from", source("shop.items"), "--to", target("shop.itmes"))
                .fails("no such table");
        Cli refused = all("detach");
        refused.fails("(shop.items)", "No table was detached");
        assertThat(row(refused, "shop.items")).contains("duplicate keys");
        assertThat(PaimonTables.load(target("shop.orders")).consumerManager().listAllIds())
                .isNotEmpty();

        assertThat(row(all("detach", "--tables", "shop.orders").succeeds(), "shop.orders"))
                .contains("detached 15 rows");
        assertThat(PaimonTables.rows(target("shop.orders"))).hasSize(15);
        assertThat(PaimonTables.load(target("shop.orders")).consumerManager().listAllIds())
                .isEmpty();
        orders.table().refresh();
        assertThat(orders.table().refs()).containsOnlyKeys("main");

        new OtherJob(target("shop.orders")).write(99);
        for (String flag : List.of("--once", "--resync", "--recreate")) {
            one("sync", "shop.orders", flag).fails("detached");
        }
        assertThat(one("detach", "shop.orders").succeeds().out()).contains("detached before");
        items.upsert(items.range(9, 10, "once"));
        assertThat(one("detach", "shop.items").succeeds().out()).contains("Detached, with 10 rows");
        assertCopied(items, "shop.items");
        for (String command : List.of("plan", "status", "verify", "detach")) {
            assertThat(all(command).succeeds().out()).containsIgnoringCase("detached");
        }
        assertThat(PaimonTables.rows(target("shop.orders"))).hasSize(16);
    }

    @Test
    void aDetachedTargetAnswersOnlyForItsOwnSource() throws IOException {
        create("shop.orders", 10);
        create("shop.items", 10);
        create("crm.orders", 3);
        all("sync", "--once", "--tables", "shop.*").succeeds();
        all("detach", "--tables", "shop.orders", "--rename", "note=remark").succeeds();
        assertThat(PaimonTables.load(target("shop.orders")).rowType().getFieldNames())
                .contains("remark");

        Cli.run("detach", "--from", source("crm.orders"), "--to", target("shop.orders"))
                .fails("was detached at", "shop/orders");

        FileUtils.deleteDirectory(source("shop.orders").toFile());
        all("detach", "--tables", "shop.orders,shop.items").succeeds();
    }

    @Test
    void aReplacedSourceStopsUnlessItMayBeReloaded() throws IOException {
        create("shop.orders", 10);
        create("shop.items", 10);
        all("sync", "--once").succeeds();
        FileUtils.deleteDirectory(source("shop.orders").toFile());
        assertThat(all("plan").succeeds().err()).contains("shop.orders was dropped");
        TestTable again = create("shop.orders", 4);

        all("sync", "--once").fails("(shop.orders)");
        assertThat(PaimonTables.rows(target("shop.orders"))).hasSize(10);
        all("sync", "--once", "--on-replaced", "reload").succeeds();
        assertCopied(again, "shop.orders");
    }

    @Test
    void aSourceThatMovesIsNotDetached() {
        TestTable orders = create("shop.orders", 10);
        one("sync", "shop.orders", "--once").succeeds();

        CommittingIO.NEXT.set(() -> orders.append(10, 11));
        one("detach", "shop.orders", "--from-conf", "io-impl=" + CommittingIO.class.getName())
                .fails("source moved meanwhile", "to snapshot " + orders.head());

        one("sync", "shop.orders", "--once").succeeds();
        assertCopied(orders, "shop.orders");
    }

    /** Lets a writer commit just as verify opens its first data file. */
    public static final class CommittingIO extends org.apache.iceberg.hadoop.HadoopFileIO {
        static final AtomicReference<Runnable> NEXT = new AtomicReference<>(() -> {});

        @Override
        public org.apache.iceberg.io.InputFile newInputFile(String path, long length) {
            if (path.endsWith(".parquet")) {
                NEXT.getAndSet(() -> {}).run();
            }
            return super.newInputFile(path, length);
        }
    }
}
