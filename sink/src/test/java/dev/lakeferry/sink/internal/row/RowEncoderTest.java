package dev.lakeferry.sink.internal.row;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.sink.engine.BucketWriters;
import dev.lakeferry.sink.engine.RowRouter;
import dev.lakeferry.sink.engine.WriteMode;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;
import org.apache.flink.types.RowKind;
import org.apache.flink.types.variant.Variant;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RowEncoderTest {
    @TempDir
    Path folder;

    /** A Flink type, a value of it, and what Paimon's reader must give back. */
    private record Sample(String type, Object written, Object read) {}

    private static List<Sample> samples() {
        var nanos = LocalDateTime.parse("1969-12-31T23:59:58.123456789");
        var micros = LocalDateTime.parse("2024-11-03T01:30:00.000001");
        var instant = Instant.parse("2024-11-03T04:00:00.999999999Z");
        var wide = new BigDecimal("-1234567890123456789012345678.0123456789");
        var narrow = new BigDecimal("-12.34");
        return List.of(
                new Sample("BOOLEAN", true, true),
                new Sample("TINYINT", (byte) -1, (byte) -1),
                new Sample("SMALLINT", (short) -2, (short) -2),
                new Sample("BIGINT", Long.MIN_VALUE, Long.MIN_VALUE),
                new Sample("FLOAT", Float.NaN, Float.NaN),
                new Sample("DOUBLE", -1.5e300, -1.5e300),
                new Sample("DECIMAL(9, 2)", DecimalData.fromBigDecimal(narrow, 9, 2), narrow),
                new Sample("DECIMAL(38, 10)", DecimalData.fromBigDecimal(wide, 38, 10), wide),
                new Sample("STRING", StringData.fromString("zażółć 🚢 gęślą"), "zażółć 🚢 gęślą"),
                new Sample("CHAR(2)", StringData.fromBytes(new byte[] {'a', 'b', 'c', 'd'}, 1, 2), "bc"),
                new Sample("BYTES", new byte[] {0, -1}, "00ff"),
                new Sample("DATE", -1, LocalDate.parse("1969-12-31")),
                new Sample("TIME(3)", 86_399_999, LocalTime.parse("23:59:59.999")),
                new Sample("TIMESTAMP(6)", TimestampData.fromLocalDateTime(micros), micros),
                new Sample("TIMESTAMP(9)", TimestampData.fromLocalDateTime(nanos), nanos),
                new Sample("TIMESTAMP(9) WITH LOCAL TIME ZONE", TimestampData.fromInstant(instant), instant),
                new Sample("ARRAY<SMALLINT>", array(null, (short) 7), Arrays.asList(null, (short) 7)),
                new Sample(
                        "ARRAY<ROW<a STRING, b ARRAY<INT>>>",
                        array(
                                GenericRowData.of(StringData.fromString("x"), array(1)),
                                GenericRowData.of(null, array())),
                        List.of(List.of("x", List.of(1)), Arrays.asList(null, List.of()))),
                new Sample(
                        "MAP<STRING, TIMESTAMP(9)>",
                        new GenericMapData(Map.of(StringData.fromString("k"), TimestampData.fromLocalDateTime(nanos))),
                        Map.of("k", nanos)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"parquet", "orc"})
    void everyTypeIsReadBackExactly(String format) throws Exception {
        var fields = new StringBuilder("id INT");
        List<Object> written = new ArrayList<>(List.of(1));
        List<Object> read = new ArrayList<>(List.of(1));
        for (Sample sample : samples()) {
            fields.append(", c").append(written.size()).append(' ').append(sample.type());
            written.add(sample.written());
            read.add(sample.read());
        }
        RowType type = type(fields.toString());
        RowData row = GenericRowData.of(written.toArray());
        RowData binary = new RowDataSerializer(type).toBinaryRow(row);

        FileStoreTable table =
                write(type, List.of(), "file.format=" + format, row, binary, new GenericRowData(read.size()));

        assertThat(PaimonTables.rows(table)).containsExactly(read, read, Collections.nCopies(read.size(), null));
    }

    @ParameterizedTest
    @ValueSource(strings = {"parquet", "orc", "orc orc.timestamp-ltz.legacy.type=false"})
    void aTimestampIsExactOrRefused(String format) throws Exception {
        RowType type = type("t TIMESTAMP(6), z TIMESTAMP(9) WITH LOCAL TIME ZONE");
        TableSchema schema = schema("t TIMESTAMP(6), z TIMESTAMP(9) WITH LOCAL TIME ZONE");
        var encoder = new RowEncoder(type, schema.copy(PaimonTables.options("file.format=" + format)));
        List<RowData> accepted = new ArrayList<>();
        List<List<Object>> expected = new ArrayList<>();
        for (String day : List.of("0001-01-01", "1582-10-09", "1850-06-01", "1969-12-31", "2024-03-10", "9999-12-31")) {
            for (int halfHour = 1; halfHour <= 48; halfHour++) {
                var time = LocalDate.parse(day)
                        .atStartOfDay()
                        .plusMinutes(30L * halfHour)
                        .minusNanos(250_001_000);
                var value = TimestampData.fromLocalDateTime(time);
                try {
                    encoder.encode(GenericRowData.of(value, value));
                    accepted.add(GenericRowData.of(value, value));
                    expected.add(List.of(time, value.toInstant()));
                } catch (Refusal e) {
                    assertThat(e).hasMessageContaining("Use file.format=parquet");
                }
            }
        }

        FileStoreTable table = write(type, List.of(), "file.format=" + format, accepted.toArray(RowData[]::new));

        assertThat(PaimonTables.rows(table))
                .hasSizeGreaterThanOrEqualTo(format.equals("parquet") ? 6 * 48 : 3 * 46)
                .containsExactlyElementsOf(expected);
    }

    @Test
    void variantsAndMultisetsAreReadBack() throws Exception {
        var variants = Variant.newBuilder();
        Variant object = variants.object().add("a", variants.of(1)).build();

        FileStoreTable table = write(
                type("v VARIANT, inner_v VARIANT, m MULTISET<INT>"),
                List.of(),
                "",
                GenericRowData.of(object, object.getField("a"), new GenericMapData(Map.of(5, 2))));

        assertThat(PaimonTables.rows(table)).containsExactly(List.of("{\"a\":1}", "1", Map.of(5, 2)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"parquet", "orc", "avro"})
    void aDeleteNeedsOnlyItsKey(String format) throws Exception {
        FileStoreTable table = write(
                type("id INT NOT NULL, v STRING NOT NULL, n BIGINT NOT NULL"),
                List.of("id"),
                "bucket=1 file.format=" + format,
                GenericRowData.of(1, StringData.fromString("a"), 1L),
                GenericRowData.of(2, StringData.fromString("b"), 2L),
                GenericRowData.ofKind(RowKind.DELETE, 1, null, null));

        assertThat(PaimonTables.rows(table)).containsExactly(List.of(2, "b", 2L));
    }

    @Test
    void columnsMatchByNameAndWiden() {
        TableSchema schema = schema("id BIGINT, price DECIMAL(20, 3), ratio DOUBLE");
        var encoder = new RowEncoder(type("Ratio FLOAT, id INT, price DECIMAL(5, 1)"), schema);

        BinaryRow row = encoder.encode(GenericRowData.of(0.5f, -3, DecimalData.fromUnscaledLong(15, 5, 1)));

        assertThat(PaimonTables.values(row, schema.logicalRowType()))
                .containsExactly(-3L, new BigDecimal("1.500"), 0.5);
    }

    @Test
    void unnamedColumnsMatchByPosition() {
        TableSchema schema = schema("b INT, a INT");

        BinaryRow row = new RowEncoder(type("f0 INT, f1 INT"), schema).encode(GenericRowData.of(1, 2));

        assertThat(PaimonTables.values(row, schema.logicalRowType())).containsExactly(1, 2);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            a BIGINT            | a INT            | column 'a': the input's BIGINT does not fit the table's INT
            a INT               | a STRING         | column 'a'
            a TIMESTAMP(9)      | a TIMESTAMP(6)   | column 'a'
            a TIMESTAMP(6)      | a TIMESTAMP_LTZ  | column 'a'
            a DECIMAL(9, 2)     | a DECIMAL(9, 3)  | column 'a'
            a ARRAY<ROW<x DATE>>| a ARRAY<ROW<x INT>> | column 'a.element.x'
            amout INT           | amount INT       | The nearest is 'amount'
            a INT               | a INT, b INT     | column 'b': the input has no such column
            a INT, A INT        | a INT            | both 'a' and 'A'
            a INTERVAL DAY      | a BIGINT         | column 'a': Paimon has no type
            """)
    void anInputThatCouldLoseValuesIsRefused(String input, String table, String message) {
        assertThatThrownBy(() -> new RowEncoder(type(input), schema(table))).hasMessageContaining(message);
    }

    @Test
    void aValueThatWouldBeAlteredNamesItsColumn() {
        var encoder = new RowEncoder(
                type("a INT, b ARRAY<INT>, c TIMESTAMP(3), d DECIMAL(5, 1)"),
                schema("a INT NOT NULL, b ARRAY<INT NOT NULL>, c TIMESTAMP(3), d DECIMAL(5, 1)"));

        assertThatThrownBy(() -> encoder.encode(GenericRowData.of(null, null, null, null)))
                .hasMessageContaining("NOT NULL column 'a'");
        assertThatThrownBy(() -> encoder.encode(GenericRowData.of(1, array(1, null), null, null)))
                .hasMessageContaining("NOT NULL column 'b.element'");
        assertThatThrownBy(() -> encoder.encode(GenericRowData.of(1, null, TimestampData.fromEpochMillis(0, 1), null)))
                .hasMessageContaining("column 'c'");
        assertThatThrownBy(
                        () -> encoder.encode(GenericRowData.of(1, null, null, DecimalData.fromUnscaledLong(1, 5, 2))))
                .hasMessageContaining("0.01 to column 'd'");
    }

    private FileStoreTable write(RowType type, List<String> key, String options, RowData... rows) throws Exception {
        var schema =
                new Schema(PaimonTypes.rowType(type).getFields(), List.of(), key, PaimonTables.options(options), "");
        FileStoreTable table = PaimonTables.load(PaimonTables.create(folder.resolve("t"), schema));
        var encoder = new RowEncoder(type, table.schema());
        var router = new RowRouter(type, table.schema());
        try (var writers = new BucketWriters(table, "test", WriteMode.MERGE, new String[] {folder.toString()});
                var commit = table.newCommit("test")) {
            for (RowData row : rows) {
                BinaryRow shuffled = RowEncoder.decode(encoder.encode(row).toBytes(), new BinaryRow(row.getArity()));
                writers.write(
                        shuffled,
                        RowRouter.mode(table.schema()) == BucketMode.HASH_FIXED ? router.route(row).bucket : 0);
            }
            commit.commit(1, writers.prepareLastCommit(1));
        }
        return table;
    }

    private static GenericArrayData array(Object... elements) {
        return new GenericArrayData(elements);
    }

    private static RowType type(String fields) {
        return (RowType) LogicalTypeParser.parse("ROW<" + fields + ">", RowEncoderTest.class.getClassLoader());
    }

    private static TableSchema schema(String fields) {
        return TableSchema.create(
                0, new Schema(PaimonTypes.rowType(type(fields)).getFields(), List.of(), List.of(), Map.of(), ""));
    }
}
