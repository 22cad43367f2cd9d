package dev.lakeferry.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.source.testing.TestTable;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.paimon.table.FileStoreTable;
import org.junit.jupiter.api.Test;

class CatalogsTest extends SqlTestBase {
    @Test
    void icebergCatalogListsAndDescribes() {
        TestTable orders = TestTable.create(
                folder.resolve("lake/shop/orders"),
                TestTable.ORDERS,
                PartitionSpec.builderFor(TestTable.ORDERS).identity("region").build(),
                2);
        orders.append(List.of(orders.row(1L, "north", 5, null)));
        iceberg("log", TestTable.KEYLESS_ORDERS);

        run("USE CATALOG ice");
        assertThat(query("SHOW DATABASES")).containsExactly("shop");
        run("USE shop");
        assertThat(query("SHOW TABLES")).containsExactly("log", "orders");
        assertThat(query("DESCRIBE orders"))
                .startsWith(
                        "id, BIGINT, false, PRI(id), null, null, null",
                        "region, STRING, true, null, null, null, Where it goes")
                .hasSize(4);
        assertThat(query("SHOW PARTITIONS orders")).containsExactly("region=north");
        assertRefused("SELECT * FROM order_s").contains("'order_s' not found");
        assertRefused("SHOW TABLES FROM nowhere").contains("nowhere");
    }

    @Test
    void paimonCatalogCreatesDescribesAndDrops() {
        run(
                """
                CREATE TABLE pai.shop.t (id BIGINT COMMENT 'the key', d STRING, r ROW<a INT, b ARRAY<DECIMAL(5, 2)>>,
                  PRIMARY KEY (id, d) NOT ENFORCED) COMMENT 'of a test' PARTITIONED BY (d) WITH (' bucket' = '3 ')""",
                "CREATE TABLE IF NOT EXISTS pai.shop.t (other INT)",
                "CREATE TABLE pai.shop.spread (a INT, b INT) DISTRIBUTED BY (b) INTO 4 BUCKETS");

        FileStoreTable table = PaimonTables.load(paimon("t"));
        assertThat(table.primaryKeys()).containsExactly("id", "d");
        assertThat(table.partitionKeys()).containsExactly("d");
        assertThat(table.comment()).contains("of a test");
        assertThat(table.schema().options()).containsEntry("bucket", "3");
        assertThat(PaimonTables.load(paimon("spread")).options())
                .containsEntry("bucket", "4")
                .containsEntry("bucket-key", "b");
        assertThat(query("DESCRIBE pai.shop.t").toString())
                .contains("the key", "ROW<`a` INT, `b` ARRAY<DECIMAL(5, 2)>>");
        assertThat(query("SHOW TABLES FROM pai.shop")).containsExactly("spread", "t");
        assertRefused("CREATE TABLE pai.shop.t (other INT)").contains("already exists");
        assertRefused("CREATE TABLE pai.nowhere.t (a INT)").contains("nowhere does not exist");
        assertRefused("DROP DATABASE pai.shop").contains("not empty");

        run("DROP TABLE pai.shop.t", "DROP TABLE IF EXISTS pai.shop.t");
        assertThat(paimon("t")).doesNotExist();
        run("DROP DATABASE pai.shop CASCADE", "DROP DATABASE IF EXISTS pai.shop", "USE CATALOG pai");
        assertThat(query("SHOW DATABASES")).doesNotContain("shop");
    }

    @Test
    void likeTakesTheColumnsAndKeyButNotTheTable() {
        orders().append(0, 3);
        run(
                "CREATE TABLE pai.shop.a WITH ('bucket' = '2') LIKE ice.shop.orders",
                "CREATE TABLE pai.shop.b LIKE pai.shop.a",
                "INSERT INTO pai.shop.b SELECT * FROM ice.shop.orders");

        assertThat(PaimonTables.load(paimon("b")).primaryKeys()).containsExactly("id");
        assertThat(PaimonTables.load(paimon("b")).schema().options())
                .containsEntry("bucket", "2")
                .doesNotContainKeys("connector", "catalog-handle");
        assertThat(written("a")).isEmpty();
        assertThat(written("b")).hasSize(3);
    }

    @Test
    void createTableAsFillsTheTable() {
        orders().append(0, 3);
        run("CREATE TABLE pai.shop.ids AS SELECT id, 'x' AS mark FROM ice.shop.orders");

        assertThat(written("ids")).containsExactly("0, x", "1, x", "2, x");
    }

    @Test
    void jdbcCatalogsWorkAndShowNoPassword() throws Exception {
        String uri = "jdbc:sqlite:" + folder.resolve("iceberg.db");
        try (var catalog = new JdbcCatalog()) {
            catalog.setConf(new org.apache.hadoop.conf.Configuration());
            catalog.initialize("prod", Map.of("uri", uri, "warehouse", folder + "/jdbc"));
            catalog.createNamespace(Namespace.of("eu", "shop"));
            new TestTable(catalog.createTable(TableIdentifier.of("eu", "shop", "orders"), TestTable.ORDERS))
                    .append(0, 2);
        }
        run(
                "CREATE CATALOG i WITH ('type' = 'lakeferry-iceberg', 'catalog-type' = 'jdbc', 'name' = 'prod', 'uri' = '%s', 'warehouse' = '$/jdbc', 'jdbc.password' = 'planted-secret')"
                        .formatted(uri),
                "CREATE CATALOG p WITH ('type' = 'lakeferry-paimon', 'metastore' = 'jdbc', 'uri' = 'jdbc:sqlite:$/paimon.db?journal_mode=WAL', 'client-pool-size' = '1', 'warehouse' = '$/warehouse', 'jdbc.password' = 'planted-secret')",
                "CREATE DATABASE IF NOT EXISTS p.shop",
                "CREATE TABLE p.shop.ids AS SELECT id FROM i.`eu.shop`.orders");

        assertThat(written("ids")).containsExactly("0", "1");
        assertThat(query("SHOW CREATE TABLE i.`eu.shop`.orders") + " " + query("SHOW CREATE TABLE p.shop.ids")
                        + plan("INSERT INTO p.shop.ids SELECT id FROM i.`eu.shop`.orders"))
                .contains("orders")
                .doesNotContain("planted-secret");
    }

