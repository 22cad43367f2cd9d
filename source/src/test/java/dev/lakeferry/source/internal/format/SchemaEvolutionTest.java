package dev.lakeferry.source.internal.format;

import static dev.lakeferry.source.internal.format.TestFile.assertSame;
import static dev.lakeferry.source.internal.format.TestFile.projection;
import static dev.lakeferry.source.testing.RandomRecords.ALL_TYPES;
import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.source.internal.type.ColumnException;
import dev.lakeferry.source.testing.RandomRecords;
import java.io.IOException;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.types.Types.StructType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

@ParameterizedClass
@EnumSource(names = {"PARQUET", "ORC", "AVRO"})
class SchemaEvolutionTest {
    private static final Type INT = Types.IntegerType.get();
    private static final Type TEXT = Types.StringType.get();

    @Parameter
    FileFormat format;

    private static Record record(StructType struct, Object... values) {
        Record record = GenericRecord.create(struct);
        for (int i = 0; i < values.length; i++) {
            record.set(i, values[i]);
        }
        return record;
    }

    private static NestedField withDefault(int id, String name, Type type, Literal<?> value) {
        return NestedField.required(name)
                .withId(id)
                .ofType(type)
                .withInitialDefault(value)
                .build();
    }

    private TestFile write(Schema schema, Object... values) throws IOException {
        return TestFile.write(format, schema, List.of(record(schema.asStruct(), values)));
    }

    private static List<?> values(List<Record> records) {
        return (List<?>) RandomRecords.comparable(records);
    }

    @Test
    void columnsMatchByIdThroughSwapsDropsAndReuseOfAName() throws IOException {
        TestFile file = write(
                new Schema(optional(1, "a", TEXT), optional(2, "b", TEXT), optional(3, "c", TEXT)), "A", "B", "C");
        Schema now = new Schema(optional(4, "c", TEXT), optional(2, "a", TEXT), optional(1, "b", TEXT));
        assertThat(values(file.read(now))).isEqualTo(List.of(Arrays.asList(null, "B", "A")));
    }

    @Test
    void promotedTypesKeepTheirValues() throws IOException {
        BiFunction<List<Type>, Integer, List<NestedField>> fields = (types, firstId) -> IntStream.range(0, types.size())
                .mapToObj(i -> optional(firstId + i, "c" + i, types.get(i)))
                .toList();
        Function<List<Type>, Schema> flatAndNested = types -> TypeUtil.join(
                new Schema(fields.apply(types, 1)),
                new Schema(optional(10, "s", StructType.of(fields.apply(types, 11)))));
        Schema before = flatAndNested.apply(List.of(
                INT,
                Types.FloatType.get(),
                Types.DecimalType.of(5, 2),
                Types.DecimalType.of(18, 2),
                Types.DecimalType.of(20, 2)));
        Schema now = flatAndNested.apply(List.of(
                Types.LongType.get(),
                Types.DoubleType.get(),
                Types.DecimalType.of(12, 2),
                Types.DecimalType.of(19, 2),
                Types.DecimalType.of(38, 2)));
        List<Record> written = RandomRecords.of(before, 300, 4);
        TestFile file = TestFile.write(format, before, written);
        List<Record> read = file.read(now);
        assertSame(read.stream().map(SchemaEvolutionTest::narrowed).toList(), written);
        assertThat(read).allMatch(record -> record.get(1) == null || record.get(1) instanceof Double);
    }

    /** Exact only if each double is the very float that was written, and not one that prints the same. */
    private static Record narrowed(Record record) {
        Record narrow = record.copy();
        for (int i = 0; i < record.size(); i++) {
            if (record.get(i) instanceof Long number) {
                narrow.set(i, Math.toIntExact(number));
            } else if (record.get(i) instanceof Double number) {
                assertThat(Double.compare(number.floatValue(), number)).isZero();
                narrow.set(i, number.floatValue());
            } else if (record.get(i) instanceof Record inner) {
                narrow.set(i, narrowed(inner));
            }
        }
        return narrow;
    }

    @Test
    void defaultsFillAddedFieldsAtAnyDepthAndNullStructsStayNull() throws IOException {
        StructType inner = StructType.of(optional(3, "old", INT));
        StructType element = StructType.of(optional(6, "old", INT));
        Schema before = new Schema(
                optional(1, "kept", INT),
                optional(2, "s", inner),
                optional(4, "l", Types.ListType.ofOptional(5, element)));
        TestFile file = TestFile.write(
                format,
                before,
                List.of(
                        record(
                                before.asStruct(),
                                null,
                                record(inner, 1),
                                Arrays.asList(record(element, 2), null, record(element))),
                        record(before.asStruct(), 7, null, List.of()),
                        record(before.asStruct(), 8, record(inner), null)));
        Schema now = new Schema(
                NestedField.optional("kept")
                        .withId(1)
                        .ofType(INT)
                        .withInitialDefault(Literal.of(-1))
                        .build(),
                optional(2, "s", StructType.of(withDefault(10, "added", TEXT, Literal.of("new")))),
                optional(
                        4,
                        "l",
                        Types.ListType.ofOptional(5, StructType.of(withDefault(11, "added", INT, Literal.of(9))))),
                withDefault(12, "day", Types.DateType.get(), Literal.of(1)),
                optional(13, "absent", StructType.of(required(14, "x", INT))));
        LocalDate day = LocalDate.ofEpochDay(1);
        assertThat(values(file.read(now)))
                .isEqualTo(List.of(
                        Arrays.asList(null, List.of("new"), Arrays.asList(List.of(9), null, List.of(9)), day, null),
                        Arrays.asList(7, null, List.of(), day, null),
                        Arrays.asList(8, List.of("new"), null, day, null)));
    }

