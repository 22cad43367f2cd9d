package dev.lakeferry.source.internal.format;

import static dev.lakeferry.source.testing.RandomRecords.ALL_TYPES;
import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.source.internal.filter.RowFilter;
import dev.lakeferry.source.model.TimeMapping;
import dev.lakeferry.source.testing.RandomRecords;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

@ParameterizedClass
@EnumSource(names = {"PARQUET", "ORC"})
class PruningTest {
    private static final Schema SCHEMA =
            TypeUtil.select(ALL_TYPES, Set.of(1, 2, 3, 5, 7, 8, 9, 10, 13, 15, 16, 17, 18, 20, 30));
    private static final List<Record> RECORDS = RandomRecords.of(SCHEMA, 1500, 6);

    @Parameter
    FileFormat format;

    private static List<TestFile.Row> read(FileSlice slice, Schema schema, Expression filter) throws IOException {
        return TestFile.rows(slice, new Projection(schema, null, TimeMapping.MILLIS, filter), RowPositions.ALL);
    }

    @Test
    void partsThatCannotMatchAreSkippedAndPositionsHold() throws IOException {
        FileSlice file = TestFile.write(format, SCHEMA, RECORDS).whole();
        var rows =
                read(file, SCHEMA, Expressions.or(Expressions.lessThan("id", 1), Expressions.greaterThan("id", 1498)));
        assertThat(rows)
                .hasSizeLessThan(RECORDS.size() / 2)
                .allMatch(row -> row.record().get(0).equals(row.position()));
        assertThat(rows).extracting(TestFile.Row::position).contains(0L, 1499L);
    }

    @Test
    void noRowThatPassesTheFilterIsSkipped() throws IOException {
        Map<String, String> properties = new HashMap<>(TestFile.SMALL_PARTS);
        properties.put("write.parquet.bloom-filter-max-bytes", "1024");
        SCHEMA.columns().stream()
                .filter(field -> field.type().isPrimitiveType() && field.name().matches("[a-z0-9]+"))
                .forEach(field -> properties.put("write.parquet.bloom-filter-enabled.column." + field.name(), "true"));
        FileSlice file = TestFile.write(format, SCHEMA, RECORDS, properties).whole();
        var random = new Random(7);
        int pruned = 0;
        for (int round = 0; round < 150; round++) {
            int column = round % SCHEMA.columns().size();
            String name = SCHEMA.columns().get(column).type().isStructType()
                    ? "point.x"
                    : SCHEMA.columns().get(column).name();
            var internal = new InternalRecordWrapper(SCHEMA.asStruct());
            Object value = SCHEMA.accessorForField(SCHEMA.findField(name).fieldId())
                    .get(internal.wrap(RECORDS.get(random.nextInt(RECORDS.size()))));
            Expression filter = filter(name, value, random);
            var passes = RowFilter.of(SCHEMA.asStruct(), filter);
            Set<Long> read = new HashSet<>();
            read(file, SCHEMA.select(name), filter).forEach(row -> read.add(row.position()));
            assertThat(RECORDS.stream()
                            .filter(record ->
                                    passes.test(internal.wrap(record)) && !read.contains(record.get(0, Long.class))))
                    .as("%s", filter)
                    .isEmpty();
            pruned += read.size() < RECORDS.size() ? 1 : 0;
        }
        assertThat(pruned).isGreaterThan(15);
    }

    private static Expression filter(String name, Object value, Random random) {
        Expression filter = value == null || value.equals(Float.NaN)
                ? Expressions.isNull(name)
                : switch (random.nextInt(4)) {
                    case 0 -> Expressions.lessThanOrEqual(name, value);
                    case 1 -> Expressions.greaterThanOrEqual(name, value);
                    default -> Expressions.equal(name, value);
                };
        return random.nextInt(4) == 0 ? Expressions.not(filter) : filter;
    }

    @Test
    void columnsThatWerePromotedDefaultedOrPartitionedAreNotMisjudged() throws IOException {
        Schema before =
                new Schema(required(1, "n", Types.IntegerType.get()), required(2, "d", Types.DecimalType.of(5, 2)));
        Record record = GenericRecord.create(before).copy("n", -5, "d", new BigDecimal("1.50"));
        FileSlice file = TestFile.write(format, before, List.of(record)).whole(Map.of(4, "eu"));
        Schema now = new Schema(
                required(1, "renamed", Types.LongType.get()),
                required(2, "d", Types.DecimalType.of(30, 2)),
                NestedField.optional("added")
                        .withId(3)
                        .ofType(Types.IntegerType.get())
                        .withInitialDefault(Literal.of(7))
                        .build(),
                optional(4, "region", Types.StringType.get()));
        for (Expression filter : List.of(
                Expressions.equal("renamed", -5L),
                Expressions.lessThan("renamed", 1L << 40),
                Expressions.equal("d", new BigDecimal("1.50")),
                Expressions.equal("added", 7),
                Expressions.notNull("region"),
                Expressions.equal(Expressions.truncate("renamed", 10), -10L))) {
            assertThat(read(file, now, filter)).as("%s", filter).hasSize(1);
        }
        assertThat(read(file, now, Expressions.equal("renamed", 5L))).isEmpty();
    }
}
