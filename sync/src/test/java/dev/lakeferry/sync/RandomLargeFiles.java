package dev.lakeferry.sync;

import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;

import dev.lakeferry.source.testing.RandomRecords;
import dev.lakeferry.source.testing.TestTable;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.UpdateSchema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/**
 * A seeded table with no key, whose Parquet files are large enough to be copied, and whose columns change between the
 * files. Its first column counts the rows, and its last at the start, {@code padding}, only fills the files.
 */
final class RandomLargeFiles {
    static final int KINDS = 8;
    static final int ROWS_A_FILE = 300;
    private static final int FILES = 4;
    private static final int PADDING_BYTES = 3_600;
    private static final List<String> CODECS = List.of("zstd", "snappy", "gzip", "uncompressed");
    private static final Set<String> LASTING = Set.of("id", "region", "padding", "d", "text");
    private static final String NEVER_COPIED = "times?|ns|nstz|variant|stamps";
    private static final List<NestedField> NARROW = List.of(
            optional(101, "count", Types.IntegerType.get()),
            required(102, "dec4", Types.DecimalType.of(4, 1)),
            optional(103, "floats", Types.MapType.ofOptional(110, 111, Types.StringType.get(), Types.FloatType.get())),
            required(104, "ints", Types.ListType.ofRequired(112, Types.IntegerType.get())),
            required(
                    105,
                    "pair",
                    Types.StructType.of(
                            required(113, "left", Types.DecimalType.of(12, 4)),
                            required(114, "right", Types.FixedType.ofLength(3)))));

    private final Random random;
    private final TestTable source;
    private final Set<Long> copyable = new TreeSet<>();
    private long nextId;
    private int nextName;

    RandomLargeFiles(Path folder, int seed) {
        random = new Random(seed * 0x9E3779B97F4A7C15L);
        List<NestedField> columns = new ArrayList<>(RandomRecords.ALL_TYPES.columns());
        columns.addAll(NARROW);
        columns.removeIf(column ->
                column.name().matches(NEVER_COPIED) || (!LASTING.contains(column.name()) && random.nextInt(3) == 0));
        columns.add(optional(100, "region", Types.StringType.get()));
        Collections.shuffle(columns.subList(1, columns.size()), random);
        columns.add(required(120, "padding", Types.BinaryType.get()));
        var schema = new Schema(columns);
        PartitionSpec spec = pick(List.of(
                PartitionSpec.unpartitioned(),
                PartitionSpec.builderFor(schema).identity("region").build(),
                PartitionSpec.builderFor(schema).bucket("region", 2).build()));
        source = TestTable.create(folder, schema, spec, 3);
        append();
        obstruct(seed);
        for (int file = 1; file < FILES; file++) {
            for (int changes = random.nextInt(12); changes > 0; changes--) {
                change();
            }
            append();
        }
    }

    TestTable source() {
        return source;
    }

    /** The first id of each file that needs no decoding. */
    Set<Long> copyable() {
        return copyable;
    }

    /** Half the kinds of seeds leave a first file that must be read as rows. */
    private void obstruct(int seed) {
        UpdateSchema update = source.table().updateSchema();
        switch (seed % KINDS) {
            case 1 -> source.deleteAt(source.live().subList(0, 1 + random.nextInt(50)), List.of());
            case 3 ->
                source.delta(
                        List.of(),
                        source.equalityDeletes(List.of(pick(source.live()).row()), "id"));
            case 5 ->
                update.addColumn("kept", Types.IntegerType.get(), Literal.of(7)).commit();
            case 7 -> {
                // Only a struct that the first file has can lack the field there.
                List<String> structs = fields(
                        field -> field.type().isStructType() && !field.name().equals("element"));
                if (structs.isEmpty()) {
                    return;
                }
                update.addColumn(pick(structs), "kept", Types.IntegerType.get()).commit();
            }
            default -> {
                return;
            }
        }
        copyable.clear();
    }

