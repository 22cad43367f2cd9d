package dev.lakeferry.sync;

import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.testing.SyncTestBase;
import dev.lakeferry.sync.testing.TargetRows;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.ObjIntConsumer;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Files;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.mapping.MappingUtil;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.parquet.ParquetUtil;
import org.apache.iceberg.types.Types;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.NanoTime;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/** Parquet files of other writers, added to the source as they are. */
class SyncImportedFilesTest extends SyncTestBase {
    /** Adds the file with its footer's statistics, as Iceberg's add_files does. */
    private Path addFile(
            TestTable source, @Nullable NameMapping mapping, String fields, int rows, ObjIntConsumer<Group> fill)
            throws IOException {
        MessageType schema = MessageTypeParser.parseMessageType("message table {" + fields + "}");
        Path path = folder.resolve("imported.parquet");
        try (var writer = ExampleParquetWriter.builder(new LocalOutputFile(path))
                .withConf(new PlainParquetConfiguration())
                .withType(schema)
                .build()) {
            for (int i = 0; i < rows; i++) {
                Group row = new SimpleGroup(schema);
                fill.accept(row, i);
                writer.write(row);
            }
        }
        if (mapping != null) {
            source.table()
                    .updateProperties()
                    .set(TableProperties.DEFAULT_NAME_MAPPING, NameMappingParser.toJson(mapping))
                    .commit();
        }
        InputFile file = Files.localInput(path.toFile());
        source.table()
                .newAppend()
                .appendFile(DataFiles.builder(source.table().spec())
                        .withInputFile(file)
                        .withFormat(FileFormat.PARQUET)
                        .withMetrics(ParquetUtil.fileMetrics(file, MetricsConfig.forTable(source.table()), mapping))
                        .build())
                .commit();
        return path;
    }

    @Test
    void anUnsignedColumnServesAsKeyAndFilterAndTakesEqualityDeletes() throws IOException {
        var schema = new Schema(List.of(required(1, "id", Types.LongType.get())), Set.of(1));
        TestTable source = TestTable.create(from(), schema, 2);
        // Iceberg fails on the bounds of such a column.
        source.table()
                .updateProperties()
                .set(TableProperties.DEFAULT_WRITE_METRICS_MODE, "counts")
                .commit();
        addFile(
                source,
                MappingUtil.create(schema),
                "required int32 id (UINT_32);",
                3,
                (row, i) -> row.add(0, (int) (4_000_000_000L + i)));
        source.deleteIds(4_000_000_002L);

        sync(tables().where("id > 4000000000"));
        assertThat(TargetRows.rows(target())).singleElement().asString().contains("4000000001");
    }

    @Test
    void aLargeFileWithNoIdsIsReadByPlaceAndNotCopiedForItsNames() throws IOException {
        TestTable source = TestTable.create(
                from(),
                new Schema(optional(1, "a", Types.StringType.get()), optional(2, "b", Types.StringType.get())),
                2);
        Path file = addFile(
                source,
                null,
                "optional binary b (STRING); optional binary a (STRING);",
                1200,
                (row, i) -> row.append("b", i + "x".repeat(1000)).append("a", "second"));
        assertThat(file.toFile().length()).isGreaterThan(1 << 20);

        assertSyncs(source);
    }

    @Test
    void aNewColumnThatAFileWithoutIdsHoldsReloadsTheOldRows() throws IOException {
        TestTable source = TestTable.create(from(), new Schema(optional(1, "id", Types.LongType.get())), 2);
        addFile(
                source,
                null,
                "optional int64 id; optional int64 amount;",
                1,
                (row, i) -> row.append("id", 1L).append("amount", 7L));
        assertSyncs(source);
        source.append(List.of(source.row(2L)));
        assertSyncs(source);

        source.table().updateSchema().addColumn("amount", Types.LongType.get()).commit();

        assertSyncs(source);
        assertThat(TargetRows.rows(target())).containsExactly("[1, 7]", "[2, null]");
    }

    @Test
    void aColumnRenamedInTheTargetIsStillFoundUnderItsMappedName() throws IOException {
        var schema = new Schema(optional(1, "a", Types.IntegerType.get()), optional(2, "b", Types.IntegerType.get()));
        TestTable source = TestTable.create(from(), schema, 2);
        addFile(
                source,
                MappingUtil.create(schema),
                "optional int32 a; optional int32 c; optional int32 b;",
                1,
                (row, i) -> row.append("a", 1).append("c", 9).append("b", 2));

        sync(tables().rename("b", "c"));
        assertThat(target().rowType().getFieldNames()).containsExactly("a", "c");
        assertThat(TargetRows.rows(target()))
                .singleElement()
                .asString()
                .contains("1", "2")
                .doesNotContain("9");
    }

    @Test
    void millisecondsAreNotPrunedAsMicroseconds() throws IOException {
        TestTable source =
                TestTable.create(from(), new Schema(optional(1, "at", Types.TimestampType.withoutZone())), 2);
        addFile(
                source,
                null,
                "optional int64 at (TIMESTAMP(MILLIS,false));",
                1,
                (row, i) -> row.add(0, 1_700_000_000_000L));

        sync(tables().where("at > '2020-01-01T00:00:00'"));
        assertThat(TargetRows.rows(target())).hasSize(1);
    }

    @Test
    void aTimestampOutOfRangeStopsTheSyncUntilItsColumnIsLeftOut() throws IOException {
        var schema = new Schema(
                optional(1, "id", Types.IntegerType.get()), optional(2, "at", Types.TimestampType.withZone()));
        TestTable source = TestTable.create(from(), schema, 2);
        Path file = addFile(
                source,
                MappingUtil.create(schema),
                "optional int32 id; optional int96 at;",
                1,
                (row, i) -> row.append("id", 7).append("at", new NanoTime(120_000_000, 0)));

        assertFails(
                this::sync, "Cannot read column 'at' of " + source.location(), file.toString(), "range", "--columns");
        sync(tables().columns("id"));
        assertThat(TargetRows.rows(target())).singleElement().asString().contains("7");
    }
}
