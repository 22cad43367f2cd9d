package dev.lakeferry.source;

import static org.apache.iceberg.expressions.Expressions.equal;
import static org.apache.iceberg.expressions.Expressions.greaterThan;
import static org.apache.iceberg.expressions.Expressions.in;
import static org.apache.iceberg.expressions.Expressions.isNaN;
import static org.apache.iceberg.expressions.Expressions.isNull;
import static org.apache.iceberg.expressions.Expressions.lessThan;
import static org.apache.iceberg.expressions.Expressions.not;
import static org.apache.iceberg.expressions.Expressions.notEqual;
import static org.apache.iceberg.expressions.Expressions.notIn;
import static org.apache.iceberg.expressions.Expressions.notNaN;
import static org.apache.iceberg.expressions.Expressions.notNull;
import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.source.model.TableAddress;
import dev.lakeferry.source.testing.LocalRead;
import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.source.testing.WatchedIO;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which columns and rows are read, and how many files that takes. */
class SelectionTest {
    private static final Schema PEOPLE = new Schema(
            required(1, "id", Types.LongType.get()),
            optional(2, "score", Types.DoubleType.get()),
            optional(
                    3,
                    "Address",
                    Types.StructType.of(
                            optional(4, "city", Types.StringType.get()), optional(5, "zip", Types.IntegerType.get()))));

    @TempDir
    Path folder;

    private TestTable table;

    @Test
    void selectsNestedFieldsInTheOrderGivenAndFiltersByOthers() {
        table = TestTable.create(folder, PEOPLE, 2);
        Record address = GenericRecord.create(PEOPLE.findType(3).asStructType());
        table.append(List.of(
                table.row(1L, 0.5, address.copy("city", "Oslo", "zip", 150)),
                table.row(2L, 0.5, address.copy("city", "Rome", "zip", 118)),
                table.row(3L)));

        assertThat(read(source().select("address.CITY", " id ").filter(notEqual("ADDRESS.zip", 118)))
                        .records())
                .containsExactly("+I[['Oslo'], 1]", "+I[null, 3]");
        assertThatThrownBy(source().option("case-sensitive", "true").select("address")::build)
                .hasMessage("Cannot select 'address': the table has no such column. The nearest is 'Address'.");
        assertThatThrownBy(source().filter(equal("id", "seven"))::build).hasMessageContaining("Cannot filter by");
    }

    @ParameterizedTest
    @ValueSource(strings = {"one file", "a file a row", "a partition a row"})
    void nullAndNanMeetTheSameFateWhereverTheyLie(String layout) {
        table = TestTable.create(folder, PEOPLE, 2);
        List<Record> rows = List.of(table.row(0L), table.row(1L, 1.0), table.row(2L, 9.0), table.row(3L, Double.NaN));
        if (layout.equals("a partition a row")) {
            table.table().updateSpec().addField("score").commit();
        }
        if (layout.equals("one file")) {
            table.append(rows);
        } else {
            rows.forEach(row -> table.append(List.of(row)));
        }
        Map<Expression, List<Long>> expected = Map.of(
                lessThan("score", 5.0), List.of(1L),
                greaterThan("score", 5.0), List.of(2L),
                not(lessThan("score", 5.0)), List.of(2L),
                notEqual("score", 1.0), List.of(0L, 2L, 3L),
                notIn("score", 1.0, 9.0), List.of(0L, 3L),
                in("score", 1.0, 2.0), List.of(1L),
                isNull("score"), List.of(0L),
                notNull("score"), List.of(1L, 2L, 3L),
                isNaN("score"), List.of(3L),
                notNaN("score"), List.of(0L, 1L, 2L));
        expected.forEach(
                (filter, ids) -> assertThat(read(source().filter(filter)).ids())
                        .as(filter.toString())
                        .containsExactlyInAnyOrderElementsOf(ids));
    }

    @Test
    void filterPrunesManifestsByPartitionAndFilesByStatistics() {
        table = TestTable.orders(folder);
        table.table().updateSpec().addField("region").commit();
        table.append(List.of(table.row(1L, "north"), table.row(2L, "north")));
        table.append(List.of(table.row(8L, "north"), table.row(9L, "north")));
        table.append(List.of(table.row(9L, "south")));
        var watch = new WatchedIO.Watch(table);
        IcebergSourceBuilder source = source().filter(equal("region", "north")).filter(greaterThan("id", 8));

        assertThat(new LocalRead(source.settings().resolve(TableAddress.at(table.location(), watch.properties())))
                        .ids())
                .containsExactly(9L);
        assertThat(watch.opened("-m0.avro").stream().distinct()).hasSize(2);
        assertThat(watch.opened("/data/").stream().distinct()).hasSize(1);
    }

    @Test
    void splitSizeCutsAFileAtItsRowGroupsAndALimitCountsOnlyRowsThatAreEmitted() {
        table = TestTable.orders(folder).withTinyRowGroups();
        table.append(0, 40);
        table.deleteIds(11, 12);

        assertThat(read(source()).splits()).hasSize(1);
        assertThat(read(source().option("split-size", "1")).splits()).hasSizeGreaterThan(5);
        for (String size : List.of("1", "1 gb")) {
            IcebergSourceBuilder source = source().option("split-size", size).filter(greaterThan("id", 9));
            assertThat(read(source.option("limit", "5")).ids()).containsExactlyInAnyOrder(10L, 13L, 14L, 15L, 16L);
            assertThat(read(source.option("limit", "500")).ids()).hasSize(28);
        }
    }

    private IcebergSourceBuilder source() {
        return IcebergSource.forTable(table.address());
    }

    private LocalRead read(IcebergSourceBuilder source) {
        return new LocalRead(source.settings().resolve(table.address().address()));
    }
}
