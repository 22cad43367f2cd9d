package dev.lakeferry.source.internal.format;

import static dev.lakeferry.source.testing.RandomRecords.ALL_TYPES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.source.internal.format.ParquetCopy.Result;
import dev.lakeferry.source.testing.RandomRecords;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.CancellationException;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Schema;
import org.apache.iceberg.inmemory.InMemoryInputFile;
import org.apache.parquet.column.ParquetProperties.WriterVersion;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ParquetCopyTest {
    private static final Schema SCHEMA = ALL_TYPES.select("id", "time", "times");

    @TempDir
    Path folder;

    private static TestFile write(int rows) throws IOException {
        return TestFile.write(FileFormat.PARQUET, SCHEMA, RandomRecords.of(SCHEMA, rows, 1));
    }

    private static void assertCopied(TestFile file, Result expected) throws IOException {
        var out = new ByteArrayOutputStream();
        assertThat(ParquetCopy.copy(file.source(), ParquetFooter.read(file.source()), out, () -> false)
                        .result())
                .isEqualTo(expected);
        assertThat(Arrays.equals(out.toByteArray(), file.bytes())).isTrue();
    }

    @Test
    void aSoundFileIsCopiedByteForByte() throws IOException {
        TestFile large = TestFile.write(
                FileFormat.PARQUET,
                SCHEMA,
                RandomRecords.of(SCHEMA, 40_000, 1),
                Map.of(
                        "write.parquet.compression-codec", "uncompressed",
                        "write.parquet.page-row-limit", "10",
                        "write.parquet.bloom-filter-enabled.column.id", "true"));
        assertThat(large.file().getLength()).isGreaterThan(2 << 20);
        assertCopied(large, Result.CHECKED);
        assertCopied(write(3000), Result.CHECKED);
        assertCopied(
                ParquetFiles.rewrite(folder, write(300), writer -> writer.withWriterVersion(WriterVersion.PARQUET_2_0)),
                Result.CHECKED);
    }

    @Test
    void aFileWithNoChecksumsIsNotVouchedFor() throws IOException {
        assertCopied(
                ParquetFiles.rewrite(folder, write(300), writer -> writer.withPageWriteChecksumEnabled(false)),
                Result.UNCHECKED);
    }

    @Test
    void zerosAnywhereAmongThePagesAndTheirHeadersAndIndexesAreFound() throws IOException {
        TestFile file = write(300);
        ParquetFooter footer = ParquetFooter.read(file.source());
        byte[] whole = file.bytes();
        int footerStart = whole.length
                - 8
                - ByteBuffer.wrap(whole).order(ByteOrder.LITTLE_ENDIAN).getInt(whole.length - 8);
        for (int start = 0; start + 128 <= footerStart; start += 23) {
            byte[] bytes = whole.clone();
            Arrays.fill(bytes, start, start + 128, (byte) 0);
            var damaged = new TestFile(new InMemoryInputFile(bytes), FileFormat.PARQUET, file.rowCount());
            assertThat(ParquetCopy.copy(damaged.source(), footer, OutputStream.nullOutputStream(), () -> false)
                            .result())
                    .as("zeros from byte %s", start)
                    .isEqualTo(Result.UNSOUND);
        }
    }

    @Test
    void aCopyCanBeCancelled() throws IOException {
        SourceFile file = write(10).source();
        assertThatThrownBy(() ->
                        ParquetCopy.copy(file, ParquetFooter.read(file), OutputStream.nullOutputStream(), () -> true))
                .isInstanceOf(CancellationException.class);
    }
}
