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
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/** A seeded table with no key, whose Parquet files are large enough to be copied whole. Its first column is unique. */
final class RandomLargeFiles {
    static final int KINDS = 6;
    private static final int ROWS_A_FILE = 300;
    private static final int PADDING_BYTES = 3_600;
    private static final List<String> CODECS = List.of("zstd", "snappy", "gzip", "uncompressed");
    private static final String ALWAYS = "id|d|text";
    private static final String OFTEN = "flag|f|day|ts|tstz|bytes|dec.*|sure|items|blobs";
    // One such column may keep all files from being copied, so only the seeds with no other obstacle get one.
    private static final List<String> AWKWARD =
            List.of("a-b", "big number", "ns", "nstz", "uuid", "fixed", "point", "stamps");

    private final Random random;
    private final TestTable source;
    private long nextId;

    private RandomLargeFiles(Path folder, int seed) {
        random = new Random(seed * 0x9E3779B97F4A7C15L);
        String awkward = seed % KINDS == KINDS - 1 ? pick(AWKWARD) : "";
        List<NestedField> columns = new ArrayList<>(RandomRecords.ALL_TYPES.columns().stream()
                .filter(column -> column.name().matches(ALWAYS)
                        || (column.name().matches(OFTEN) && random.nextBoolean())
                        || column.name().equals(awkward))
                .toList());
        columns.add(optional(100, "region", Types.StringType.get()));
        columns.add(optional(101, "count", Types.IntegerType.get()));
        columns.add(optional(102, "note", Types.StringType.get()));
        columns.add(required(103, "padding", Types.BinaryType.get()));
        Collections.shuffle(columns.subList(1, columns.size()), random);
        var schema = new Schema(columns);
        PartitionSpec spec = pick(List.of(
                PartitionSpec.unpartitioned(),
                PartitionSpec.builderFor(schema).identity("region").build(),
                PartitionSpec.builderFor(schema).bucket("region", 2).build()));
        source = TestTable.create(folder, schema, spec, 3);
    }

    static TestTable create(Path folder, int seed) {
        var files = new RandomLargeFiles(folder, seed);
        files.append();
        files.change(seed);
        files.append();
        files.append();
        return files.source;
    }

    /** Each kind of seed but the last leaves a first file that must be read as rows. */
    private void change(int seed) {
        var update = source.table().updateSchema();
        switch (seed % KINDS) {
            case 0 ->
                update.renameColumn("text", "note2")
                        .renameColumn("note", "text")
                        .commit();
            case 1 -> update.addColumn("added", Types.DoubleType.get()).commit();
            case 2 -> update.updateColumn("count", Types.LongType.get()).commit();
            case 3 -> source.deleteAt(source.live().subList(0, 1 + random.nextInt(50)), List.of());
            case 4 ->
                source.delta(
                        List.of(),
                        source.equalityDeletes(List.of(pick(source.live()).row()), "id"));
            default -> {}
        }
    }

    private void append() {
        String withoutStatistics = "write.parquet.stats-enabled.column."
                + pick(source.table().schema().columns()).name();
        source.table()
                .updateProperties()
                .set("write.parquet.compression-codec", pick(CODECS))
                .set("write.parquet.row-group-size-bytes", pick(List.of("100000", "300000", "100000000")))
                .set("write.parquet.row-group-check-min-record-count", "10")
                .set("write.parquet.page-row-limit", pick(List.of("20", "20000")))
                .set(withoutStatistics, "" + random.nextBoolean())
                .commit();
        List<Record> rows = RandomRecords.of(source.table().schema(), ROWS_A_FILE, random.nextLong());
        String region = random.nextInt(4) == 0 ? null : pick(List.of("north", "a/b=c", "größe"));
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
