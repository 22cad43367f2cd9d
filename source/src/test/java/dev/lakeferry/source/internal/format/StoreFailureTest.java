package dev.lakeferry.source.internal.format;

import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.anyInt;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.doReturn;
import static org.mockito.Mockito.spy;

import dev.lakeferry.common.Refusal;
import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.SocketException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.fs.ChecksumException;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Schema;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.SeekableInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A store that fails in the middle of a sound file must never pass for damage, which would stop the job for good. */
class StoreFailureTest {
    private static final Schema SCHEMA = TestFile.NOISE;
    private static final List<Callable<Integer>> OUTAGES = List.of(
            () -> -1,
            () -> {
                throw new EOFException("Premature end of the response");
            },
            () -> {
                throw new UncheckedIOException(new SocketException("Connection reset"));
            });

    /** The file in a store that answers so after this many good reads. */
    private static TestFile failing(TestFile file, int goodReads, Callable<Integer> answer) throws IOException {
        var left = new AtomicInteger(goodReads);
        SeekableInputStream stream = spy(file.file().newStream());
        doAnswer(read -> left.getAndDecrement() > 0 ? read.callRealMethod() : answer.call())
                .when(stream)
                .read(any(), anyInt(), anyInt());
        InputFile input = spy(file.file());
        doReturn(stream).when(input).newStream();
        return new TestFile(input, file.format(), file.rowCount());
    }

    @ParameterizedTest
    @EnumSource(names = {"PARQUET", "ORC", "AVRO"})
    void anOutageAtAnyPointOfAReadMayBeRetried(FileFormat format) throws IOException {
        TestFile file = TestFile.large(format);
        for (Callable<Integer> outage : OUTAGES) {
            for (int goodReads = 0; goodReads < 5; goodReads++) {
                TestFile failing = failing(file, goodReads, outage);
                assertThatThrownBy(() -> failing.read(SCHEMA), "after %s reads", goodReads)
                        .isInstanceOf(IOException.class)
                        .hasMessageStartingWith(
                                "Cannot read file " + file.file().location() + " of orders");
            }
        }
    }

    @Test
    void anOutageOfEitherStoreDuringACopyMayBeRetried() throws IOException {
        TestFile file = TestFile.large(FileFormat.PARQUET);
        ParquetFooter footer = ParquetFooter.read(file.source());
        for (Callable<Integer> outage : OUTAGES) {
            SourceFile failing = failing(file, 0, outage).source();
            assertThatThrownBy(() -> ParquetCopy.copy(failing, footer, OutputStream.nullOutputStream(), () -> false))
                    .isInstanceOf(IOException.class)
                    .hasMessageStartingWith("Cannot read file");
        }
        OutputStream closed = OutputStream.nullOutputStream();
        closed.close();
        assertThatThrownBy(() -> ParquetCopy.copy(file.source(), footer, closed, () -> false))
                .isInstanceOf(IOException.class)
                .hasMessage("Stream closed");
    }

    @Test
    void aFailureOfTheStoresOwnChecksumIsDamage() throws IOException {
        TestFile failing = failing(TestFile.large(FileFormat.PARQUET), 2, () -> {
            throw new ChecksumException("Checksum error", 512);
        });
        assertThatThrownBy(() -> failing.read(SCHEMA))
                .isInstanceOf(Refusal.class)
                .hasMessageContaining("it is damaged");
    }
}
