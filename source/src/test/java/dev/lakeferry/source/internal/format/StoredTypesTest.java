package dev.lakeferry.source.internal.format;

import static dev.lakeferry.source.internal.format.ImportedFiles.values;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.source.internal.type.ColumnException;
import dev.lakeferry.source.model.TimeMapping;
import dev.lakeferry.source.testing.RandomRecords;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.flink.table.data.RowData;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.StructType;
import org.apache.orc.storage.ql.exec.vector.BytesColumnVector;
import org.apache.orc.storage.ql.exec.vector.LongColumnVector;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.NanoTime;
import org.apache.parquet.io.api.Binary;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** A value that a file stores in another type than the table's arrives exact, or its column is refused by name. */
class StoredTypesTest {
    private static final List<String> COLUMNS = List.of("flat", "struct", "list", "map");
    private static final LocalDate DAY = LocalDate.parse("1969-07-20");

    @TempDir
    Path folder;

    /** @param expected the value as it arrives, or a {@link Refused} */
    record Case(String stored, Object written, String type, Object expected) {}

    record Refused(String words) {}

    /** The type in each of the places where a value can be. */
    private static Schema everywhere(String name) {
        Type type = Types.fromPrimitiveString(name);
        return new Schema(
                optional(1, "flat", type),
                optional(2, "struct", StructType.of(optional(5, "v", type))),
                optional(3, "list", Types.ListType.ofOptional(6, type)),
                optional(4, "map", Types.MapType.ofOptional(7, 8, type, type)));
    }

    private static Record row(Schema schema, Object value) {
        Record row = GenericRecord.create(schema);
        row.set(0, value);
        row.set(1, GenericRecord.create(schema.findType(2).asStructType()).copy("v", value));
        row.set(2, List.of(value));
        row.set(3, Map.of(value, value));
        return row;
    }

    private static ByteBuffer bytes(String text) {
        return ByteBuffer.wrap(text.getBytes(UTF_8));
    }

    private static void assertRefused(TestFile file, Schema column, String words) {
        assertThatThrownBy(() -> file.read(column))
                .isInstanceOf(ColumnException.class)
                .hasMessageStartingWith(
                        "Cannot read column '" + column.columns().get(0).name())
                .hasMessageContainingAll("of orders", file.file().location(), words);
    }

    private static void assertOutcome(TestFile file, Case test) throws IOException {
        Schema schema = everywhere(test.type());
        if (test.expected() instanceof Refused refused) {
            COLUMNS.forEach(column -> assertRefused(file, schema.select(column), refused.words()));
        } else {
            assertThat(values(file.read(schema)))
                    .as("%s", test)
                    .isEqualTo(values(List.of(row(schema, test.expected()))));
        }
    }

    static Stream<Case> parquet() {
        return Stream.of(
                new Case("int32 %s (INTEGER(32,false))", (int) 4_000_000_000L, "long", 4_000_000_000L),
                new Case("int32 %s (UINT_32)", 7, "int", 7),
                new Case("int32 %s (UINT_32)", -1, "int", new Refused("4294967295")),
                new Case("int32 %s (UINT_8)", 255, "long", 255L),
                new Case("int32 %s (UINT_16)", 65_535, "int", 65_535),
                new Case("int64 %s (UINT_64)", Long.MAX_VALUE, "long", Long.MAX_VALUE),
                new Case("int64 %s (UINT_64)", -1L, "long", new Refused("18446744073709551615")),
                new Case("int64 %s (UINT_64)", -1L, "decimal(20, 0)", new BigDecimal("18446744073709551615")),
                new Case("int64 %s", 1L << 40, "int", new Refused("1099511627776")),
                new Case("int96 %s", new NanoTime(Integer.MAX_VALUE, 0), "timestamptz", new Refused("range")),
                new Case("int96 %s", new NanoTime(5_373_484, 0), "timestamp", LocalDateTime.parse("9999-12-31T00:00")),
                new Case("int96 %s", new NanoTime(5_373_484, 0), "timestamp_ns", new Refused("9999-12-31")),
                new Case("int64 %s (TIMESTAMP(MILLIS,false))", Long.MAX_VALUE / 999, "timestamp", new Refused("range")),
                new Case(
                        "int64 %s (TIMESTAMP(MILLIS,false))",
                        -1L, "timestamp_ns", LocalDateTime.parse("1969-12-31T23:59:59.999")),
                new Case(
                        "int64 %s (TIMESTAMP(NANOS,false))",
                        -1000L, "timestamp", LocalDateTime.parse("1969-12-31T23:59:59.999999")),
                new Case("int64 %s (TIMESTAMP(NANOS,false))", 1L, "timestamp", new Refused("finer")),
                new Case("int64 %s (TIMESTAMP(MICROS,false))", 1L, "long", new Refused("its type is long")),
                new Case("int64 %s (TIME(NANOS,true))", 2_000_000_000L, "time", LocalTime.ofSecondOfDay(2)),
                new Case("int64 %s (TIME(NANOS,true))", 1L, "time", new Refused("finer")),
                new Case("int64 %s (TIME(MICROS,true))", -1000L, "time", new Refused("outside the day")),
                new Case("int32 %s (DECIMAL(5,1))", 15, "decimal(9, 2)", new BigDecimal("1.50")),
                new Case("int64 %s (DECIMAL(15,3))", 1501L, "decimal(9, 2)", new Refused("1.501")),
                new Case("binary %s (STRING)", "é", "binary", bytes("é")),
                new Case("binary %s (JSON)", "{}", "binary", bytes("{}")),
                new Case("fixed_len_byte_array(2) %s", "é", "string", "é"),
                new Case("fixed_len_byte_array(2) %s", "ab", "fixed[3]", new Refused("2 bytes")),
                new Case("binary %s", "short", "uuid", new Refused("5 bytes")),
                new Case("fixed_len_byte_array(2) %s (FLOAT16)", "ab", "float", new Refused("FLOAT16")));
    }

