package dev.lakeferry.source.internal.format;

import dev.lakeferry.source.testing.RandomRecords;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Files;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.inmemory.InMemoryInputFile;
import org.apache.orc.OrcFile;
import org.apache.orc.TypeDescription;
import org.apache.orc.storage.ql.exec.vector.ColumnVector;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;

/** Small files from each format's own writer, which knows nothing of Iceberg. */
final class ImportedFiles {
    private ImportedFiles() {}

    static List<?> values(List<Record> records) {
        return (List<?>) RandomRecords.comparable(records);
    }

    static TestFile parquet(Path folder, String fields, List<Consumer<Group>> rows) throws IOException {
        MessageType schema = MessageTypeParser.parseMessageType("message m {" + fields + "}");
        List<Group> groups = new ArrayList<>();
        for (Consumer<Group> fill : rows) {
            Group row = new SimpleGroup(schema);
            fill.accept(row);
            groups.add(row);
        }
        return ParquetFiles.write(folder, schema, groups, writer -> writer);
    }

    /** One row; the fields and the row are in Avro's JSON. */
    static TestFile avro(String fields, String row) throws IOException {
        var schema = new org.apache.avro.Schema.Parser()
                .parse("{\"type\": \"record\", \"name\": \"row\", \"fields\": [" + fields + "]}");
        var bytes = new ByteArrayOutputStream();
        try (var writer = new DataFileWriter<>(new GenericDatumWriter<>(schema)).create(schema, bytes)) {
            writer.append(new GenericDatumReader<>(schema)
                    .read(null, DecoderFactory.get().jsonDecoder(schema, row)));
        }
        return new TestFile(new InMemoryInputFile(bytes.toByteArray()), FileFormat.AVRO);
    }

    /** One row. */
    static TestFile orc(Path folder, String type, Consumer<ColumnVector[]> fill) throws IOException {
        return new TestFile(
                Files.localInput(
                        writeOrc(folder, type, fill, options -> options).toFile()),
                FileFormat.ORC);
    }

    static Path writeOrc(
            Path folder, String type, Consumer<ColumnVector[]> fill, UnaryOperator<OrcFile.WriterOptions> options)
            throws IOException {
        var schema = TypeDescription.fromString(type);
        Path path = folder.resolve(UUID.randomUUID() + ".orc");
        try (var writer = OrcFile.createWriter(
                new org.apache.hadoop.fs.Path(path.toUri()),
                options.apply(OrcFile.writerOptions(new Configuration()).setSchema(schema)))) {
            var batch = schema.createRowBatch();
            batch.reset();
            fill.accept(batch.cols);
            batch.size = 1;
            writer.addRowBatch(batch);
        }
        return path;
    }
}
