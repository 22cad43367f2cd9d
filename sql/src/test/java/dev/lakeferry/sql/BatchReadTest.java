package dev.lakeferry.sql;

import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.source.testing.Job;
import dev.lakeferry.source.testing.TestTable;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class BatchReadTest extends SqlTestBase {
    @Test
    void travelsByTimeTagBranchAndId() {
        TestTable orders = orders();
        long first = orders.append(0, 2);
        long time = orders.table().currentSnapshot().timestampMillis();
        orders.table()
                .manageSnapshots()
                .createTag("v1", first)
                .createBranch("audit", first)
                .commit();
        // Flink's clause has whole seconds.
        long second = time / 1000 + 1;
        Job.waitUntil(() -> System.currentTimeMillis() > second * 1000, () -> "the next second");
        orders.deleteIds(0);
        orders.append(5, 6);
        String then = LocalDateTime.ofEpochSecond(second, 0, ZoneOffset.UTC)
                .format(DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss"));

        run("USE pai.shop");
        assertThat(query("SELECT id FROM ice.shop.orders")).containsExactlyInAnyOrder("1", "5");
        for (String clause : List.of(
                "FOR SYSTEM_TIME AS OF TIMESTAMP '%s'".formatted(then),
                "/*+ OPTIONS('tag' = 'v1') */",
                "/*+ OPTIONS('branch' = 'audit') */",
                "/*+ OPTIONS('Snapshot-Id' = ' %s') */".formatted(first))) {
            assertThat(query("SELECT id FROM ice.shop.orders " + clause))
                    .as(clause)
                    .containsExactlyInAnyOrder("0", "1");
        }
        assertRefused(
                        "SELECT id FROM ice.shop.orders FOR SYSTEM_TIME AS OF TIMESTAMP '%s' EXCEPT SELECT id FROM ice.shop.orders"
                                .formatted(then))
                .contains("at two times", "'as-of-timestamp'");
        assertThat(
                        query(
                                "SELECT id FROM ice.shop.orders /*+ OPTIONS('tag' = 'v1') */ EXCEPT SELECT id FROM ice.shop.orders"))
                .containsExactly("0");
        assertRefused("SELECT id FROM ice.shop.orders /*+ OPTIONS('tag' = 'v2') */")
                .contains("v2");
        String longAgo = "SELECT id FROM ice.shop.orders FOR SYSTEM_TIME AS OF TIMESTAMP '2001-01-01 00:00:00'";
        assertThat(query(longAgo)).isEmpty();
        orders.table().manageSnapshots().removeTag("v1").removeBranch("audit").commit();
        orders.expireAllButHead();
        assertRefused(longAgo).contains("2001-01-01");
    }

    @Test
    void pushesDownNestedColumns() {
        var geo = Types.StructType.of(
                required(6, "lat", Types.IntegerType.get()), optional(7, "lon", Types.IntegerType.get()));
        var address = Types.StructType.of(
                optional(3, "street", Types.StringType.get()),
                optional(4, "city", Types.StringType.get()),
                optional(5, "geo", geo));
        TestTable people = iceberg(
                "people",
                new Schema(
                        required(1, "id", Types.LongType.get()),
                        optional(2, "address", address),
                        optional(8, "a.b", Types.IntegerType.get())));
        Record place = GenericRecord.create(geo).copy("lat", 59, "lon", 10);
        people.append(List.of(
                people.row(
                        1L, GenericRecord.create(address).copy("street", "Storgata", "city", "Oslo", "geo", place), 7),
                people.row(2L, null, 8)));
        String narrow = "SELECT address.geo.lat, id, address.city, `a.b` FROM ice.shop.people";

        assertThat(plan(narrow)).contains("project=[address_geo_lat, address_city, id, a.b]");
        assertThat(query(narrow)).containsExactlyInAnyOrder("59, 1, Oslo, 7", "null, 2, null, 8");
        assertThat(query("SELECT address.geo, address.geo.lon FROM ice.shop.people WHERE address.city = 'Oslo'"))
                .containsExactly("+I[59, 10], 10");
        assertThat(query("SELECT id FROM ice.shop.people WHERE address.geo.lat IS NULL AND `a.b` > 1"))
                .containsExactly("2");
        assertThat(
                        query(
                                "SELECT address.city FROM ice.shop.people UNION ALL SELECT address.street FROM ice.shop.people"))
                .containsExactlyInAnyOrder("Oslo", "Storgata", "null", "null");
        assertThat(query("SELECT COUNT(*) FROM ice.shop.people")).containsExactly("2");
    }

    @Test
    void aFilterAndALimitSpareFiles() throws Exception {
        TestTable orders = orders();
        orders.append(100, 110);
        Path spared = Path.of(orders.tasks().get(0).file().location());
        orders.append(0, 10);
        Files.delete(spared);

        assertThat(query("SELECT id FROM ice.shop.orders WHERE id IN (3, 4, 77) OR id BETWEEN 8 AND 50"))
                .containsExactlyInAnyOrder("3", "4", "8", "9");
        assertThat(plan("SELECT id FROM ice.shop.orders LIMIT 3")).contains("limit=[3]");
        assertThat(query("SELECT id FROM ice.shop.orders LIMIT 3")).hasSize(3);
        assertThat(query("SELECT id FROM ice.shop.orders WHERE id < 10 AND MOD(id, 4) = 3 LIMIT 2"))
                .containsExactlyInAnyOrder("3", "7");
        assertRefused("SELECT id FROM ice.shop.orders")
                .contains(spared.getFileName().toString());
    }

    /** The option {@code limit} turns the push-down of filters off, which makes Flink the judge. */
    @Test
    void pushedFiltersKeepTheRowsThatFlinkKeeps() {
        TestTable table = iceberg(
                "t",
                new Schema(
                        required(1, "id", Types.LongType.get()),
                        optional(2, "i", Types.IntegerType.get()),
                        optional(3, "d", Types.DoubleType.get()),
                        optional(4, "f", Types.FloatType.get()),
                        optional(5, "m", Types.DecimalType.of(5, 2)),
                        optional(6, "s", Types.StringType.get()),
                        optional(7, "dt", Types.DateType.get()),
                        optional(8, "ts", Types.TimestampType.withoutZone()),
                        optional(9, "tz", Types.TimestampType.withZone()),
                        optional(10, "b", Types.BooleanType.get())));
        double[] doubles = {Double.NaN, -0.0, 0.0, 0.1, -1, Double.POSITIVE_INFINITY};
        String[] texts = {"", "a", "a ", "a_b", "\uFFFD", "\uD83D\uDE00"};
        for (int i = 0; i < doubles.length; i++) {
            LocalDateTime time =
                    LocalDateTime.of(2024, 1, 1, 0, 0).plusHours(3L * i).plusNanos(1_000L * i);
            table.append(List.of(table.row(
                    (long) i,
                    i - 2,
                    doubles[i],
                    (float) doubles[i],
                    BigDecimal.valueOf(i * 50L, 2),
                    texts[i],
                    LocalDate.of(2024, 1, 1 + i),
                    time,
                    time.atOffset(ZoneOffset.UTC),
                    i % 2 == 0)));
        }
        table.append(List.of(table.row(9L, null, null, null, null, null, null, null, null, null)));
        open(
                "execution.runtime-mode",
                "batch",
                "table.local-time-zone",
                "Asia/Kolkata",
                "parallelism.default",
                "1",
                "table.optimizer.reuse-source-enabled",
                "false");
        List<String> conditions = List.of(
                "i <> 1",
                "NOT (i < 1)",
                "i NOT IN (0, 1)",
                "i IN (0, 1, NULL)",
                "i > 0.5",
                "i < 3000000000",
                "1 >= i",
                "i IS NULL OR b",
                "NOT b",
                "b IS NOT TRUE",
                "d = 0",
                "d >= 0",
                "NOT (d > 0)",
                "d <> 0.1",
                "d < 1e-1",
                "f = 0.1",
                "f <= 0.1",
                "m = 0.5",
                "m > 0.505",
                "m < 100000",
                "s = 'a'",
                "s IN ('a', 'a_b')",
                "s > 'a'",
                "s < '\uFFFD'",
                "s LIKE 'a_%'",
                "s NOT LIKE 'a%'",
                "dt > DATE '2024-01-03'",
                "dt = '2024-01-02'",
                "ts > TIMESTAMP '2024-01-01 03:00:00'",
                "ts <= TIMESTAMP '2024-01-01 03:00:00.0000011'",
                "tz < TIMESTAMP '2024-01-01 09:00:00'",
                "tz >= TO_TIMESTAMP_LTZ(1704078000000, 3)",
                "NOT (i > 0 AND CHAR_LENGTH(s) > 1)");

        assertThat(matches(conditions, ""))
                .hasSizeGreaterThan(conditions.size())
                .containsExactlyInAnyOrderElementsOf(matches(conditions, "/*+ OPTIONS('limit' = '100') */"));
    }

    private List<String> matches(List<String> conditions, String hint) {
        return query(IntStream.range(0, conditions.size())
                .mapToObj(n -> "SELECT %s, id FROM ice.shop.t %s WHERE %s".formatted(n, hint, conditions.get(n)))
                .collect(Collectors.joining(" UNION ALL ")));
    }

    @Test
    void reportsRowsAndInfersParallelism() {
        TestTable orders = orders();
        for (int i = 0; i < 3; i++) {
            orders.append(i * 14L, i * 14L + 14);
        }
        open("execution.runtime-mode", "batch", "parallelism.default", "6");

        assertThat(plan("SELECT * FROM ice.shop.orders"))
                .contains("rowcount = 42.0")
                .containsPattern(readers(1));
        assertThat(plan("SELECT * FROM ice.shop.orders /*+ OPTIONS('split-size' = '4mb') */"))
                .containsPattern(readers(3));
        assertThat(
                        plan(
                                "SELECT * FROM ice.shop.orders /*+ OPTIONS('split-size' = '4mb', 'scan.infer-parallelism.max' = '2') */"))
                .containsPattern(readers(2));
        assertThat(plan("SELECT * FROM ice.shop.orders /*+ OPTIONS('scan.parallelism' = '5') */"))
                .containsPattern(readers(5));
    }

    private static String readers(int count) {
        return "\"Data Source\",\\s.*\\s+\"parallelism\" : " + count + "\\b";
    }

    @Test
    void copiesEveryTypeUnchanged() {
        TestTable table = iceberg(
                "t",
                new Schema(
                        optional(1, "m", Types.DecimalType.of(30, 4)),
                        optional(2, "t", Types.TimeType.get()),
                        optional(3, "ts", Types.TimestampType.withoutZone()),
                        optional(4, "u", Types.UUIDType.get()),
                        optional(5, "l", Types.ListType.ofRequired(7, Types.IntegerType.get())),
                        optional(6, "kv", Types.MapType.ofOptional(8, 9, Types.StringType.get(), Types.LongType.get())),
                        optional(10, "bin", Types.BinaryType.get()),
                        optional(11, "tz", Types.TimestampType.withZone())));
        LocalDateTime time = LocalDateTime.parse("1969-12-31T23:59:59.999999");
        table.append(List.of(
                table.row(
                        new BigDecimal("12345678901234567890.1234"),
                        LocalTime.parse("01:02:03.456"),
                        time,
                        new UUID(1, 2),
                        List.of(1, 2),
                        Map.of("k", 3L),
                        ByteBuffer.wrap(new byte[] {7}),
                        time.atOffset(ZoneOffset.UTC)),
                table.row(null, null, null, null, null, null, null, null)));

        run(
                "CREATE TABLE pai.shop.a AS SELECT * FROM ice.shop.t",
                "CREATE TABLE pai.shop.b LIKE ice.shop.t",
                "INSERT INTO pai.shop.b SELECT * FROM ice.shop.t");

        assertThat(written("a")).isEqualTo(written("b")).hasSize(2);
        assertThat(written("a").get(0))
                .contains("12345678901234567890.1234", "01:02:03.456", "23:59:59.999999", "[1, 2]", "k=3");
    }
}
