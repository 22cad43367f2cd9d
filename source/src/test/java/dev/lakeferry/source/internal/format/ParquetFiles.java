package dev.lakeferry.source.internal.format;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.iceberg.FileFormat;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.convert.GroupRecordConverter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.io.ColumnIOFactory;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.schema.MessageType;

/** Parquet files as writers other than Iceberg's make them. */
final class ParquetFiles {
    private ParquetFiles() {}

    static TestFile write(
            Path folder, MessageType schema, List<Group> rows, UnaryOperator<ExampleParquetWriter.Builder> options)
            throws IOException {
        Path path = folder.resolve(UUID.randomUUID() + ".parquet");
        var builder = ExampleParquetWriter.builder(new LocalOutputFile(path)).withConf(new PlainParquetConfiguration());
        try (var writer = options.apply(builder.withType(schema)).build()) {
            for (Group row : rows) {
                writer.write(row);
            }
        }
        return new TestFile(org.apache.iceberg.Files.localInput(path.toFile()), FileFormat.PARQUET);
    }

    static TestFile rewrite(Path folder, TestFile file, UnaryOperator<ExampleParquetWriter.Builder> options)
            throws IOException {
        try (var stream = file.file().newStream();
                var reader = new ParquetInput(stream, file.file().getLength()).open()) {
            MessageType schema = reader.getFileMetaData().getSchema();
            List<Group> rows = new ArrayList<>();
            for (PageReadStore pages = reader.readNextRowGroup(); pages != null; pages = reader.readNextRowGroup()) {
                var records = new ColumnIOFactory()
                        .getColumnIO(schema)
                        .getRecordReader(pages, new GroupRecordConverter(schema));
                Stream.generate(records::read).limit(pages.getRowCount()).forEach(rows::add);
            }
            return write(folder, schema, rows, options);
        }
    }

    /** The encodings of each column chunk's data pages. */
    static List<Set<Encoding>> encodings(TestFile file) throws IOException {
        try (var stream = file.file().newStream();
                var reader = new ParquetInput(stream, file.file().getLength()).open()) {
            return reader.getRowGroups().stream()
                    .flatMap(group -> group.getColumns().stream())
                    .map(chunk -> chunk.getEncodingStats().getDataEncodings())
                    .toList();
        }
    }
}