    @Test
    void structsWhoseFieldsWereAllReplacedKeepTheirShape() throws IOException {
        Function<Boolean, Schema> schema = replaced -> {
            BiFunction<Integer, Type, StructType> leaf = (id, old) ->
                    StructType.of(replaced ? withDefault(100 + id, "f", INT, Literal.of(id)) : optional(id, "f", old));
            return new Schema(
                    optional(1, "s", leaf.apply(10, Types.ListType.ofOptional(11, INT))),
                    optional(2, "deep", StructType.of(optional(20, "in", leaf.apply(21, INT)))),
                    optional(3, "m", Types.MapType.ofOptional(30, 31, INT, leaf.apply(32, TEXT))),
                    optional(
                            4,
                            "l",
                            Types.ListType.ofOptional(40, leaf.apply(41, Types.MapType.ofOptional(42, 43, INT, INT)))),
                    optional(5, "v", leaf.apply(50, Types.VariantType.get())));
        };
        List<Record> written = RandomRecords.of(schema.apply(false), 400, 12);
        assertThat(values(TestFile.write(format, schema.apply(false), written).read(schema.apply(true))))
                .isEqualTo(withIdsForLeaves(written));
    }

    private static Object withIdsForLeaves(Object value) {
        if (value instanceof Record record) {
            NestedField leaf = record.struct().field("f");
            return leaf != null
                    ? List.of(leaf.fieldId())
                    : IntStream.range(0, record.size())
                            .mapToObj(i -> withIdsForLeaves(record.get(i)))
                            .toList();
        } else if (value instanceof Map<?, ?> map) {
            Map<Object, Object> entries = new HashMap<>();
            map.forEach((key, entry) -> entries.put(key, withIdsForLeaves(entry)));
            return entries;
        }
        return value instanceof List<?> list
                ? list.stream().map(SchemaEvolutionTest::withIdsForLeaves).toList()
                : value;
    }

    @Test
    void aRequiredColumnThatTheFileLacksIsRefused() throws IOException {
        TestFile file = write(new Schema(optional(1, "a", INT)), 1);
        assertThatThrownBy(() -> file.read(new Schema(required(2, "b", INT))))
                .isInstanceOf(ColumnException.class)
                .hasMessageContainingAll("'b'", "required");
    }

    @Test
    void aColumnStoredAsAnotherTypeIsAnError() throws IOException {
        TestFile file = write(new Schema(optional(1, "a", Types.LongType.get())), 1L << 40);
        for (Type type : List.of(INT, TEXT, Types.DoubleType.get(), Types.DecimalType.of(18, 2))) {
            assertThatThrownBy(() -> file.read(new Schema(optional(1, "a", type))))
                    .hasMessageStartingWith("Cannot read");
        }
    }

    @Test
    void partitionValuesOfEveryTypeFillTheirColumns() throws IOException {
        Schema schema = new Schema(ALL_TYPES.columns().stream()
                .filter(field -> field.type().isPrimitiveType())
                .toList());
        TestFile file = write(new Schema(optional(99, "other", INT)), 1);
        for (Record expected : RandomRecords.of(schema, 12, 5)) {
            StructLike internal = new InternalRecordWrapper(schema.asStruct()).wrap(expected);
            Map<Integer, Object> constants = new HashMap<>();
            for (int i = 0; i < expected.size(); i++) {
                constants.put(schema.columns().get(i).fieldId(), internal.get(i, Object.class));
            }
            assertSame(
                    TestFile.records(TestFile.rows(file.whole(constants), projection(schema), RowPositions.ALL)),
                    List.of(expected));
        }
    }

    @Test
    void partitionValuesWinOverDefaultsAndReachIntoStructs() throws IOException {
        StructType inner = StructType.of(optional(2, "x", INT));
        TestFile file = write(new Schema(optional(1, "s", inner)), record(inner, 5));
        Schema now = new Schema(
                optional(1, "s", StructType.of(optional(2, "x", Types.LongType.get()), optional(3, "y", TEXT))),
                NestedField.optional("z")
                        .withId(4)
                        .ofType(INT)
                        .withInitialDefault(Literal.of(1))
                        .build());
        Map<Integer, Object> constants = new HashMap<>(Map.of(2, 5, 3, new org.apache.avro.util.Utf8("eu")));
        constants.put(4, null);
        assertThat(values(TestFile.records(TestFile.rows(file.whole(constants), projection(now), RowPositions.ALL))))
                .isEqualTo(List.of(Arrays.asList(List.of(5L, "eu"), null)));
    }
}
