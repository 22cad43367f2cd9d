package dev.lakeferry.sync;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.testing.SyncTestBase;
import dev.lakeferry.sync.testing.TargetRows;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.parquet.ParquetSchemaUtil;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.schema.MessageType;
import org.junit.jupiter.api.Test;

/** Damage in a file that sync would copy whole, with no decoding. */
class SyncDamagedFilesTest extends SyncTestBase {
    private static final int ROWS = 3000;

    private final Random random = new Random(1);

    /** Long enough for the file to be worth a copy. */
    private String noise() {
        byte[] bytes = new byte[500];
        random.nextBytes(bytes);
        return HexFormat.of().formatHex(bytes);
    }

    private static byte[] withZeros(byte[] whole, int start) {
        byte[] bytes = whole.clone();
        Arrays.fill(bytes, start, start + 4096, (byte) 0);
        return bytes;
    }

    private List<Long> sizesOfTargetFiles() throws IOException {
        try (Stream<Path> files = Files.walk(to())) {
            return files.filter(file -> file.getFileName().toString().startsWith("data-"))
                    .map(file -> file.toFile().length())
                    .toList();
        }
    }

    private void assertStopsUntilTheFileIsBack(TestTable source, Path file, List<byte[]> damaged) throws IOException {
        byte[] whole = Files.readAllBytes(file);
        for (byte[] bytes : damaged) {
            Files.write(file, bytes);
            assertFails(
                    this::sync, "Cannot read file", file.toString(), "of " + source.location(), "Put the file back");
            assertThat(TargetRows.rows(target())).isEmpty();
            assertThat(sizesOfTargetFiles()).doesNotContain((long) whole.length);
        }
        Files.write(file, whole);
        assertSyncs(source);
        assertThat(sizesOfTargetFiles()).as("the file is copied whole").contains((long) whole.length);
    }

    @Test
    void zerosInAPageOrOverItsHeaderAndBytesPastTheEndStopTheCopy() throws IOException {
        TestTable source = TestTable.create(from(), TestTable.KEYLESS_ORDERS, 2);
        source.append(LongStream.range(0, ROWS)
                .mapToObj(id -> source.row(id, "eu", 1, noise()))
                .toList());
        Path file = Path.of(URI.create(source.tasks().get(0).file().location()).getPath());
        byte[] whole = Files.readAllBytes(file);

        assertStopsUntilTheFileIsBack(
                source,
                file,
                List.of(
                        withZeros(whole, whole.length / 2),
                        withZeros(whole, 4),
                        Arrays.copyOf(whole, whole.length + 9)));
    }

    @Test
    void aFileWithNoChecksumsIsDecodedBeforeItsCopyIsKept() throws IOException {
        TestTable source = TestTable.create(from(), TestTable.KEYLESS_ORDERS, 2);
        MessageType schema = ParquetSchemaUtil.convert(source.table().schema(), "table");
        Path file = folder.resolve("imported.parquet");
        try (var writer = ExampleParquetWriter.builder(new LocalOutputFile(file))
                .withConf(new PlainParquetConfiguration())
                .withType(schema)
                .withCompressionCodec(CompressionCodecName.GZIP)
                .withPageWriteChecksumEnabled(false)
                .build()) {
            for (long id = 0; id < ROWS; id++) {
                writer.write(new SimpleGroup(schema).append("id", id).append("note", noise()));
            }
        }
        byte[] whole = Files.readAllBytes(file);
        DataFile imported = DataFiles.builder(source.table().spec())
                .withPath(file.toString())
                .withFormat(FileFormat.PARQUET)
                .withFileSizeInBytes(whole.length)
                .withRecordCount(ROWS)
                .build();
        source.table().newAppend().appendFile(imported).commit();

        assertStopsUntilTheFileIsBack(source, file, List.of(withZeros(whole, whole.length / 2)));
    }
}
