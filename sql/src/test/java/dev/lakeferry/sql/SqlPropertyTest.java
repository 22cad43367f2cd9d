package dev.lakeferry.sql;

import dev.lakeferry.source.testing.Job;
import dev.lakeferry.source.testing.RandomHistory;
import dev.lakeferry.source.testing.TestTable;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.table.functions.ScalarFunction;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs queries over two random Iceberg histories, with failovers, against the same queries on Iceberg's own reading. */
@Tag("slow")
class SqlPropertyTest extends SqlTestBase {
    private static final AtomicBoolean FAIL = new AtomicBoolean();

    /** Fails the job once each time that it is told to. */
    public static final class Trip extends ScalarFunction {
        public Integer eval(Integer value) {
            if (FAIL.getAndSet(false)) {
                throw new IllegalStateException("a planned failure");
            }
            return value;
        }
    }

    private record Order(Long id, String region, Integer amount, String note) {}

    static LongStream seeds() {
        long first = Long.getLong("sql.seed", 0);
        return LongStream.range(first, first + Long.getLong("sql.seeds", 2));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void queriesFollowRandomHistories(long seed) {
        var random = new Random(seed * 31 + 17);
        var keyed = new RandomHistory(folder.resolve("lake/shop/keyed"), seed, 2 + (int) (seed % 2), true).steps(3);
        var keyless = new RandomHistory(folder.resolve("lake/shop/keyless"), seed + 1_000, 2, false).steps(3);
        streaming(
                "parallelism.default", "" + (2 + random.nextInt(2)),
                "restart-strategy.type", "fixed-delay",
                "restart-strategy.fixed-delay.attempts", "10",
                "restart-strategy.fixed-delay.delay", "1ms",
                "jobmanager.execution.failover-strategy", "full");
        session.createTemporaryFunction("trip", Trip.class);
        String buckets =
                " WITH ('write-buffer-size' = '8mb', 'bucket' = '%s')".formatted(random.nextBoolean() ? 2 : -1);
        run(
                "CREATE TEMPORARY TABLE k WITH ('monitor-interval' = '100ms', 'changelog-mode' = '%s') LIKE ice.shop.keyed"
                        .formatted(seed % 4 == 1 ? "retract" : "upsert"),
                "CREATE TEMPORARY TABLE r WITH ('monitor-interval' = '100ms') LIKE ice.shop.keyless",
                "CREATE TEMPORARY TABLE ticks (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '20', 'scan.parallelism' = '1')",
                "CREATE TEMPORARY TABLE nowhere (n INT) WITH ('connector' = 'blackhole')",
                "CREATE TABLE pai.shop.copied" + buckets + " LIKE ice.shop.keyed",
                "CREATE TABLE pai.shop.filtered (id BIGINT, note STRING, PRIMARY KEY (id) NOT ENFORCED)" + buckets,
                "CREATE TABLE pai.shop.sums (region STRING, n BIGINT, total INT, most INT, PRIMARY KEY (region) NOT ENFORCED)"
                        + buckets,
                "CREATE TABLE pai.shop.joined (id BIGINT, region STRING, n BIGINT, PRIMARY KEY (id) NOT ENFORCED)"
                        + buckets);
        // With one scan for all queries, the filter would not reach the source.
        session.getConfig().set("table.optimizer.reuse-source-enabled", "" + (seed % 2 == 1));
        JobClient job = start("""
                EXECUTE STATEMENT SET BEGIN
                INSERT INTO pai.shop.copied SELECT * FROM k;
                INSERT INTO pai.shop.filtered SELECT id, note FROM k WHERE amount >= 2 AND region <> 's1';
                INSERT INTO pai.shop.sums SELECT COALESCE(region, '-'), COUNT(*), SUM(COALESCE(amount, 0)), MAX(COALESCE(amount, 0)) FROM k GROUP BY COALESCE(region, '-');
                INSERT INTO pai.shop.joined SELECT k.id, k.region, c.n FROM k LEFT JOIN (SELECT amount, COUNT(*) AS n FROM r GROUP BY amount) AS c ON k.amount = c.amount;
                INSERT INTO nowhere SELECT trip(n) FROM ticks;
                END""");

        for (int round = 0; round < 4; round++) {
            keyed.steps(1 + random.nextInt(3));
            keyless.steps(random.nextInt(3));
            FAIL.set(round % 2 == 1);
            keyed.steps(random.nextInt(2));
            Job.waitUntil(() -> !FAIL.get(), () -> "the planned failure");
            model(orders(keyed), orders(keyless)).forEach((table, rows) -> awaitWritten(job, table, rows));
        }
    }

    private static Map<String, List<String>> model(List<Order> keyed, List<Order> keyless) {
        Map<Integer, Long> counts = keyless.stream()
                .filter(order -> order.amount() != null)
                .collect(Collectors.groupingBy(Order::amount, Collectors.counting()));
        return Map.of(
                "copied",
                        keyed.stream()
                                .map(order -> row(order.id(), order.region(), order.amount(), order.note()))
                                .toList(),
                "filtered",
                        keyed.stream()
                                .filter(order -> order.amount() != null
                                        && order.amount() >= 2
                                        && order.region() != null
                                        && !order.region().equals("s1"))
                                .map(order -> row(order.id(), order.note()))
                                .toList(),
                "sums",
                        keyed.stream()
                                .collect(Collectors.groupingBy(
                                        order -> Objects.requireNonNullElse(order.region(), "-"),
                                        Collectors.summarizingInt(
                                                order -> Objects.requireNonNullElse(order.amount(), 0))))
                                .entrySet()
                                .stream()
                                .map(group -> row(
                                        group.getKey(),
                                        group.getValue().getCount(),
                                        group.getValue().getSum(),
                                        group.getValue().getMax()))
                                .toList(),
                "joined",
                        keyed.stream()
                                .map(order -> row(order.id(), order.region(), counts.get(order.amount())))
                                .toList());
    }

    private static List<Order> orders(RandomHistory history) {
        return history.source().live().stream()
                .map(TestTable.Located::row)
                .map(row -> new Order(
                        (Long) row.getField("id"),
                        (String) row.getField("region"),
                        (Integer) row.getField("amount"),
                        (String) row.getField("note")))
                .toList();
    }

    private static String row(Object... fields) {
        return text(Arrays.asList(fields));
    }
}
