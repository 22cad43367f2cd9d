package dev.lakeferry.sync;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.source.testing.TestTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which tables a warehouse's patterns find, and what their targets are called. */
class WarehouseNamesTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "shop.* | shop.orders | true",
                "shop.* | shop.eu.orders | true",
                "shop.* | shopping.orders | false",
                "*.tmp_* | a.b.tmp_1 | true",
                "*.tmp_* | a.no_tmp_1 | false",
                "SHOP.Orders | shop.orders | true",
                "shop.[O]rders | shop.orders | false",
                "shop/orders/ | shop.orders | true",
                "' crm.* , shop.{a,b}' | shop.b | true",
                "shop.{a,b} | shop.ab | false",
                "t? | t1 | true",
                "t? | t12 | false",
                "t[!0-4] | t5 | true",
                "t[!0-4] | t4 | false",
                "a+(b)$ | a+(b)$ | true",
                "a.b | axb | false",
                "ø*.ü | Øl.Ü | true"
            })
    void patternsAreGlobs(String pattern, String name, boolean matches) {
        assertThat(WarehouseSync.matches(pattern, name)).isEqualTo(matches);
    }

    @ParameterizedTest
    @ValueSource(strings = {" ", "shop.[a", "shop.{a", "a}", "[z-a]"})
    void aBrokenPatternIsRefused(String pattern) {
        assertThatThrownBy(() -> warehouse().tables(pattern))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("pattern");
    }

    @Test
    void foldersGiveNamespacesAtAnyDepth() throws IOException {
        create(
                "shop/orders",
                "shop/eu/orders",
                "shop/tmp_1",
                "shop/a b.v2",
                "shop/_raw",
                "crm.db/users",
                "loose",
                "hr/staff",
                "shop/.trash/old");
        Files.writeString(folder.resolve("lake/shop/notes.txt"), "");
        Files.createDirectories(folder.resolve("lake/shop/empty/metadata"));

        assertThat(targets(warehouse().tables("shop.*", "crm.*", "loose").exclude("*.tmp_*")))
                .containsExactly(
                        "crm.users crm.db/users",
                        "loose default.db/loose",
                        "shop._raw shop.db/_raw",
                        "shop.a b.v2 shop.db/a b_v2",
                        "shop.eu.orders shop_eu.db/orders",
                        "shop.orders shop.db/orders");
        assertThat(folder.resolve("wh")).doesNotExist();
    }

    @Test
    void twoSourcesForOneTargetAreRefusedUntilOneGetsAnother() {
        create("a/b/t", "a_b/t", "a/u");

        assertThat(warehouse().tables("*").build().plan())
                .extracting(TableOutcome::message)
                .satisfiesExactly(
                        first -> assertThat(first).contains("Cannot sync a.b.t", "also the target of a_b.t"),
                        second -> assertThat(second).isNull(),
                        third -> assertThat(third).contains("also the target of a.b.t"));
        assertThat(targets(warehouse().tables("*").target("a.*", "old_*.x_*").target("a.u", "new.u")))
                .containsExactly("a.b.t old_a_b.db/x_t", "a.u new.db/u", "a_b.t a_b.db/t");
    }

    @Test
    void aFolderWhoseNameEndsInASpaceIsNotTakenForItsNeighbour() throws IOException {
        create("shop/orders", "shop/other");
        Files.move(folder.resolve("lake/shop/other"), folder.resolve("lake/shop/orders "));

        assertThat(warehouse().tables("*").build().plan())
                .extracting(TableOutcome::message)
                .satisfiesExactly(
                        first -> assertThat(first).isNull(),
                        second -> assertThat(second).contains("ends with a space"));
    }

    @Test
    void catalogsAreListedWithTheirNestedNamespaces() {
        Map<String, String> settings = Map.of(
                "type",
                "jdbc",
                "uri",
                "jdbc:sqlite:" + folder.resolve("catalog.db"),
                "warehouse",
                folder.resolve("lake").toString());
        try (var catalog = (JdbcCatalog)
                CatalogUtil.buildIcebergCatalog("default", settings, new org.apache.hadoop.conf.Configuration())) {
            Stream.of("shop.orders", "shop.eu.west.orders", "shop.json", "hr.staff")
                    .forEach(name -> catalog.createTable(TableIdentifier.parse(name), TestTable.ORDERS));
        }

        assertThat(targets(WarehouseSync.between("", "")
                        .sourceSettings(settings)
                        .targetSettings(Map.of("warehouse", folder.resolve("wh").toString()))
                        .tables("shop.*")))
                .containsExactly(
                        "shop.eu.west.orders shop_eu_west.orders", "shop.json shop.json", "shop.orders shop.orders");
    }

    @Test
    void patternsThatFindNothingAreNamed() {
        create("shop/orders");
        List<String> notices = new ArrayList<>();

        assertThat(warehouse()
                        .tables("shop.*", "shop.ordrs", "crm.*")
                        .onNotice(notices::add)
                        .build()
                        .plan())
                .filteredOn(outcome -> outcome.kind() == TableOutcome.Kind.FAILED)
                .singleElement()
                .satisfies(outcome ->
                        assertThat(outcome.message()).contains("'shop.ordrs'", "The nearest is 'shop.orders'"));
        assertThat(notices).singleElement().asString().contains("'crm.*'");
        assertThatThrownBy(warehouse().tables("shp.*").build()::plan).hasMessageContaining("'shp.*'");
        assertThatThrownBy(warehouse().tables("*").exclude("shop.*").build()::plan)
                .hasMessageContaining("--exclude");
        assertThatThrownBy(WarehouseSync.between(folder + "/lake/shop/orders", "wh")
                        .tables("*")
                        .build()::plan)
                .hasMessageContaining("it is a table");
        assertThatThrownBy(
                        WarehouseSync.between(folder + "/lak", "wh").tables("*").build()::plan)
                .hasMessageContaining("no such folder");
    }

    @Test
    void anExcludedNameThatNoTableHasIsNamed() {
        create("shop/orders", "shop/items", "shop/staff");
        List<String> notices = new ArrayList<>();
        WarehouseSync shop = warehouse()
                .tables("shop.*")
                .exclude("shop.items", "shop.staf", "*.tmp_*")
                .onNotice(notices::add)
                .build();

        assertThat(shop.plan()).extracting(TableOutcome::table).containsExactly("shop.orders", "shop.staff");
        shop.status();

        assertThat(notices)
                .hasSize(2)
                .allSatisfy(notice ->
                        assertThat(notice).contains("'shop.staf'", "The nearest is 'shop.staff'", "--exclude"));
    }

    private void create(String... paths) {
        Stream.of(paths).forEach(path -> TestTable.orders(folder.resolve("lake/" + path)));
    }

    private WarehouseSync.Builder warehouse() {
        return WarehouseSync.between(" " + folder + "/lake/", folder + "/wh/");
    }

    private List<String> targets(WarehouseSync.Builder warehouse) {
        List<TableOutcome<TablePlan>> plans = warehouse.build().plan();
        assertThat(plans)
                .allSatisfy(plan -> assertThat(plan.result())
                        .as("%s", plan)
                        .extracting(TablePlan::problems)
                        .isEqualTo(List.of()));
        return plans.stream()
                .map(plan -> plan.table() + " " + plan.target().replace(folder + "/wh/", ""))
                .toList();
    }
}
