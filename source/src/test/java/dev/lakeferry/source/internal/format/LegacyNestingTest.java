package dev.lakeferry.source.internal.format;

import static dev.lakeferry.source.internal.format.ImportedFiles.values;
import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.source.internal.type.ColumnException;
import dev.lakeferry.source.model.TimeMapping;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.mapping.MappingUtil;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.StructType;
import org.apache.parquet.example.data.Group;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Parquet's lists and maps as Avro, Thrift, Protobuf, Hive and old Spark wrote them. */
class LegacyNestingTest {
    private static final Type INT = Types.IntegerType.get();
    private static final Type STRUCT = StructType.of(optional(20, "x", INT));

    @TempDir
    Path folder;

    /** The inside of a LIST group, how to add the element for a number to it, and what that element reads as. */
    record Form(String inside, Type element, BiConsumer<Group, Integer> add, Function<Integer, Object> read) {
        @Override
        public String toString() {
            return inside;
        }
    }

    static Stream<Form> lists() {
        BiConsumer<Group, Integer> wrapped = (list, n) -> list.addGroup(0).add(0, n);
        return Stream.of(
                new Form("repeated int32 array;", INT, (list, n) -> list.add(0, n), n -> n),
                new Form("repeated group bag { optional int32 array_element; }", INT, wrapped, n -> n),
                new Form("repeated group array { optional int32 item; }", INT, wrapped, n -> n),
                new Form("repeated group array { optional int32 x; }", STRUCT, wrapped, List::of),
                new Form("repeated group l_tuple { required int32 x; }", STRUCT, wrapped, List::of),
                new Form("repeated group pair { required int32 x; optional int32 y; }", STRUCT, wrapped, List::of),
                new Form(
                        "repeated group array (LIST) { repeated int32 array; }",
                        Types.ListType.ofRequired(20, INT),
                        (list, n) -> list.addGroup(0).append("array", n).append("array", -n),
                        n -> List.of(n, -n)),
                new Form(
                        "repeated group array (MAP) { repeated group map { required int32 k; optional int32 v; } }",
                        Types.MapType.ofOptional(20, 21, INT, INT),
                        (list, n) -> list.addGroup(0).addGroup(0).append("k", n).append("v", -n),
                        n -> Map.of(n, -n)));
    }

    /** With a name mapping and with none. */
    private static void assertReads(TestFile file, Schema schema, List<?> expected) throws IOException {
        var mapped = new Projection(schema, MappingUtil.create(schema), TimeMapping.MILLIS, Expressions.alwaysTrue());
        assertThat(values(file.read(mapped))).isEqualTo(expected);
        assertThat(values(file.read(schema))).isEqualTo(expected);
    }

    @ParameterizedTest
    @MethodSource("lists")
    void aListIsReadWhetherFullEmptyOrNullAtAnyDepth(Form mode) throws IOException {
        Consumer<Group> two = parent -> {
            Group list = parent.addGroup("l");
            mode.add().accept(list, 1);
            mode.add().accept(list, 2);
        };
        Consumer<Group> one = parent -> mode.add().accept(parent.addGroup("l"), 3);
        List<Consumer<Group>> rows = List.of(two, parent -> parent.addGroup("l"), parent -> {}, one);
        List<List<Object>> expected = List.of(
                List.of(List.of(mode.read().apply(1), mode.read().apply(2))),
                List.of(List.of()),
                Arrays.asList((Object) null),
                List.of(List.of(mode.read().apply(3))));
        String list = "optional group l (LIST) { %s }".formatted(mode.inside());
        Type type = Types.ListType.ofOptional(10, mode.element());

        assertReads(ImportedFiles.parquet(folder, list, rows), new Schema(optional(1, "l", type)), expected);

        // All those rows as the elements of a list that is itself only a repeated field.
        TestFile nested = ImportedFiles.parquet(
                folder,
                "repeated group outer { %s }".formatted(list),
                List.of(row -> rows.forEach(fill -> fill.accept(row.addGroup("outer"))), row -> {}));
        assertReads(
                nested,
                new Schema(optional(1, "outer", Types.ListType.ofRequired(2, StructType.of(optional(3, "l", type))))),
                List.of(List.of(expected), List.of(List.of())));
    }

    @Test
    void bareRepeatedFieldsAndMapsMarkedAsTheirEntriesAreRead() throws IOException {
        TestFile file = ImportedFiles.parquet(
                folder,
                """
                repeated int32 n;
                optional group m (MAP_KEY_VALUE) { repeated group map { required binary k (UTF8); optional int32 v; } }""",
                List.of(
                        row -> row.append("n", 1)
                                .append("n", 2)
                                .addGroup("m")
                                .addGroup(0)
                                .append("k", "a")
                                .append("v", 3),
                        row -> {}));
        assertReads(
                file,
                new Schema(
                        optional(1, "n", Types.ListType.ofRequired(3, INT)),
                        optional(2, "m", Types.MapType.ofOptional(4, 5, Types.StringType.get(), INT))),
                List.of(List.of(List.of(1, 2), Map.of("a", 3)), Arrays.asList(List.of(), null)));
    }

    @Test
    void aColumnOfAnotherShapeIsRefusedByName() throws IOException {
        TestFile file = ImportedFiles.parquet(
                folder,
                "repeated int32 a; optional int32 b; optional group c (LIST) { repeated int32 array; }",
                List.of(row -> {}));
        for (Types.NestedField field : List.of(
                optional(1, "a", INT), optional(2, "b", Types.ListType.ofOptional(9, INT)), optional(3, "c", STRUCT))) {
            assertThatThrownBy(() -> file.read(new Schema(field)))
                    .isInstanceOf(ColumnException.class)
                    .hasMessageContainingAll(
                            "'%s' of orders".formatted(field.name()),
                            file.file().location(),
                            "--columns");
        }
    }
}
