package dev.lakeferry.source.internal.format;

import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.source.internal.format.ParquetCopy.Result;
import dev.lakeferry.source.testing.RandomRecords;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.inmemory.InMemoryInputFile;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.parquet.bytes.BytesUtils;
import org.apache.parquet.column.ParquetProperties.WriterVersion;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.schema.MessageTypeParser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ParquetSpliceTest {
    private static final Schema NARROW = new Schema(
            required(1, "id", Types.LongType.get()),
            optional(2, "f", Types.FloatType.get()),
            optional(3, "ints", Types.ListType.ofOptional(10, Types.IntegerType.get())),
            required(4, "a", Types.DecimalType.of(5, 2)),
            optional(5, "b", Types.DecimalType.of(9, 2)),
            optional(6, "c", Types.DecimalType.of(18, 2)),
            optional(7, "d", Types.DecimalType.of(19, 2)));
    private static final Schema WIDE = new Schema(
            required(1, "id", Types.LongType.get()),
            optional(8, "added", Types.MapType.ofOptional(11, 12, Types.StringType.get(), Types.LongType.get())),
            optional(2, "f", Types.DoubleType.get()),
            optional(3, "longs", Types.ListType.ofOptional(10, Types.LongType.get())),
            optional(4, "b", Types.DecimalType.of(10, 2)),
            optional(5, "a", Types.DecimalType.of(19, 2)),
            optional(6, "c", Types.DecimalType.of(30, 2)),
            optional(7, "d", Types.DecimalType.of(38, 2)));

    @TempDir
    Path folder;

    private static TestFile write(Schema schema, int rows, Map<String, String> properties) throws IOException {
        return TestFile.write(FileFormat.PARQUET, schema, RandomRecords.of(schema, rows, 1), properties);
    }

    private static ParquetLayout layout(TestFile file, Schema columns) throws IOException {
        return ParquetLayout.of(ParquetFooter.read(file.source()), columns, Set.of());
    }

    /** The copy gives Iceberg's reader the same rows, and is a sound file that needs no further change. */
    private static void assertSpliced(TestFile file, Schema columns, Result expected) throws IOException {
        var out = new ByteArrayOutputStream();
        assertThat(ParquetCopy.splice(file.source(), layout(file, columns), out, () -> false))
                .isEqualTo(new ParquetCopy(expected, out.size()));

        var copy = new TestFile(new InMemoryInputFile(out.toByteArray()), FileFormat.PARQUET);
        TestFile.assertSame(copy.readWithIceberg(columns), file.read(columns));
        assertThat(layout(copy, columns).unchanged()).isTrue();
        ParquetFooter footer = ParquetFooter.read(copy.source());
        assertThat(ParquetCopy.copy(copy.source(), footer, OutputStream.nullOutputStream(), () -> false)
                        .result())
                .isEqualTo(expected);
    }

    @Test
    void everyWideningKeepsItsValuesInEachCodec() throws IOException {
        for (String codec : List.of("zstd", "snappy", "gzip", "uncompressed")) {
            Map<String, String> properties = new HashMap<>(TestFile.SMALL_PARTS);
            properties.put("write.parquet.compression-codec", codec);
            assertSpliced(write(NARROW, 1000, properties), WIDE, Result.CHECKED);
        }
    }

    @Test
    void aRowGroupMayOutgrowTheBufferAndAPageOfNulls() throws IOException {
        TestFile file = write(
                NARROW,
                45_000,
                Map.of(
                        "write.parquet.compression-codec", "uncompressed",
                        "write.parquet.bloom-filter-enabled.column.id", "true"));
        assertThat(layout(file, NARROW).unchanged()).as("with a Bloom filter").isFalse();
        assertThat(file.file().getLength()).isGreaterThan(2 << 20);
        assertSpliced(file, WIDE.select("id", "added", "d"), Result.CHECKED);
    }

    @Test
    void pagesOfTheSecondFormatAreWidened() throws IOException {
        Schema floats = new Schema(optional(1, "f", Types.ListType.ofOptional(2, Types.FloatType.get())));
        Schema doubles = new Schema(optional(1, "f", Types.ListType.ofOptional(2, Types.DoubleType.get())));
        for (var codec : List.of(CompressionCodecName.UNCOMPRESSED, CompressionCodecName.SNAPPY)) {
            for (boolean dictionary : List.of(true, false)) {
                TestFile file = ParquetFiles.rewrite(
                        folder,
                        write(floats, 500, Map.of()),
                        writer -> writer.withWriterVersion(WriterVersion.PARQUET_2_0)
                                .withPageRowCountLimit(10)
                                .withDictionaryEncoding(dictionary)
                                .withCompressionCodec(codec));
                assertSpliced(file, doubles, Result.CHECKED);
            }
        }
    }

    @Test
    void aFileWithNoChecksumsIsNotVouchedFor() throws IOException {
        assertSpliced(
                ParquetFiles.rewrite(
                        folder, write(NARROW, 300, Map.of()), writer -> writer.withPageWriteChecksumEnabled(false)),
                WIDE,
                Result.UNCHECKED);
    }

    @Test
    void zerosAnywhereAmongThePagesAndTheirHeadersAndIndexesAreFound() throws IOException {
        TestFile file = write(NARROW, 300, TestFile.SMALL_PARTS);
        ParquetLayout layout = layout(file, WIDE);
        byte[] whole = file.bytes();
        int footerStart = whole.length - 8 - BytesUtils.readIntLittleEndian(whole, whole.length - 8);
        for (int start = 0; start + 128 <= footerStart; start += 37) {
            byte[] bytes = whole.clone();
            Arrays.fill(bytes, start, start + 128, (byte) 0);
            var damaged = new TestFile(new InMemoryInputFile(bytes), FileFormat.PARQUET, file.rowCount());
            assertThat(ParquetCopy.splice(damaged.source(), layout, OutputStream.nullOutputStream(), () -> false)
                            .result())
                    .as("zeros from byte %s", start)
                    .isEqualTo(Result.UNSOUND);
        }
    }

    @Test
    void aMissingColumnIsFilledWithNullsOnlyIfIcebergReadsNulls() {
        String file = "required int64 id = 1; optional group s = 2 { optional int32 x = 3; }";
        NestedField added = optional(9, "added", Types.IntegerType.get());

        assertThat(copyable(file, added, Set.of())).isTrue();
        assertThat(copyable(file, added, Set.of(9))).as("a partition value").isFalse();
        for (NestedField decoded : List.of(
                added.asRequired(),
                NestedField.from(added).withInitialDefault(Literal.of(1)).build(),
                optional(3, "moved", Types.IntegerType.get()),
                optional(9, "around", Types.StructType.of(optional(3, "x", Types.IntegerType.get()))),
                optional(9, "added", Types.TimeType.get()),
                optional(2, "s", Types.StructType.of(optional(3, "x", Types.IntegerType.get()), added)))) {
            assertThat(copyable(file, decoded, Set.of())).as("%s", decoded).isFalse();
        }
    }

    @Test
    void aColumnThatIsStoredInADoubtfulWayIsDecoded() {
        Type ints = Types.ListType.ofOptional(3, Types.IntegerType.get());
        Map<String, Type> decoded = Map.of(
                "optional int32 c;", Types.IntegerType.get(),
                "optional int32 c = 2; optional int32 twin = 2;", Types.IntegerType.get(),
                "optional int32 c (INTEGER(32,false)) = 2;", Types.LongType.get(),
                "optional int64 c = 2;", Types.IntegerType.get(),
                "optional int96 c = 2;", Types.TimestampType.withZone(),
                "optional int64 c (TIMESTAMP(MILLIS,true)) = 2;", Types.TimestampType.withZone(),
                "optional int64 c (TIMESTAMP(NANOS,true)) = 2;", Types.TimestampNanoType.withZone(),
                "optional int32 c (DECIMAL(5,1)) = 2;", Types.DecimalType.of(9, 2),
                "optional fixed_len_byte_array(3) c (DECIMAL(5,2)) = 2;", Types.DecimalType.of(9, 2),
                "optional group c (LIST) = 2 { repeated int32 array = 3; }", ints);
        decoded.forEach((column, type) -> assertThat(
                        copyable("required int64 id = 1; " + column, optional(2, "c", type), Set.of()))
                .as(column)
                .isFalse());

        String file = "required int64 id = 1; optional int32 c (INTEGER(16,true)) = 2;";
        assertThat(copyable(file, optional(2, "c", Types.LongType.get()), Set.of()))
                .isTrue();
        assertThat(copyable(file, required(2, "c", Types.LongType.get()), Set.of()))
                .isFalse();
    }

    private static boolean copyable(String columns, NestedField second, Set<Integer> constants) {
        var file = MessageTypeParser.parseMessageType("message table { %s }".formatted(columns));
        return CopiedSchema.of(file, new Schema(NARROW.findField(1), second), constants) != null;
    }
}
