package dev.lakeferry.source.internal.format;

import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.source.internal.rows.TableFiles;
import dev.lakeferry.source.model.FileTask;
import dev.lakeferry.source.model.StoredFile;
import dev.lakeferry.source.model.TimeMapping;
import dev.lakeferry.source.testing.LocalRead;
import dev.lakeferry.source.testing.TestTable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.flink.table.data.RowData;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.mapping.MappingUtil;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.orc.storage.ql.exec.vector.LongColumnVector;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import org.roaringbitmap.RoaringBitmap;

/** A table of the columns a, b and c, and in it a file with no field ids that holds b = 1, a = 2 and extra = 3. */
@ParameterizedClass
@EnumSource(names = {"PARQUET", "ORC", "AVRO"})
class FilesWithoutIdsTest {
    private static final Type INT = Types.IntegerType.get();

    @Parameter
    FileFormat format;

    @TempDir
    Path folder;

    private TestTable table;

    @BeforeEach
    void addFile() throws IOException {
        TestFile file =
                switch (format) {
                    case PARQUET ->
                        ImportedFiles.parquet(
                                folder,
                                "optional int32 b; optional int32 a; optional int32 extra;",
                                List.of(row -> row.append("b", 1).append("a", 2).append("extra", 3)));
                    case ORC ->
                        ImportedFiles.orc(folder, "struct<b:int,a:int,extra:int>", columns -> {
                            for (int i = 0; i < columns.length; i++) {
                                ((LongColumnVector) columns[i]).vector[0] = i + 1L;
                            }
                        });
                    default -> ImportedFiles.avro("""
                                {"name": "b", "type": "int"}, {"name": "a", "type": "int"},
                                {"name": "extra", "type": "int"}""", "{\"b\": 1, \"a\": 2, \"extra\": 3}");
                };
        Path path = Files.write(folder.resolve("imported"), file.bytes());
        table = TestTable.create(
                folder.resolve("table"),
                new Schema(optional(1, "a", INT), optional(2, "b", INT), optional(3, "c", INT)),
                2);
        table.table()
                .newAppend()
                .appendFile(DataFiles.builder(table.table().spec())
                        .withPath(path.toString())
                        .withFormat(format)
                        .withFileSizeInBytes(Files.size(path))
                        .withRecordCount(1)
                        .build())
                .commit();
    }

    private void assertReadsAsIceberg() {
        assertThat(new LocalRead(table, settings -> {}).records())
                .isEqualTo(table.rows().stream().map(row -> "+I" + row).toList());
    }

    private <T> List<T> read(Schema columns, Map<Integer, ByteBuffer> partition, Function<RowData, T> value)
            throws IOException {
        var file = StoredFile.of(table.tasks().get(0).file());
        List<T> values = new ArrayList<>();
        new TableFiles(table.table(), () -> false)
                .forEach(
                        FileTask.whole(FileTask.Side.LOADED, file, partition, List.of(), null),
                        columns,
                        TimeMapping.MILLIS,
                        RoaringBitmap.bitmapOf(0),
                        (row, position) -> values.add(value.apply(row)));
        return values;
    }

    @Test
    void withNoNameMappingItIsReadAsIcebergReadsIt() {
        assertReadsAsIceberg();
        table.table().updateSchema().moveFirst("c").deleteColumn("b").commit();
        assertReadsAsIceberg();
        table.table().updateSchema().renameColumn("a", "extra").commit();
        assertReadsAsIceberg();
    }

    @Test
    void aFilterGoesByTheColumnThatIsRead() throws IOException {
        int a = format == FileFormat.PARQUET ? 1 : 2;
        assertThat(new LocalRead(table, settings -> settings.filter = Expressions.equal("a", a)).records())
                .hasSize(1);
        assertThat(new LocalRead(table, settings -> settings.filter = Expressions.equal("a", 3 - a)).records())
                .isEmpty();
    }

    @Test
    void theNamesThatAJobGivesToItsColumnsChangeNoValue() throws IOException {
        Function<RowData, List<Integer>> both = row -> List.of(row.getInt(0), row.getInt(1));
        Schema swapped = new Schema(optional(1, "b", INT), optional(2, "a", INT));
        assertThat(read(swapped, Map.of(), both))
                .containsExactly(format == FileFormat.PARQUET ? List.of(1, 2) : List.of(2, 1));

        String mapping =
                NameMappingParser.toJson(MappingUtil.create(table.table().schema()));
        table.table()
                .updateProperties()
                .set(TableProperties.DEFAULT_NAME_MAPPING, mapping)
                .commit();
        assertThat(read(swapped, Map.of(), both)).containsExactly(List.of(2, 1));
    }

    @Test
    void aPartitionValueThatWasADateIsReadAsItsMidnight() throws IOException {
        Schema promoted = new Schema(optional(9, "day", Types.TimestampType.withoutZone()));
        Map<Integer, ByteBuffer> partition = Map.of(9, Conversions.toByteBuffer(Types.DateType.get(), 1));
        assertThat(read(promoted, partition, row -> row.getTimestamp(0, 6).toLocalDateTime()))
                .containsExactly(LocalDateTime.parse("1970-01-02T00:00"));
    }
}
