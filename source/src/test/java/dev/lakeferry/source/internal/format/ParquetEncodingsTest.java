package dev.lakeferry.source.internal.format;

import static dev.lakeferry.source.internal.format.TestFile.assertSame;
import static dev.lakeferry.source.internal.format.TestFile.projection;
import static dev.lakeferry.source.testing.RandomRecords.ALL_TYPES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.source.model.TimeMapping;
import dev.lakeferry.source.testing.RandomRecords;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetWriter;
import org.apache.iceberg.inmemory.InMemoryInputFile;
import org.apache.iceberg.inmemory.InMemoryOutputFile;
import org.apache.iceberg.io.FileAppender;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.parquet.ParquetSchemaUtil;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.parquet.bytes.HeapByteBufferAllocator;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.ParquetProperties.WriterVersion;
import org.apache.parquet.column.values.rle.RunLengthBitPackingHybridEncoder;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ParquetEncodingsTest {
    private static final Schema SCHEMA =
            TypeUtil.selectNot(ALL_TYPES, Set.of(22, 25, 26, 27, 35, 36, 37, 38, 39, 40, 41, 42));

    @TempDir
    Path folder;

    /** Each case: page version, dictionary bytes (0 for none), byte-stream split, codec, and what it must give. */
    @ParameterizedTest
    @CsvSource({
        "v1, 0, false, UNCOMPRESSED, PLAIN",
        "v1, 1000000, false, SNAPPY, PLAIN_DICTIONARY",
        "v1, 300, false, ZSTD, PLAIN_DICTIONARY PLAIN",
        "v1, 0, true, GZIP, BYTE_STREAM_SPLIT",
        "v2, 0, false, ZSTD, DELTA_BYTE_ARRAY",
        "v2, 0, false, LZ4_RAW, DELTA_BINARY_PACKED",
        "v2, 300, false, SNAPPY, RLE_DICTIONARY DELTA_BYTE_ARRAY",
        "v2, 300, true, UNCOMPRESSED, RLE_DICTIONARY BYTE_STREAM_SPLIT",
    })
    void everyEncodingGivesWhatWasWritten(
            String version, int dictionary, boolean split, CompressionCodecName codec, String encodings)
            throws IOException {
        var random = new Random(Objects.hash(version, dictionary, split, codec.name()));
        List<Record> records = RandomRecords.of(SCHEMA, 4500, random.nextLong());
        TestFile file = ParquetFiles.rewrite(
                folder,
                TestFile.write(FileFormat.PARQUET, SCHEMA, records, Map.of()),
                (ExampleParquetWriter.Builder writer) -> {
                    if (split) {
                        List.of("id", "f", "d", "day", "uuid", "dec38")
                                .forEach(name -> writer.withByteStreamSplitEncoding(name, true));
                    }
                    return writer.withWriterVersion(WriterVersion.fromString(version))
                            .withDictionaryEncoding(dictionary > 0)
                            .withDictionaryPageSize(Math.max(64, dictionary))
                            .withCompressionCodec(codec)
                            .withRowGroupRowCountLimit(4200)
                            .withPageSize(dictionary == 300 ? 500 : 20_000);
                });
        List<Encoding> expected =
                Stream.of(encodings.split(" ")).map(Encoding::valueOf).toList();
        assertThat(ParquetFiles.encodings(file)).anyMatch(chunk -> chunk.containsAll(expected));

        assertSame(file.read(SCHEMA), records);
        var wanted = new TreeSet<Long>();
        random.longs(1500, 2100, records.size()).forEach(wanted::add);
        List<TestFile.Row> rows = TestFile.rows(file.whole(), projection(SCHEMA), TestFile.only(wanted));
        assertThat(rows.stream().map(TestFile.Row::position).toList()).isEqualTo(List.copyOf(wanted));
        assertSame(
                TestFile.records(rows),
                wanted.stream().map(p -> records.get(p.intValue())).toList());
    }

    @Test
    void everyFlatTypeThatIcebergWritesIsVectorised() {
        MessageType stored = ParquetSchemaUtil.convert(ALL_TYPES, "table");
        for (int i = 0; i < stored.getFieldCount(); i++) {
            NestedField field = ALL_TYPES.columns().get(i);
            if (field.type().isPrimitiveType()) {
                assertThat(FlatType.of(field.type(), stored.getType(i).asPrimitiveType(), TimeMapping.MILLIS, "c"))
                        .as("%s", field)
                        .isNotNull();
            }
        }
    }

    @Test
    void shreddedVariantsArePutTogetherAgain() throws IOException {
        Schema schema = ALL_TYPES.select("id", "variant");
        MessageType shredded = MessageTypeParser.parseMessageType(
                "message m { optional group typed_value { required group n { optional binary value; optional int64 typed_value; } } }");
        List<Record> records = RandomRecords.of(schema, 300, 14);
        var out = new InMemoryOutputFile();
        try (FileAppender<Record> appender = Parquet.write(out)
                .schema(schema)
                .variantShreddingFunc((id, name) -> shredded.getType(0))
                .createWriterFunc(GenericParquetWriter::create)
                .build()) {
            appender.addAll(records);
        }
        var file = new TestFile(out.toInputFile(), FileFormat.PARQUET);
        assertSame(file.read(schema), records);
        assertSame(file.read(schema.select("id")), file.readWithIceberg(schema.select("id")));
    }

    @Test
    void runsOfEveryWidthDecode() throws IOException {
        var random = new Random(8);
        for (int width = 0; width <= 32; width++) {
            int[] values = new int[1000];
            try (var encoder = new RunLengthBitPackingHybridEncoder(width, 64, 1024, new HeapByteBufferAllocator())) {
                for (int i = 0; i < values.length; i++) {
                    boolean repeat = i % 100 > 60;
                    values[i] = repeat ? values[i - 1] : (int) (random.nextLong() & ((1L << width) - 1));
                    encoder.writeInt(values[i]);
                }
                var decoder = new HybridDecoder(ParquetCodecs.buffer(encoder.toBytes()), width);
                for (int done = 0; done < values.length; ) {
                    int[] part = new int[Math.min(values.length - done, 1 + random.nextInt(90))];
                    decoder.read(part, part.length);
                    assertThat(part).isEqualTo(Arrays.copyOfRange(values, done, done + part.length));
                    done += part.length;
                }
            }
        }
    }

    @Test
    void hugeValuesThatShareAPrefixComeInSmallBatches() throws IOException {
        Schema schema = ALL_TYPES.select("text");
        String huge = "x".repeat(400_000);
        List<Record> records = IntStream.range(0, 30)
                .<Record>mapToObj(i -> GenericRecord.create(schema).copy("text", huge + i))
                .toList();
        TestFile file = ParquetFiles.rewrite(
                folder,
                TestFile.write(FileFormat.PARQUET, schema, records),
                writer -> writer.withWriterVersion(WriterVersion.PARQUET_2_0).withDictionaryEncoding(false));
        assertThat(TestFile.batches(file.whole(), projection(schema), RowPositions.ALL))
                .allMatch(batch -> batch.size() <= 11);
    }

    @Test
    void aFlippedBitInAPageIsAnErrorAndNotAWrongValue() throws IOException {
        Schema schema = ALL_TYPES.select("id");
        byte[] bytes = ParquetFiles.rewrite(
                        folder,
                        TestFile.write(FileFormat.PARQUET, schema, RandomRecords.of(schema, 500, 9)),
                        writer -> writer.withDictionaryEncoding(false))
                .bytes();
        bytes[1000] ^= 1;
        assertThatThrownBy(() -> new TestFile(new InMemoryInputFile(bytes), FileFormat.PARQUET).read(schema))
                .isInstanceOf(Refusal.class)
                .hasMessageContaining("CRC");
    }
}