    private TestFile parquetOf(String stored, Object value) throws IOException {
        Consumer<Group> add = group -> {
            for (int i = 0; i < (group.getType().getName().equals("key_value") ? 2 : 1); i++) {
                if (value instanceof Integer number) {
                    group.add(i, number);
                } else if (value instanceof Long number) {
                    group.add(i, number);
                } else if (value instanceof NanoTime time) {
                    group.add(i, time);
                } else {
                    group.add(i, Binary.fromString((String) value));
                }
            }
        };
        String fields = """
                optional %s; optional group struct { optional %s; }
                optional group list (LIST) { repeated group list { optional %s; } }
                optional group map (MAP) { repeated group key_value { required %s; optional %s; } }""".formatted(Stream.of("flat", "v", "element", "key", "value")
                .map(stored::formatted)
                .toArray());
        return ImportedFiles.parquet(
                folder,
                fields,
                List.of(row -> Stream.of(
                                row,
                                row.addGroup(1),
                                row.addGroup(2).addGroup(0),
                                row.addGroup(3).addGroup(0))
                        .forEach(add)));
    }

    @ParameterizedTest
    @MethodSource("parquet")
    void inParquetAtAnyDepth(Case test) throws IOException {
        assertOutcome(parquetOf(test.stored(), test.written()), test);
    }

    @Test
    void anUnsignedNumberIsNotPrunedByItsSignedBounds() throws IOException {
        TestFile file = parquetOf("int32 %s (UINT_32)", (int) 4_000_000_000L);
        for (String column : List.of("flat", "struct.v")) {
            Expression filter = Expressions.greaterThan(column, 3_000_000_000L);
            assertThat(file.read(new Projection(everywhere("long"), null, TimeMapping.MILLIS, filter)))
                    .hasSize(1);
        }
    }

    @Test
    void aValueThatDoesNotFitIsHarmlessInADeletedRow() throws IOException {
        TestFile file = ImportedFiles.parquet(
                folder,
                "optional int64 n (UINT_64);",
                List.of(row -> row.append("n", -1L), row -> row.append("n", 5L)));
        var projection = TestFile.projection(new Schema(optional(1, "n", Types.LongType.get())));
        assertThat(values(TestFile.records(
                        TestFile.rows(file.whole(), projection, TestFile.only(new TreeSet<>(List.of(1L)))))))
                .isEqualTo(List.of(List.of(5L)));
    }

