package dev.lakeferry.source.internal.format;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.source.internal.record.RecordConverter;
import dev.lakeferry.source.model.StoredFile;
import dev.lakeferry.source.model.TimeMapping;
import dev.lakeferry.source.testing.RandomRecords;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Random;
import java.util.UUID;
import java.util.function.Function;
import org.apache.flink.table.data.RowData;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.avro.Avro;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.orc.GenericOrcWriter;
import org.apache.iceberg.encryption.EncryptedFiles;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.formats.FormatModelRegistry;
import org.apache.iceberg.inmemory.InMemoryFileIO;
import org.apache.iceberg.inmemory.InMemoryOutputFile;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FileAppender;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.orc.ORC;
import org.apache.iceberg.types.Types;

/** A data file, and the ways in which the tests read one. */
record TestFile(InputFile file, FileFormat format, long rowCount) {
    /** Makes row groups, stripes and pages of a few hundred rows. Avro's blocks are 64 KB whatever is asked. */
    static final Map<String, String> SMALL_PARTS = Map.of(
            "write.parquet.row-group-size-bytes", "20000",
            "write.parquet.page-row-limit", "70",
            "write.orc.stripe-size-bytes", "1000",
            "orc.rows.between.memory.checks", "1",
            "write.orc.vectorized.batch-size", "200");

    static final Schema NOISE = new Schema(
            Types.NestedField.required(1, "id", Types.LongType.get()),
            Types.NestedField.required(2, "noise", Types.BinaryType.get()));

    record Row(long position, Record record) {}

    TestFile(InputFile file, FileFormat format) throws IOException {
        this(file, format, countRows(file, format));
    }

    private static long countRows(InputFile file, FileFormat format) throws IOException {
        if (format == FileFormat.AVRO) {
            return Avro.rowCount(file);
        }
        try (var stream = file.newStream()) {
            return format == FileFormat.ORC
                    ? OrcInput.open(stream, file.getLength()).getNumberOfRows()
                    : new ParquetInput(stream, file.getLength()).open().getRecordCount();
        }
    }

    static TestFile write(FileFormat format, Schema schema, List<Record> records) throws IOException {
        return write(format, schema, records, SMALL_PARTS);
    }

    static TestFile write(FileFormat format, Schema schema, List<Record> records, Map<String, String> properties)
            throws IOException {
        var out = new InMemoryOutputFile("memory:/" + UUID.randomUUID());
        if (format == FileFormat.ORC) {
            // An appender, because Iceberg's data writer fails on the metrics of a variant in ORC.
            try (FileAppender<Record> appender = ORC.write(out)
                    .schema(schema)
                    .createWriterFunc(GenericOrcWriter::buildWriter)
                    .setAll(properties)
                    .build()) {
                appender.addAll(records);
            }
            return new TestFile(out.toInputFile(), format);
        }
        try (var writer = FormatModelRegistry.<Record, Object>dataWriteBuilder(
                        format, Record.class, EncryptedFiles.plainAsEncryptedOutput(out))
                .schema(schema)
                .spec(PartitionSpec.unpartitioned())
                .setAll(properties)
                .build()) {
            writer.write(records);
        }
        return new TestFile(out.toInputFile(), format);
    }

    /** 1,500 rows of {@link #NOISE} in 3 MB, which is too much to be fetched in one piece. */
    static TestFile large(FileFormat format) throws IOException {
        var random = new Random(1);
        List<Record> records = new ArrayList<>();
        for (long id = 0; id < 1_500; id++) {
            byte[] noise = new byte[2_000];
            random.nextBytes(noise);
            records.add(GenericRecord.create(NOISE).copy("id", id, "noise", ByteBuffer.wrap(noise)));
        }
        return write(format, NOISE, records);
    }

    static Projection projection(Schema schema) {
        return new Projection(schema, null, TimeMapping.MILLIS, Expressions.alwaysTrue());
    }

    static RowPositions only(NavigableSet<Long> positions) {
        return new RowPositions() {
            @Override
            public boolean contains(long position) {
                return positions.contains(position);
            }

            @Override
            public boolean containsAll(long from, long to) {
                return positions.subSet(from, to).size() == to - from;
            }

            @Override
            public boolean containsAny(long from, long to) {
                return !positions.subSet(from, to).isEmpty();
            }
        };
    }

    static void assertSame(List<Record> actual, List<Record> expected) {
        assertThat(actual).hasSameSizeAs(expected);
        for (int row = 0; row < expected.size(); row++) {
            assertThat(RandomRecords.comparable(actual.get(row)))
                    .as("row %s", row)
                    .isEqualTo(RandomRecords.comparable(expected.get(row)));
        }
    }

    /** All the batches, for use after the file is closed. */
    static List<RowBatch> batches(FileSlice slice, Projection projection, RowPositions wanted) throws IOException {
        List<RowBatch> batches = new ArrayList<>();
        try (FileRows rows = FileReaders.open(slice, projection, wanted)) {
            for (RowBatch batch = rows.next(); batch != null; batch = rows.next()) {
                assertThat(batch.size()).isPositive();
                batches.add(batch);
            }
            assertThat(rows.next()).isNull();
        }
        return batches;
    }

    static List<Row> rows(FileSlice slice, Projection projection, RowPositions wanted) throws IOException {
        Function<RowData, Record> records = RecordConverter.converter(projection.schema(), projection.time());
        List<Row> rows = new ArrayList<>();
        for (RowBatch batch : batches(slice, projection, wanted)) {
            for (int i = 0; i < batch.size(); i++) {
                rows.add(new Row(batch.position(i), records.apply(batch.row(i))));
            }
            batch.recycle();
        }
        return rows;
    }

    static List<Record> records(List<Row> rows) {
        return rows.stream().map(Row::record).toList();
    }

    /** The file as one of a table named "orders". */
    SourceFile source() {
        var io = new InMemoryFileIO() {
            private static final long serialVersionUID = 1L;

            @Override
            public InputFile newInputFile(String location) {
                return file;
            }
        };
        return new SourceFile("orders", io, new StoredFile(file.location(), format, file.getLength(), rowCount, 1));
    }

    FileSlice whole() {
        return whole(Map.of());
    }

    FileSlice whole(Map<Integer, ?> constants) {
        return new FileSlice(source(), 0, file.getLength(), constants);
    }

    FileSlice slice(long start, long end) {
        return new FileSlice(source(), start, end - start, Map.of());
    }

    List<Record> read(Schema schema) throws IOException {
        return read(projection(schema));
    }

    List<Record> read(Projection projection) throws IOException {
        return records(rows(whole(), projection, RowPositions.ALL));
    }

    List<Record> readWithIceberg(Schema schema) throws IOException {
        try (CloseableIterable<Record> records = FormatModelRegistry.<Record, Object>readBuilder(
                        format, Record.class, file)
                .project(schema)
                .build()) {
            List<Record> list = new ArrayList<>();
            records.forEach(list::add);
            return list;
        }
    }

    byte[] bytes() throws IOException {
        try (InputStream in = file.newStream()) {
            return in.readAllBytes();
        }
    }
}
