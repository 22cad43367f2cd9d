package dev.lakeferry.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.source.testing.TestTable;
import java.util.List;
import org.junit.jupiter.api.Test;

class DeclaredTablesTest extends SqlTestBase {
    private static final String ICEBERG =
            "CREATE TEMPORARY TABLE %s (%s) WITH ('connector' = 'lakeferry-iceberg', 'path' = '$/lake/shop/orders/ ')";
    private static final String PAIMON =
            "CREATE TEMPORARY TABLE %s (%s) WITH ('connector' = 'lakeferry-paimon', 'path' = '$/warehouse/shop.db/t/'%s)";

    private int declared;

    @Test
    void columnsAreMatchedByNameInAnyOrderAndCase() {
        TestTable orders = orders();
        orders.append(List.of(orders.row(1L, "north", 5, "first")));
        run(
                "CREATE TABLE pai.shop.t (id BIGINT, note STRING, region STRING)",
                ICEBERG.formatted("src", "NOTE STRING, twice AS Id * 2, Id BIGINT, region STRING"),
                PAIMON.formatted("dst", "Region STRING, note STRING, ID BIGINT", ""),
                "INSERT INTO dst SELECT region, NOTE, twice FROM src WHERE Id = 1");

        assertThat(written("t")).containsExactly("2, first, north");
    }

    @Test
    void aDeclarationThatDisagreesWithIcebergNamesTheColumn() {
        orders().append(0, 1);

        assertRefused(select("id DOUBLE")).contains("column 'id' as DOUBLE", "BIGINT");
        assertRefused(select("id BIGINT, amount BIGINT")).contains("column 'amount' as BIGINT", "INT");
        assertRefused(select("id BIGINT, regoin STRING")).contains("'regoin'", "region");
        assertRefused(select("amount INT NOT NULL")).contains("column 'amount'", "Remove NOT NULL");
        assertRefused(select("region STRING, PRIMARY KEY (region) NOT ENFORCED"))
                .contains("[region]", "[id]");
    }

    @Test
    void aDeclarationThatDisagreesWithPaimonNamesTheColumn() {
        run("CREATE TABLE pai.shop.t (id INT, n INT, PRIMARY KEY (id) NOT ENFORCED)");

        assertRefused(insert("id INT, n BIGINT, PRIMARY KEY (id) NOT ENFORCED", "1, 2"))
                .contains("column 'n' as BIGINT");
        assertRefused(insert("id INT, m INT, PRIMARY KEY (id) NOT ENFORCED", "1, 2"))
                .contains("column 'm'");
        assertRefused(insert("id INT, PRIMARY KEY (id) NOT ENFORCED", "1")).contains("column 'n' is not declared");
        assertRefused(insert("id INT, n INT, PRIMARY KEY (n) NOT ENFORCED", "1, 2"))
                .contains("PRIMARY KEY [n]", "[id]");
        assertThat(written("t")).isEmpty();
    }

    @Test
    void aMissingPaimonTableIsCreatedOnlyWhenAsked() {
        assertRefused(insert("id INT", "1")).contains("shop.db/t", "'auto-create' = 'true'");
        assertThat(paimon("t")).doesNotExist();

        run(
                PAIMON.formatted(
                        "made", "id INT, PRIMARY KEY (id) NOT ENFORCED", ", 'auto-create' = 'true', 'bucket' = '2'"),
                "INSERT INTO made VALUES (1), (1)");

        assertThat(written("t")).containsExactly("1");
        assertThat(PaimonTables.load(paimon("t")).options()).containsEntry("bucket", "2");
    }

    @Test
    void badOptionsAreNamed() {
        orders().append(0, 1);
        run(
                "CREATE TABLE pai.shop.t (id INT)",
                "CREATE TEMPORARY TABLE nowhere (id BIGINT) WITH ('connector' = 'lakeferry-iceberg')");

        assertRefused("SELECT * FROM nowhere").contains("no 'path'");
        assertRefused("SELECT * FROM ice.shop.orders /*+ OPTIONS('monitor-intervall' = '1s') */")
                .contains("monitor-intervall", "monitor-interval'");
        assertRefused("SELECT * FROM ice.shop.orders /*+ OPTIONS('changelog-mode' = 'all') */")
                .contains("'all'", "upsert, retract or append");
        assertRefused("SELECT * FROM ice.shop.orders /*+ OPTIONS('scan.parallelism' = '0') */")
                .contains("'0'", "above 0");
        assertRefused("SELECT * FROM ice.shop.orders /*+ OPTIONS('snapshot-id' = 'last') */")
                .contains("'snapshot-id' to 'last'");
        assertRefused("INSERT INTO pai.shop.t /*+ OPTIONS('sink.paralelism' = '2') */ VALUES (1)")
                .contains("sink.paralelism", "sink.parallelism");
        assertRefused("INSERT INTO pai.shop.t /*+ OPTIONS('sink.parallelism' = 'two') */ VALUES (1)")
                .contains("two", "sink.parallelism");
        assertRefused("INSERT INTO pai.shop.t /*+ OPTIONS('bucket' = '2') */ VALUES (1)")
                .contains("bucket");
    }

    private String select(String columns) {
        run(ICEBERG.formatted("t" + ++declared, columns));
        return "SELECT * FROM t" + declared;
    }

    private String insert(String columns, String values) {
        run(PAIMON.formatted("t" + ++declared, columns, ""));
        return "INSERT INTO t%s VALUES (%s)".formatted(declared, values);
    }
}
