package dev.lakeferry.sink.engine;

import static dev.lakeferry.sink.engine.RandomValues.FLAT;
import static dev.lakeferry.sink.engine.Twins.described;
import static dev.lakeferry.sink.engine.Twins.sorted;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.sink.PaimonTables;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.variant.GenericVariant;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Less common tables get the same files from our sort buffer and Parquet encoder as from Paimon's. */
class FastPathsOptionsTest {
    private static final int KEYS = 400;

    @TempDir
    Path folder;

    private final Random random = new Random(7);

    @ParameterizedTest
    @ValueSource(strings = {"", "write-buffer-for-append=true page-size=4kb", "bucket=1"})
    void wideRowsWithOddNames(String options) throws Exception {
        Schema.Builder schema = schema(options).column("a", DataTypes.ROW(DataTypes.FIELD(0, "b", DataTypes.INT())));
        for (String name : List.of("with space", "K", "é,(x)=`")) {
            schema.column(name, DataTypes.STRING());
        }
        for (int i = 0; i < 130; i++) {
            schema.column("c." + i, FLAT.get(i % FLAT.size()));
        }
        Twins twins = twins(schema, options);
        twins.columns.set(1, () -> GenericRow.of(random.nextInt()));

        assertAlike(twins, 500);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "file.compression=ZSTD file.compression.zstd-level=-5",
                "file.compression=NONE",
                "file.compression=uncompressed",
                "file.compression=lz4",
                "file.compression=lz4_raw",
                "file-index.bloom-filter.columns=text file-index.bitmap.columns=number",
                "bucket=1 spill-compression=lzo file.compression.per.level=0:snappy,5:gzip full-compaction.delta-commits=1",
                "bucket=1 file.format.per.level=0:avro file.compression=zstd full-compaction.delta-commits=1",
                "bucket=1 changelog-producer=input changelog-file.format=orc changelog-file.compression=zstd",
                "bucket=1 changelog-producer=full-compaction changelog-file.compression=gzip",
                "bucket=1 rowkind.field=kind changelog-producer=input",
                "bucket=1 merge-engine=partial-update partial-update.remove-record-on-delete=true ignore-update-before=true",
                "bucket=1 merge-engine=partial-update fields.number.sequence-group=text",
                "bucket=1 merge-engine=aggregation fields.text.aggregate-function=listagg fields.text.ignore-retract=true"
                        + " fields.number.aggregate-function=sum changelog-producer=lookup"
            })
    void anOptionDoesWhatItDoesInPaimon(String options) throws Exception {
        Twins twins = twins(
                schema(options)
                        .column("kind", DataTypes.STRING())
                        .column("text", DataTypes.STRING())
                        .column("number", DataTypes.INT())
                        .column("filled", DataTypes.INT(), null, "42"),
                options);
        twins.columns.set(1, () -> BinaryString.fromString(RandomValues.pick(random, List.of("+I", "-U", "+U", "-D"))));
        twins.columns.set(
                2, () -> random.nextBoolean() ? null : BinaryString.fromString("t".repeat(random.nextInt(99))));
        twins.columns.set(3, () -> random.nextBoolean() ? null : random.nextInt(50));
        twins.columns.set(4, () -> random.nextBoolean() ? null : 1);

        assertAlike(twins, 2_500);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "bucket=1", "variant.inferShreddingSchema=true"})
    void variants(String options) throws Exception {
        Twins twins = twins(schema(options).column("v", DataTypes.VARIANT()), options);
        twins.columns.set(
                1,
                () -> random.nextBoolean() ? null : GenericVariant.fromJson("{\"n\":%s}".formatted(random.nextInt())));

        assertAlike(twins, 300);
    }

    @Test
    void moreBucketsThanTheBufferHasChunksFor() throws Exception {
        Twins twins = twins(
                Schema.newBuilder()
                        .column("k", DataTypes.INT())
                        .column("part", DataTypes.INT())
                        .column("v", DataTypes.STRING())
                        .partitionKeys("part")
                        .primaryKey("k", "part"),
                "bucket=3 changelog-producer=input");
        twins.columns.set(1, () -> random.nextInt(5));

        assertAlike(twins, 1_000);
    }

    /** Compaction hands the encoder rows that a reader has projected and cast. */
    @ParameterizedTest
    @CsvSource({"true, parquet", "false, parquet", "false, avro"})
    void filesOfAnOlderSchemaAreMerged(boolean keyed, String oldFormat) throws Exception {
        Schema.Builder schema = Schema.newBuilder()
                .column("part", DataTypes.INT())
                .column("k", DataTypes.INT())
                .column("dropped", DataTypes.INT())
                .column("widened", DataTypes.INT())
                .partitionKeys("part");
        FileStoreTable old = Twins.create(
                folder.resolve("t"),
                keyed ? schema.primaryKey("part", "k") : schema.option("bucket-key", "k"),
                "bucket=1 full-compaction.delta-commits=1 compaction.min.file-num=2 file.format=" + oldFormat);
        try (var writers = Twins.writers(old, folder)) {
            writers.write(GenericRow.of(7, 1, 2, 3), 0);
            writers.write(GenericRow.of(7, 9, 2, null), 0);
            old.schemaManager()
                    .commitChanges(
                            SchemaChange.dropColumn("dropped"),
                            SchemaChange.updateColumnType("widened", DataTypes.BIGINT()),
                            SchemaChange.addColumn("a", DataTypes.INT()),
                            SchemaChange.addColumn("b", DataTypes.INT()),
                            SchemaChange.setOption("file.format", "parquet"));
            FileStoreTable altered = PaimonTables.load(folder.resolve("t"));
            writers.switchTo(altered);
            writers.write(GenericRow.of(7, 4, 5L, 6, 8), 0);
            try (var commit = altered.newCommit("test")) {
                commit.commit(1, writers.prepareLastCommit(1));
            }

            assertThat(described(altered)).hasSize(1);
            assertThat(PaimonTables.rows(altered))
                    .containsExactlyInAnyOrder(
                            Arrays.asList(7, 1, 3L, null, null),
                            Arrays.asList(7, 9, null, null, null),
                            List.of(7, 4, 5L, 6, 8));
        }
    }

    private static Schema.Builder schema(String options) {
        Schema.Builder schema = Schema.newBuilder().column("k", DataTypes.INT());
        return options.contains("bucket=") ? schema.primaryKey("k") : schema;
    }

    private Twins twins(Schema.Builder schema, String options) {
        var twins = new Twins(folder, random, schema, options);
        twins.columns.set(0, () -> random.nextInt(KEYS));
        return twins;
    }

    private static void assertAlike(Twins twins, int rows) throws Exception {
        twins.commit(rows);

        assertThat(sorted(PaimonTables.rows(twins.fast)))
                .isNotEmpty()
                .isEqualTo(sorted(PaimonTables.rows(twins.plain)));
        assertThat(sorted(PaimonTables.changelog(twins.fast))).isEqualTo(sorted(PaimonTables.changelog(twins.plain)));
        assertThat(described(twins.fast)).isEqualTo(described(twins.plain));
    }
}
