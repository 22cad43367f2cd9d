package dev.lakeferry.source.internal.format;

import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.parquet.schema.MessageTypeParser.parseMessageType;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.source.internal.type.ColumnException;
import dev.lakeferry.source.model.TimeMapping;
import dev.lakeferry.source.testing.RandomRecords;
import dev.lakeferry.source.testing.SharedTables;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.inmemory.InMemoryInputFile;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.StructType;
import org.apache.orc.OrcFile;
import org.apache.orc.TypeDescription;
import org.apache.orc.storage.ql.exec.vector.LongColumnVector;
import org.apache.orc.storage.ql.exec.vector.StructColumnVector;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.NanoTime;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.MessageType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Files that were added to a table as they were, and so hold what Iceberg's own writers never would. */
class ForeignFilesTest {
    private static final int JULIAN_1970 = 2_440_588;

    @TempDir
    Path folder;

    private TestFile parquet(String fields, Consumer<Group> fill) throws IOException {
        MessageType schema = parseMessageType("message m {" + fields + "}");
        Group row = new SimpleGroup(schema);
        fill.accept(row);
        return ParquetFiles.write(folder, schema, List.of(row), writer -> writer);
    }

    /** Holds _col0 = 1, _col1 = 2 and _col2.x = 3, named as Hive names columns, with no field ids. */
    private TestFile withoutIds(FileFormat format) throws IOException {
        if (format == FileFormat.PARQUET) {
            return parquet(
                    "required int32 _col0; optional int32 _col1; optional group _col2 { optional int32 x; }",
                    row -> row.append("_col0", 1)
                            .append("_col1", 2)
                            .addGroup("_col2")
                            .append("x", 3));
        } else if (format == FileFormat.AVRO) {
            var inner = SchemaBuilder.record("inner").fields().optionalInt("x").endRecord();
            var schema = SchemaBuilder.record("row")
                    .fields()
                    .requiredInt("_col0")
                    .optionalInt("_col1")
                    .name("_col2")
                    .type(inner)
                    .noDefault()
                    .endRecord();
            var bytes = new ByteArrayOutputStream();
            try (var writer = new DataFileWriter<>(new GenericDatumWriter<>(schema)).create(schema, bytes)) {
                writer.append(new GenericRecordBuilder(schema)
                        .set("_col0", 1)
                        .set("_col1", 2)
                        .set(
                                "_col2",
                                new GenericRecordBuilder(inner).set("x", 3).build())
                        .build());
            }
            return new TestFile(new InMemoryInputFile(bytes.toByteArray()), format);
        }
        var schema = TypeDescription.fromString("struct<_col0:int,_col1:int,_col2:struct<x:int>>");
        Path path = folder.resolve("hive.orc");
        try (var writer = OrcFile.createWriter(
                new org.apache.hadoop.fs.Path(path.toUri()),
                OrcFile.writerOptions(new Configuration()).setSchema(schema))) {
            var batch = schema.createRowBatch();
            ((LongColumnVector) batch.cols[0]).vector[0] = 1;
            ((LongColumnVector) batch.cols[1]).vector[0] = 2;
            ((LongColumnVector) ((StructColumnVector) batch.cols[2]).fields[0]).vector[0] = 3;
            batch.size = 1;
            writer.addRowBatch(batch);
        }
        return new TestFile(org.apache.iceberg.Files.localInput(path.toFile()), format);
    }

    @ParameterizedTest
    @EnumSource(names = {"PARQUET", "ORC", "AVRO"})
    void aFileWithoutIdsIsReadThroughTheNameMapping(FileFormat format) throws IOException {
        TestFile file = withoutIds(format);
        Schema schema = new Schema(
                optional(7, "s", StructType.of(optional(8, "renamed", Types.IntegerType.get()))),
                optional(5, "second", Types.LongType.get()),
                optional(9, "_col0", Types.IntegerType.get()));
        NameMapping mapping = NameMappingParser.fromJson("""
                [{"field-id": 5, "names": ["second", "_col1"]},
                 {"field-id": 7, "names": ["_col2"], "fields": [{"field-id": 8, "names": ["x", "renamed"]}]}]""");
        assertThat(RandomRecords.comparable(file.read(
                        new Projection(schema, mapping, TimeMapping.MILLIS, Expressions.equal("second", 2L)))))
                .isEqualTo(List.of(Arrays.asList(List.of(3), 2L, null)));
        assertThat(file.read(
                        new Projection(schema.select("second"), mapping, TimeMapping.MILLIS, Expressions.alwaysTrue())))
                .extracting(record -> record.get(0))
                .containsExactly(2L);
        NameMapping partial = NameMappingParser.fromJson("[{\"field-id\": 7, \"names\": [\"_col2\"]}]");
        assertThat(RandomRecords.comparable(file.read(
                        new Projection(schema.select("s"), partial, TimeMapping.MILLIS, Expressions.alwaysTrue()))))
                .isEqualTo(List.of(List.of(Arrays.asList((Object) null))));
    }

