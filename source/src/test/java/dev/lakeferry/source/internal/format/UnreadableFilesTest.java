package dev.lakeferry.source.internal.format;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.common.Refusal;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.inmemory.InMemoryInputFile;
import org.apache.iceberg.types.Types;
import org.apache.orc.EncryptionAlgorithm;
import org.apache.orc.InMemoryKeystore;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.crypto.FileEncryptionProperties;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.Util;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Sound files that need a codec or a key which is not here. */
class UnreadableFilesTest {
    private static final Schema SCHEMA = new Schema(optional(1, "n", Types.IntegerType.get()));
    private static final byte[] KEY = "0123456789abcdef".getBytes(ISO_8859_1);

    @TempDir
    Path folder;

    private static TestFile write(FileFormat format, Map<String, String> properties) throws IOException {
        return TestFile.write(
                format, SCHEMA, List.of(GenericRecord.create(SCHEMA).copy("n", 7)), properties);
    }

    private static TestFile oneRow(byte[] bytes, FileFormat format) {
        return new TestFile(new InMemoryInputFile(bytes), format, 1);
    }

    private static void assertRefused(TestFile file, String cause) {
        assertThatThrownBy(() -> file.read(SCHEMA))
                .isInstanceOf(Refusal.class)
                .hasMessageStartingWith("Cannot read file " + file.file().location() + " of orders")
                .hasMessageContainingAll(cause, "Rewrite the file");
    }

    /** The codec cannot be here to write with, so only the footer names it. */
    @ParameterizedTest
    @EnumSource(names = {"BROTLI", "LZO"})
    void aParquetCodecThatIsMissingIsNamed(CompressionCodec codec) throws IOException {
        byte[] bytes = write(FileFormat.PARQUET, Map.of()).bytes();
        int length = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getInt(bytes.length - 8);
        int start = bytes.length - 8 - length;
        FileMetaData footer = Util.readFileMetaData(new ByteArrayInputStream(bytes, start, length));
        footer.getRow_groups().get(0).getColumns().get(0).getMeta_data().setCodec(codec);
        var changed = new ByteArrayOutputStream();
        Util.writeFileMetaData(footer, changed);
        System.arraycopy(changed.toByteArray(), 0, bytes, start, length);

        assertRefused(oneRow(bytes, FileFormat.PARQUET), "compressed with " + codec);
    }

    @ParameterizedTest
    @EnumSource(names = {"LZ4_RAW", "ZSTD"})
    void theSameRowsInACodecThatIsHereAreRead(CompressionCodecName codec) throws IOException {
        TestFile file = ParquetFiles.rewrite(
                folder, write(FileFormat.PARQUET, Map.of()), writer -> writer.withCompressionCodec(codec));
        assertThat(ImportedFiles.values(file.read(SCHEMA))).isEqualTo(List.of(List.of(7)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"xz", "brotli"})
    void anAvroCodecThatIsMissingIsNamed(String codec) throws IOException {
        String file = new String(
                write(FileFormat.AVRO, Map.of("write.avro.compression-codec", "gzip"))
                        .bytes(),
                ISO_8859_1);
        // Avro puts twice its length before a string.
        String changed = file.replace((char) 14 + "deflate", (char) (2 * codec.length()) + codec);
        assertRefused(oneRow(changed.getBytes(ISO_8859_1), FileFormat.AVRO), "compressed with " + codec);
    }

    @Test
    void anOrcCodecThatIsMissingIsNamed() throws IOException {
        byte[] bytes = write(FileFormat.ORC, Map.of()).bytes();
        // In the postscript, field 2 is the codec: 1 for zlib, and 6 for Brotli.
        int codec = new String(bytes, ISO_8859_1).indexOf("\u0010\u0001", bytes.length - 1 - bytes[bytes.length - 1]);
        bytes[codec + 1] = 6;
        assertRefused(oneRow(bytes, FileFormat.ORC), "compressed with Brotli");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anEncryptedParquetFileIsRefused(boolean plainFooter) throws IOException {
        MessageType schema = MessageTypeParser.parseMessageType("message m { optional int32 n = 1; }");
        var encryption = FileEncryptionProperties.builder(KEY);
        Path path = folder.resolve("encrypted.parquet");
        try (var writer = ExampleParquetWriter.builder(new LocalOutputFile(path))
                .withConf(new PlainParquetConfiguration())
                .withType(schema)
                .withEncryption((plainFooter ? encryption.withPlaintextFooter() : encryption).build())
                .build()) {
            writer.write(new SimpleGroup(schema).append("n", 7));
        }
        TestFile file = oneRow(Files.readAllBytes(path), FileFormat.PARQUET);

        assertRefused(file, "it is encrypted");
        assertThatThrownBy(() -> ParquetFooter.read(file.source()))
                .isInstanceOf(Refusal.class)
                .hasMessageContaining("it is encrypted");
    }

    @Test
    void anEncryptedOrcColumnIsRefusedAndNotReadAsItsMask() throws IOException {
        var keys = new InMemoryKeystore().addKey("pii", EncryptionAlgorithm.AES_CTR_128, KEY);
        Path path = ImportedFiles.writeOrc(
                folder,
                "struct<n:int>",
                columns -> {},
                options -> options.setKeyProvider(keys).encrypt("pii:n"));
        assertRefused(oneRow(Files.readAllBytes(path), FileFormat.ORC), "it is encrypted");
    }
}