    /** Iceberg's promotions, and text for bytes and the reverse. */
    @ParameterizedTest
    @EnumSource(names = {"PARQUET", "ORC", "AVRO"})
    void inEachFormatAfterTheTypeHasChanged(FileFormat format) throws IOException {
        for (Case test : List.of(
                new Case("int", -7, "long", -7L),
                new Case("float", 0.1f, "double", (double) 0.1f),
                new Case("decimal(9, 2)", new BigDecimal("-1.50"), "decimal(38, 2)", new BigDecimal("-1.50")),
                new Case("date", DAY, "timestamp", DAY.atStartOfDay()),
                new Case("date", DAY, "timestamp_ns", DAY.atStartOfDay()),
                new Case("date", LocalDate.parse("2300-01-01"), "timestamp_ns", new Refused("2300-01-01")),
                new Case("date", LocalDate.of(300_000, 1, 1), "timestamp", new Refused("range")),
                new Case("string", "é", "binary", bytes("é")),
                new Case("binary", bytes("é"), "string", "é"),
                new Case("string", "7", "int", new Refused("its type is int")))) {
            Schema before = everywhere(test.stored());
            TestFile file = TestFile.write(format, before, List.of(row(before, test.written())));
            assertOutcome(file, test);
            if (!(test.expected() instanceof Refused)) {
                Object literal = test.expected() instanceof LocalDateTime time ? time.toString() : test.expected();
                Expression filter = Expressions.equal("flat", literal);
                assertThat(file.read(new Projection(everywhere(test.type()), null, TimeMapping.MILLIS, filter)))
                        .as("%s", filter)
                        .hasSize(1);
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"PARQUET", "ORC", "AVRO"})
    void bytesThatAreNotTextArriveUnalteredInAStringColumn(FileFormat format) throws IOException {
        byte[] latin1 = {'h', (byte) 0xE9};
        Schema before = everywhere("binary");
        TestFile file = TestFile.write(format, before, List.of(row(before, ByteBuffer.wrap(latin1))));
        RowData row = TestFile.batches(file.whole(), TestFile.projection(everywhere("string")), RowPositions.ALL)
                .get(0)
                .row(0);
        assertThat(row.getString(0).toBytes()).isEqualTo(latin1);
        assertThat(row.getRow(1, 1).getString(0).toBytes()).isEqualTo(latin1);
    }

    @Test
    void inOrcFromHive() throws IOException {
        TestFile file = ImportedFiles.orc(folder, "struct<a:tinyint,A:smallint,b:varchar(9),t:timestamp>", columns -> {
            ((LongColumnVector) columns[0]).vector[0] = -8;
            ((LongColumnVector) columns[1]).vector[0] = 300;
            ((BytesColumnVector) columns[2]).setVal(0, "text".getBytes(UTF_8));
        });
        Schema schema = new Schema(
                optional(1, "A", Types.LongType.get()),
                optional(2, "a", Types.LongType.get()),
                optional(3, "b", Types.BinaryType.get()));
        assertThat(values(file.read(schema)))
                .isEqualTo(List.of(List.of(300L, -8L, RandomRecords.comparable(bytes("text")))));
        assertRefused(file, new Schema(optional(4, "t", Types.TimestampType.withZone())), "ORC's timestamp");
    }

    @Test
    void inAvroFromOtherWriters() throws IOException {
        UUID uuid = UUID.fromString("b0000000-0000-4000-8000-000000000001");
        TestFile file = ImportedFiles.avro("""
                {"name": "unread", "type": ["int", "string"]},
                {"name": "a", "type": {"type": "string", "logicalType": "uuid"}},
                {"name": "b", "type": {"type": "int", "logicalType": "time-millis"}},
                {"name": "c", "type": {"type": "long", "logicalType": "local-timestamp-millis"}},
                {"name": "d", "type": {"type": "enum", "name": "colour", "symbols": ["RED", "BLUE"]}},
                {"name": "e", "type": {"type": "long", "logicalType": "timestamp-millis"}}""", """
                {"unread": {"string": "x"}, "a": "%s", "b": 1000, "c": -1, "d": "BLUE", "e": %s}""".formatted(uuid, Long.MAX_VALUE));
        Schema schema = new Schema(
                optional(1, "a", Types.UUIDType.get()),
                optional(2, "b", Types.TimeType.get()),
                optional(3, "c", Types.TimestampType.withoutZone()),
                optional(4, "d", Types.StringType.get()));
        assertThat(values(file.read(schema)))
                .isEqualTo(List.of(List.of(
                        uuid, LocalTime.ofSecondOfDay(1), LocalDateTime.parse("1969-12-31T23:59:59.999"), "BLUE")));
        assertRefused(file, new Schema(optional(5, "e", Types.TimestampType.withZone())), "range");
    }
}