    @Test
    void int96ArrivesExactOrIsRefused() throws IOException {
        TestFile file = parquet(
                "optional int96 a = 1; optional int96 b = 2;",
                row -> row.append("a", new NanoTime(JULIAN_1970 - 1, 1000)).append("b", new NanoTime(JULIAN_1970, 1)));
        LocalDateTime a = LocalDateTime.parse("1969-12-31T00:00:00.000001");
        Schema zoned = new Schema(
                optional(1, "a", Types.TimestampType.withZone()), optional(2, "b", Types.TimestampNanoType.withZone()));
        TestFile.assertSame(file.read(zoned), file.readWithIceberg(zoned));
        Schema local = new Schema(optional(1, "a", Types.TimestampType.withoutZone()));
        assertThat(file.read(new Projection(local, null, TimeMapping.MILLIS, Expressions.equal("a", a.toString())))
                        .get(0)
                        .get(0))
                .isEqualTo(a);
        assertThatThrownBy(() -> file.read(new Schema(optional(2, "b", Types.TimestampType.withZone()))))
                .isInstanceOf(ColumnException.class)
                .hasMessageContainingAll("'b'", "00:00:00.000000001", "--columns");
    }

    @Test
    void otherEnginesWaysToStoreATypeAreRead() throws IOException {
        TestFile file = parquet(
                """
                optional int64 a (TIMESTAMP(MILLIS,true)) = 1; optional int32 b (TIME(MILLIS,true)) = 2;
                optional int32 c (INTEGER(8,true)) = 3; optional int32 d (INTEGER(16,false)) = 4;
                optional int32 e (INTEGER(32,false)) = 5; optional binary f = 6; optional binary g (ENUM) = 7;
                optional binary h (DECIMAL(5,2)) = 8; optional fixed_len_byte_array(2) i (DECIMAL(4,1)) = 9;
                optional group j (LIST) = 10 { repeated int32 element = 11; } optional int32 k (DATE) = 12;""",
                row -> row.append("a", -1L)
                        .append("b", 1000)
                        .append("c", -8)
                        .append("d", 65535)
                        .append("e", -1)
                        .append("f", "bare")
                        .append("g", "RED")
                        .append("h", Binary.fromConstantByteArray(new byte[] {-1}))
                        .append("i", Binary.fromConstantByteArray(new byte[] {1, 0}))
                        .append("k", 1)
                        .addGroup("j")
                        .append("element", 1)
                        .append("element", 2));
        Schema schema = new Schema(
                optional(1, "a", Types.TimestampType.withZone()),
                optional(2, "b", Types.TimeType.get()),
                optional(3, "c", Types.IntegerType.get()),
                optional(4, "d", Types.IntegerType.get()),
                optional(5, "e", Types.LongType.get()),
                optional(6, "f", Types.StringType.get()),
                optional(7, "g", Types.StringType.get()),
                optional(8, "h", Types.DecimalType.of(5, 2)),
                optional(9, "i", Types.DecimalType.of(4, 1)),
                optional(10, "j", Types.ListType.ofRequired(11, Types.IntegerType.get())),
                optional(12, "k", Types.TimestampType.withoutZone()));
        Expression filter = Expressions.and(
                Expressions.equal("a", -1000L), Expressions.equal("e", 4294967295L), Expressions.equal("f", "bare"));
        assertThat(RandomRecords.comparable(file.read(new Projection(schema, null, TimeMapping.MILLIS, filter))))
                .isEqualTo(List.of(List.of(
                        OffsetDateTime.parse("1969-12-31T23:59:59.999Z"),
                        LocalTime.ofSecondOfDay(1),
                        -8,
                        65535,
                        4294967295L,
                        "bare",
                        "RED",
                        new BigDecimal("-0.01"),
                        new BigDecimal("25.6"),
                        List.of(1, 2),
                        LocalDateTime.parse("1970-01-02T00:00"))));
    }

    @Test
    void geometriesArriveAsTheirWellKnownBinary() throws IOException {
        Schema schema = new Schema(
                optional(1, "shape", Types.GeometryType.crs84()), optional(2, "place", Types.GeographyType.crs84()));
        ByteBuffer point = ByteBuffer.allocate(21)
                .put((byte) 0)
                .putInt(1)
                .putDouble(13.4)
                .putDouble(52.5)
                .flip();
        List<Record> records = List.of(GenericRecord.create(schema).copy("shape", point, "place", point));
        TestFile.assertSame(TestFile.write(FileFormat.PARQUET, schema, records).read(schema), records);
    }

    @ParameterizedTest
    @MethodSource("dev.lakeferry.source.testing.SharedTables#names")
    void eachFileOfOtherEnginesTablesMatchesIceberg(String name) throws IOException {
        Table table = SharedTables.load(name);
        int rows = 0;
        try (var tasks = table.newScan().planFiles()) {
            for (FileScanTask task : tasks) {
                var file = new TestFile(
                        table.io().newInputFile(task.file().location()),
                        task.file().format());
                List<Record> expected = file.readWithIceberg(table.schema());
                TestFile.assertSame(file.read(table.schema()), expected);
                rows += expected.size();
                for (var deletes : task.deletes()) {
                    if (deletes.equalityFieldIds() != null) {
                        Schema keys = TypeUtil.select(table.schema(), Set.copyOf(deletes.equalityFieldIds()));
                        var deleteFile = new TestFile(table.io().newInputFile(deletes.location()), deletes.format());
                        TestFile.assertSame(deleteFile.read(keys), deleteFile.readWithIceberg(keys));
                    }
                }
            }
        }
        assertThat(rows).isPositive();
    }
}
