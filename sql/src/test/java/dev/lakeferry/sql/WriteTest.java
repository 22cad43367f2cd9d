package dev.lakeferry.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.source.testing.TestTable;
import java.util.List;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("slow")
class WriteTest extends SqlTestBase {
    @Test
    void overwritesStaticAndDynamicPartitions() {
        run(
                "CREATE TABLE pai.shop.t (n INT, d DATE, r STRING) PARTITIONED BY (d, r)",
                "INSERT INTO pai.shop.t VALUES (1, DATE '2024-01-01', 'a'), (2, DATE '2024-01-01', 'b/c'), (3, DATE '2024-01-02', 'a')");

        run("INSERT OVERWRITE pai.shop.t PARTITION (d = '2024-01-01', r = 'b/c') VALUES (4)");
        assertThat(numbers()).containsExactly("1", "3", "4");
        run("INSERT OVERWRITE pai.shop.t VALUES (5, DATE '2024-01-02', 'a')");
        assertThat(numbers()).containsExactly("1", "4", "5");
        run("INSERT OVERWRITE pai.shop.t PARTITION (d = '2024-01-01') VALUES (6, 'a')");
        assertThat(numbers()).containsExactly("4", "5", "6");
        run(
                "INSERT OVERWRITE pai.shop.t /*+ OPTIONS('dynamic-partition-overwrite' = 'false') */ PARTITION (d = '2024-01-01') VALUES (7, 'a')");
        assertThat(numbers()).containsExactly("5", "7");
        run(
                "INSERT OVERWRITE pai.shop.t PARTITION (d = '2024-01-02', r = 'a') SELECT n FROM (VALUES (1)) AS v (n) WHERE n < 0");
        assertThat(numbers()).containsExactly("7");
        assertThat(query("SHOW PARTITIONS pai.shop.t")).hasSize(1);
        run(
                "INSERT OVERWRITE pai.shop.t /*+ OPTIONS('dynamic-partition-overwrite' = 'false') */ VALUES (8, DATE '2025-01-01', 'z')");
        assertThat(numbers()).containsExactly("8");
    }

    private List<String> numbers() {
        return written("t").stream().map(row -> row.substring(0, 1)).toList();
    }

    @Test
    void overwritesAWholeTableInBatchModeOnly() {
        run(
                "CREATE TABLE pai.shop.t (n INT)",
                "INSERT INTO pai.shop.t VALUES (1)",
                "INSERT OVERWRITE pai.shop.t VALUES (2)");
        assertThat(written("t")).containsExactly("2");

        streaming();
        assertRefused("INSERT OVERWRITE pai.shop.t VALUES (3)").contains("execution.runtime-mode");
    }

    @Test
    void aStatementSetWritesSeveralTablesAndOneTwice() {
        run(
                "CREATE TABLE pai.shop.log (n INT)",
                "CREATE TABLE pai.shop.keyed (n INT, PRIMARY KEY (n) NOT ENFORCED)",
                """
                EXECUTE STATEMENT SET BEGIN
                INSERT INTO pai.shop.log VALUES (1); INSERT INTO pai.shop.log /*+ OPTIONS('sink.parallelism' = '3') */ VALUES (2); INSERT INTO pai.shop.keyed VALUES (3);
                END""");

        assertThat(written("log")).containsExactly("1", "2");
        assertThat(written("keyed")).containsExactly("3");
        assertRefused("""
                EXECUTE STATEMENT SET BEGIN
                INSERT INTO pai.shop.keyed VALUES (4); INSERT INTO pai.shop.keyed /*+ OPTIONS('sink.parallelism' = '3') */ VALUES (5);
                END""").contains("two INSERTs", "UNION ALL");
    }

    @Test
    void sinkParallelismComesFromTheTableOrAHint() {
        run(
                "CREATE TABLE pai.shop.t (n INT, PRIMARY KEY (n) NOT ENFORCED) WITH ('bucket' = '4', 'sink.parallelism' = '3')");
        String writers = "Writer\",[^}]*\"parallelism\" : ";

        assertThat(plan("INSERT INTO pai.shop.t VALUES (1)")).containsPattern(writers + 3);
        assertThat(plan("INSERT INTO pai.shop.t /*+ OPTIONS('sink.parallelism' = '4') */ VALUES (1)"))
                .containsPattern(writers + 4);
    }

    @Test
    void anAggregatingTableGetsTheOldRowOfAnUpdate() {
        TestTable orders = orders();
        orders.append(List.of(orders.row(1L, "north", 5, null), orders.row(2L, "north", 7, null)));
        streaming();
        run(
                "CREATE TABLE pai.shop.t (region STRING, total INT, PRIMARY KEY (region) NOT ENFORCED) WITH ('merge-engine' = 'aggregation', 'fields.total.aggregate-function' = 'sum')");
        String insert =
                "INSERT INTO pai.shop.t SELECT region, amount FROM ice.shop.orders /*+ OPTIONS('monitor-interval' = '100ms') */";

        JobClient job = start(insert);
        awaitWritten(job, "t", List.of("north, 12"));

        orders.upsert(List.of(orders.row(2L, "north", 1, null)));

        awaitWritten(job, "t", List.of("north, 6"));
    }

    @ParameterizedTest
    @CsvSource({"false, 1, 3", "true, 3, 2"})
    void aSavepointRestoresAtAnotherParallelism(boolean compiled, String before, String after) throws Exception {
        TestTable orders = orders();
        orders.append(List.of(
                orders.row(1L, "north", 5, null), orders.row(2L, "north", 7, null), orders.row(3L, "south", 1, null)));
        streaming("parallelism.default", before);
        run("CREATE TABLE pai.shop.t (region STRING, total BIGINT, PRIMARY KEY (region) NOT ENFORCED)");
        String insert =
                "INSERT INTO pai.shop.t SELECT region, SUM(amount) FROM ice.shop.orders /*+ OPTIONS('monitor-interval' = '100ms') */ WHERE amount > 0 GROUP BY region";
        if (compiled) {
            run("COMPILE PLAN '$/plan.json' FOR " + insert);
            insert = "EXECUTE PLAN '$/plan.json'";
        }
        JobClient first = start(insert);
        awaitWritten(first, "t", List.of("north, 12", "south, 1"));
        String savepoint = first.stopWithSavepoint(false, folder.toUri().toString(), SavepointFormatType.CANONICAL)
                .get();

        // A job that started afresh would leave the south in the table.
        orders.deleteIds(2, 3);
        streaming("parallelism.default", after, "execution.state-recovery.path", savepoint);

        awaitWritten(start(insert), "t", List.of("north, 5"));
    }
}
