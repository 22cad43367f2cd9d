package dev.lakeferry.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.source.testing.TestTable;
import org.apache.paimon.schema.SchemaChange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Statements that would leave wrong rows or none, and the remedies that their errors name. */
class RefusedWritesTest extends SqlTestBase {
    private static final String MOVING =
            "CREATE TABLE pai.shop.t (id BIGINT, region STRING, PRIMARY KEY (id) NOT ENFORCED) PARTITIONED BY (region)";

    @Test
    void aTableWithAKeyIndexIsOverwrittenWholeAndByOneStatement() {
        run(MOVING, "INSERT INTO pai.shop.t VALUES (1, 'a')");

        assertRefused("INSERT OVERWRITE pai.shop.t VALUES (2, 'b')")
                .contains("'dynamic-partition-overwrite' = 'false'");
        assertRefused(
                        "EXECUTE STATEMENT SET BEGIN INSERT INTO pai.shop.t PARTITION (region = 'a') VALUES (3); INSERT INTO pai.shop.t PARTITION (region = 'b') VALUES (4); END")
                .contains("two INSERTs");
        run("INSERT OVERWRITE pai.shop.t /*+ OPTIONS('dynamic-partition-overwrite' = 'false') */ VALUES (2, 'b')");
        assertThat(written("t")).containsExactly("2, b");
    }

    @ParameterizedTest
    @ValueSource(strings = {"'merge-engine' = 'partial-update'", "'sequence.field' = 'id'"})
    void theMaterializerIsRefusedWhereItWouldChangeTheRows(String option) {
        orders();
        streaming("table.exec.sink.upsert-materialize", "FORCE");
        run("CREATE TABLE pai.shop.t (region STRING, id BIGINT, PRIMARY KEY (region) NOT ENFORCED) WITH (%s)"
                .formatted(option));

        assertThatThrownBy(() -> plan("INSERT INTO pai.shop.t SELECT region, id FROM ice.shop.orders"))
                .hasStackTraceContaining("upsert materializer");
    }

    @Test
    void aQueryThatNeverEndsNeedsCheckpoints() {
        orders();
        open();
        run("CREATE TABLE pai.shop.t (id BIGINT)");

        assertThatThrownBy(
                        () -> plan(
                                "INSERT INTO pai.shop.t SELECT id FROM ice.shop.orders /*+ OPTIONS('changelog-mode' = 'append') */"))
                .hasStackTraceContaining("nothing would be committed");
    }

    @Test
    void aCompiledPlanDoesNotBringOldOptionsBack() throws Exception {
        streaming();
        run(
                "CREATE TABLE pai.shop.t (id BIGINT) WITH ('data-file.prefix' = 'old-')",
                "COMPILE PLAN '$/plan.json' FOR INSERT INTO pai.shop.t VALUES (1)");
        PaimonTables.load(paimon("t"))
                .schemaManager()
                .commitChanges(SchemaChange.setOption("data-file.prefix", "new-"));

        run("EXECUTE PLAN '$/plan.json'");

        assertThat(PaimonTables.load(paimon("t")).store().newScan().plan().files())
                .singleElement()
                .matches(file -> file.fileName().startsWith("new-"));
    }

    @Test
    void withNoConstraintsRowsThatShareAKeyAreGrouped() {
        TestTable orders = orders();
        orders.append(0, 1);
        orders.append(0, 1);
        run("CREATE TEMPORARY TABLE t LIKE ice.shop.orders (EXCLUDING CONSTRAINTS)");

        assertThat(query("SELECT id, COUNT(*) FROM t GROUP BY id")).containsExactly("0, 2");
    }
}