    @Test
    void untidyLocationsWorkLikeCleanOnes() {
        orders().append(0, 2);
        Path relative = Path.of("").toAbsolutePath().relativize(folder);
        run(
                "CREATE CATALOG i WITH ('type' = 'lakeferry-iceberg', 'catalog-type' = 'HADOOP ', 'warehouse' = ' %s/lake// ', 'default-database' = 'shop')"
                        .formatted(relative),
                "CREATE CATALOG p WITH ('type' = 'lakeferry-paimon', 'warehouse' = ' file://$/warehouse/ ')",
                "USE CATALOG i",
                "CREATE TABLE p.shop.`with space` AS SELECT id FROM orders");

        assertThat(written("with space")).containsExactly("0", "1");
    }

    @Test
    void badCatalogsAndTablesAreRefusedWithARemedy() {
        assertRefused("CREATE CATALOG a WITH ('type' = 'lakeferry-iceberg')").contains("'catalog-type'", "'warehouse'");
        assertRefused("CREATE CATALOG a WITH ('type' = 'lakeferry-iceberg', 'catalog-type' = 'rset')")
                .contains("rset");
        assertRefused("CREATE CATALOG a WITH ('type' = 'lakeferry-paimon', 'wharehouse' = '$/w')")
                .contains("Give a 'warehouse'");
        assertRefused(
                        "CREATE CATALOG a WITH ('type' = 'lakeferry-paimon', 'metastore' = 'jdbc', 'uri' = 'jdbc:none:x', 'warehouse' = '$/w')")
                .contains("JDBC driver", "Flink's lib");
        assertRefused("CREATE TABLE pai.shop.t (a INT) WITH ('bukcet' = '3')").contains("bukcet", "bucket");
        assertRefused("CREATE TABLE pai.shop.t (a INT, b AS a + 1)").contains("column 'b'", "computed");
        assertRefused("CREATE TABLE pai.shop.t (a INT) WITH ('connector' = 'print')")
                .contains("CREATE TEMPORARY TABLE");
        assertRefused("CREATE TABLE pai.shop.`../t` (a INT)").contains("../t", "no slash");
        assertThat(query("SHOW TABLES FROM pai.shop")).isEmpty();
    }

    @Test
    void aNameIsNeverTakenForAPath() {
        run("CREATE TABLE pai.shop.t (a INT)", "CREATE DATABASE pai.other");

        run("DROP TABLE IF EXISTS pai.other.`../shop.db/t`", "DROP DATABASE IF EXISTS pai.`other.db/../shop` CASCADE");

        assertThat(query("SHOW TABLES FROM pai.shop")).containsExactly("t");
    }

    @Test
    void aDatabaseWhoseFolderHoldsAnIcebergTableIsNotDropped() {
        TestTable.orders(paimon("orders")).append(0, 1);

        assertRefused("DROP DATABASE pai.shop").contains("'orders', which is no Paimon table");
        assertRefused("DROP DATABASE pai.shop CASCADE").contains("'orders', which is no Paimon table");
        run("DROP TABLE IF EXISTS pai.shop.orders");
        assertRefused("CREATE TABLE pai.shop.orders (a INT)").contains("holds an Iceberg table");
        assertThat(paimon("orders").resolve("metadata")).isNotEmptyDirectory();
    }

    @Test
    void whatOnlyTheStockConnectorsDoPointsToThem() {
        orders().append(0, 1);
        run("CREATE TABLE pai.shop.t (a INT, b INT, PRIMARY KEY (a) NOT ENFORCED)");

        for (String statement : List.of(
                "SELECT * FROM pai.shop.t",
                "SELECT * FROM pai.shop.`t$snapshots`",
                "ALTER TABLE pai.shop.t SET ('bucket' = '2')",
                "ALTER TABLE pai.shop.t ADD c INT",
                "ALTER TABLE pai.shop.t RENAME TO u",
                "CREATE VIEW pai.shop.v AS SELECT 1",
                "CALL pai.sys.compact('shop.t')",
                "DELETE FROM pai.shop.t WHERE a = 1",
                "UPDATE pai.shop.t SET b = 1",
                "TRUNCATE TABLE pai.shop.t")) {
            assertRefused(statement).as(statement).contains("paimon-flink");
        }
        for (String statement : List.of(
                "INSERT INTO ice.shop.orders SELECT * FROM ice.shop.orders",
                "CREATE TABLE ice.shop.t (a INT)",
                "DROP TABLE ice.shop.orders",
                "DELETE FROM ice.shop.orders",
                "DROP DATABASE ice.shop CASCADE",
                "CREATE DATABASE ice.more",
                "SELECT * FROM ice.shop.`orders$files`")) {
            assertRefused(statement).as(statement).contains("iceberg-flink-runtime");
        }
    }
}