    private void change() {
        Schema schema = source.table().schema();
        UpdateSchema update = source.table().updateSchema();
        List<String> free =
                fields(field -> !LASTING.contains(field.name()) && !field.name().matches("kept|element|key|value"));
        String name = pick(free);
        switch (random.nextInt(8)) {
            case 0 -> update.renameColumn(name, "name " + nextName++);
            case 1 -> {
                List<String> top =
                        free.stream().filter(other -> !other.contains(".")).toList();
                String one = pick(top);
                String other = pick(top);
                if (!one.equals(other)) {
                    update.renameColumn(one, other).renameColumn(other, one);
                }
            }
            case 2 -> {
                Integer parent = TypeUtil.indexParents(schema.asStruct())
                        .get(schema.findField(name).fieldId());
                boolean onlyField = parent != null
                        && schema.findType(parent).asNestedType().fields().size() == 1;
                if (!onlyField && !schema.findType(name).toString().contains("kept")) {
                    update.deleteColumn(name).commit();
                    update = source.table().updateSchema();
                    if (parent == null && random.nextBoolean()) {
                        update.addColumn(name, newType());
                    }
                }
            }
            case 3 -> update.addColumn("added" + nextName++, newType());
            case 4 -> update.makeColumnOptional(name);
            case 5 -> update.moveAfter(pick(fields(field -> field.name().matches("d|text"))), "id");
            default -> {
                for (String narrow : fields(field -> !field.name().equals("key") && random.nextInt(3) == 0)) {
                    Type type = schema.findType(narrow);
                    if (type.isPrimitiveType()) {
                        update.updateColumn(narrow, wider(type.asPrimitiveType()));
                    }
                }
            }
        }
        update.commit();
    }

    private Type newType() {
        return pick(RandomRecords.ALL_TYPES.columns().stream()
                        .filter(column -> !column.name().matches(NEVER_COPIED))
                        .toList())
                .type();
    }

    private Type.PrimitiveType wider(Type.PrimitiveType type) {
        if (type instanceof Types.DecimalType decimal) {
            return Types.DecimalType.of(Math.min(38, decimal.precision() + pick(List.of(1, 6, 16))), decimal.scale());
        }
        return switch (type.typeId()) {
            case INTEGER -> Types.LongType.get();
            case FLOAT -> Types.DoubleType.get();
            default -> type;
        };
    }

    /** The full names of such fields, at any depth. */
    private List<String> fields(Predicate<NestedField> wanted) {
        Schema schema = source.table().schema();
        return schema.idToName().values().stream()
                .sorted()
                .filter(name -> wanted.test(schema.findField(name)))
                .toList();
    }

    private void append() {
        Schema schema = source.table().schema();
        var properties = source.table().updateProperties();
        source.table().properties().keySet().stream()
                .filter(key -> key.contains(".column."))
                .forEach(properties::remove);
        properties.commit();
        source.table()
                .updateProperties()
                .set("write.parquet.compression-codec", pick(CODECS))
                .set("write.parquet.row-group-size-bytes", pick(List.of("100000", "300000", "100000000")))
                .set("write.parquet.row-group-check-min-record-count", "10")
                .set("write.parquet.page-row-limit", pick(List.of("7", "20", "20000")))
                .set("write.parquet.dict-size-bytes", pick(List.of("100", "2000000")))
                .set(
                        "write.parquet.stats-enabled.column."
                                + pick(schema.columns()).name(),
                        "" + random.nextBoolean())
                .set("write.parquet.bloom-filter-enabled.column.text", "" + (random.nextInt(4) == 0))
                .set("write.parquet.bloom-filter-max-bytes", "1024")
                .commit();
        List<Record> rows = RandomRecords.of(schema, ROWS_A_FILE, random.nextLong());
        String region = random.nextInt(4) == 0 ? null : pick(List.of("north", "a/b=c", "größe"));
        copyable.add(nextId);
        for (Record row : rows) {
            byte[] padding = new byte[PADDING_BYTES];
            random.nextBytes(padding);
            row.setField("id", nextId++);
            row.setField("region", region);
            row.setField("padding", ByteBuffer.wrap(padding));
        }
        // Parquet leaves out the bounds of a row group if they are long, or if it holds NaN.
        pick(rows).setField("text", pick(List.of("\u0000", "m", "😀")).repeat(5_000));
        pick(rows).setField("d", pick(List.of(Double.NaN, -0.0, 0.0)));
        source.append(rows);
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
