package dev.lakeferry.source.internal.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.source.engine.IcebergSplitReader;
import dev.lakeferry.source.engine.StepPlanner;
import dev.lakeferry.source.internal.rows.SplitRows;
import dev.lakeferry.source.internal.rows.TaskBatch;
import dev.lakeferry.source.model.ChangeMode;
import dev.lakeferry.source.model.Columns;
import dev.lakeferry.source.model.Filters;
import dev.lakeferry.source.model.IcebergSplit;
import dev.lakeferry.source.model.ReadSpec;
import dev.lakeferry.source.model.TableAddress;
import dev.lakeferry.source.model.TimeMapping;
import dev.lakeferry.source.testing.RandomRecords;
import dev.lakeferry.source.testing.TestTable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.UpdatePartitionSpec;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expression.Operation;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.transforms.Transforms;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.DateTimeUtil;
import org.apache.iceberg.util.NaNUtil;
import org.apache.iceberg.util.UnicodeUtil;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** With random rows, specs, equality deletes and filters, a read that prunes gives the rows of one that reads all. */
@Tag("slow")
class PruningPropertyTest {
    private static final Schema SCHEMA = TypeUtil.select(
            RandomRecords.ALL_TYPES, Set.of(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 13, 14, 15, 16, 17, 18, 20, 30, 31));
    private static final List<Transform<?, ?>> TRANSFORMS = List.of(
            Transforms.identity(),
            Transforms.bucket(3),
            Transforms.truncate(3),
            Transforms.year(),
            Transforms.day(),
            Transforms.hour());
    private static final List<Operation> OPERATIONS = List.of(
            Operation.LT, Operation.LT_EQ, Operation.GT, Operation.GT_EQ, Operation.EQ, Operation.NOT_EQ, Operation.IN);

    @TempDir
    Path folder;

    private Random random;
    private Schema schema;
    private List<Record> records;

    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("seeds", 3));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void pruningHidesNoRow(int seed) throws IOException {
        random = new Random(seed * 7919L);
        TestTable table = TestTable.create(folder, SCHEMA, 3).withTinyRowGroups();
        schema = table.table().schema();
        records = RandomRecords.of(schema, 36, seed);
        List<String> names = schema.idToName().values().stream()
                .filter(name -> schema.findType(name).isPrimitiveType())
                .sorted()
                .toList();
        List<String> partitionedBy = new ArrayList<>();
        for (int from = 0; from < records.size(); from += 6) {
            String name = pick(names);
            partitionedBy.add(name);
            partitionBy(table.table(), name);
            table.writing(pick(List.of(FileFormat.PARQUET, FileFormat.PARQUET, FileFormat.ORC, FileFormat.AVRO)));
            table.append(records.subList(from, from + 6));
        }
        for (int i = 0; i < 3; i++) {
            String name = pick(List.of("id", "d", "text", "dec38"));
            table.delta(
                    List.of(),
                    List.of(table.equalityDelete(
                            List.of(pick(records)), table.table().specs().get(0), null, name)));
        }
        table.table()
                .updateSchema()
                .updateColumn("a-b", Types.LongType.get())
                .updateColumn("f", Types.DoubleType.get())
                .updateColumn("dec9", Types.DecimalType.of(25, 2))
                .commit();

        int spared = 0;
        for (int round = 0; round < 30; round++) {
            Expression filter = predicate(pick(round % 2 == 0 ? names : partitionedBy));
            if (round % 5 == 0) {
                filter = Expressions.or(filter, predicate(pick(names)));
            }
            Schema now = table.table().schema();
            var read = new ReadSpec(
                    now,
                    now.select("id"),
                    Filters.normalize(filter, new Columns(now, true)),
                    TimeMapping.MICROS,
                    ChangeMode.APPENDS,
                    List.of());
            Read pruned = read(table, read);
            Read whole = read(table, read.withoutStatistics());

            assertThat(pruned.ids())
                    .as("seed %s, %s, %s", seed, filter, table.table().specs())
                    .isEqualTo(whole.ids());
            spared += pruned.files() < whole.files() ? 1 : 0;
        }
        assertThat(spared).isGreaterThan(10);
    }

    private record Read(Set<Long> ids, int files) {}

    private static Read read(TestTable table, ReadSpec read) throws IOException {
        Set<Long> ids = new TreeSet<>();
        int files = 0;
        try (var plan = new StepPlanner(1).wholeSnapshot(table.table(), read, table.head());
                var reads = new IcebergSplitReader(TableAddress.at(table.location(), Map.of()))) {
            for (IcebergSplit split : plan.next().splits()) {
                files += split.tasks().size();
                try (SplitRows rows = reads.open(split, read)) {
                    for (TaskBatch batch = rows.next(); batch != null; batch = rows.next()) {
                        while (batch.advance()) {
                            ids.add(batch.row().getLong(0));
                        }
                        batch.recycle();
                    }
                }
            }
        }
        return new Read(ids, files);
    }

    private void partitionBy(Table table, String name) {
        Type type = schema.findType(name);
        UpdatePartitionSpec update = table.updateSpec();
        table.spec().fields().forEach(field -> update.removeField(field.name()));
        update.commit();
        Transform<?, ?> transform = pick(TRANSFORMS.stream()
                .filter(candidate -> candidate.canTransform(type))
                .toList());
        table.updateSpec().addField(Expressions.transform(name, transform)).commit();
    }

    private Expression predicate(String name) {
        Object value = value(name);
        Object other = value(name);
        Expression predicate;
        if (value == null || other == null || NaNUtil.isNaN(value) || NaNUtil.isNaN(other)) {
            predicate = NaNUtil.isNaN(value) ? Expressions.isNaN(name) : Expressions.isNull(name);
        } else if (value instanceof String text && random.nextBoolean()) {
            predicate = Expressions.startsWith(
                    name,
                    UnicodeUtil.truncateString(text, 1 + random.nextInt(5)).toString());
        } else {
            Operation op = pick(OPERATIONS);
            predicate = Expressions.predicate(op, name, op == Operation.IN ? List.of(value, other) : List.of(value));
        }
        return random.nextInt(4) == 0 ? Expressions.not(predicate) : predicate;
    }

    private Object value(String name) {
        Object value = schema.accessorForField(schema.findField(name).fieldId())
                .get(new InternalRecordWrapper(schema.asStruct()).wrap(pick(records)));
        // A number would be taken for microseconds.
        return value instanceof Long nanos && schema.findType(name) instanceof Types.TimestampNanoType
                ? DateTimeUtil.nanosToIsoTimestamp(nanos)
                : value;
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
