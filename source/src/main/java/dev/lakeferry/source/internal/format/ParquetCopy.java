package dev.lakeferry.source.internal.format;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.function.BooleanSupplier;
import java.util.zip.CRC32;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.function.ThrowingRunnable;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.Util;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.internal.hadoop.metadata.IndexReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Copies a Parquet file for sync. In the same pass over its bytes it checks each page against its checksum, and the
 * pages against the footer. Nothing is decompressed.
 */
@Internal
public final class ParquetCopy {
    private static final Logger LOG = LoggerFactory.getLogger(ParquetCopy.class);
    private static final int BUFFER_BYTES = 1 << 20;
    private static final int MAGIC = 0x50415231; // PAR1

    /** What the pass has shown. */
    public enum Result {
        /** The copy is whole, and every page has its checksum. */
        CHECKED,
        /** The copy is whole and well formed, but some page has no checksum, so only decoding can show damage. */
        UNCHECKED,
        /**
         * The copy was given up. Decoding the file names its damage, or gives its rows if they are unharmed, as when
         * only a page index is broken.
         */
        UNSOUND
    }

    private record Part(long start, ThrowingRunnable<IOException> check) {}

    private final CopyingStream in;
    private final CRC32 crc = new CRC32();
    private boolean everyPageChecked = true;

    private ParquetCopy(CopyingStream in) {
        this.in = in;
    }

    /** Writes the file to {@code out}. Once {@code cancelled} holds, it ends in a {@link CancellationException}. */
    public static Result copy(SourceFile file, ParquetFooter footer, OutputStream out, BooleanSupplier cancelled)
            throws IOException {
        try (SeekableInputStream stream = file.newStream()) {
            var in = new CopyingStream(file, stream, out, cancelled);
            try {
                var copy = new ParquetCopy(in);
                copy.checkParts(footer.chunks());
                in.pass(file.listed().bytes() - in.position(), null);
                return copy.everyPageChecked ? Result.CHECKED : Result.UNCHECKED;
            } catch (IOException | RuntimeException e) {
                if (in.failure != null) {
                    ExceptionUtils.rethrowIOException(in.failure);
                }
                LOG.warn(
                        "File {} is read as rows, not copied: {}", file.listed().path(), e.toString());
                return Result.UNSOUND;
            }
        }
    }

    private void checkParts(List<ColumnChunkMetaData> chunks) throws IOException {
        check((in.read() << 24 | in.read() << 16 | in.read() << 8 | in.read()) == MAGIC, "no Parquet file starts so");
        List<Part> parts = new ArrayList<>();
        for (ColumnChunkMetaData chunk : chunks) {
            parts.add(new Part(chunk.getStartingPos(), () -> checkPages(chunk)));
            // Readers of the copy skip pages by these.
            addIndex(parts, chunk.getColumnIndexReference(), () -> Util.readColumnIndex(in));
            addIndex(parts, chunk.getOffsetIndexReference(), () -> Util.readOffsetIndex(in));
        }
        parts.sort(Comparator.comparingLong(Part::start));
        for (Part part : parts) {
            in.pass(part.start() - in.position(), null);
            part.check().run();
        }
    }

    private void addIndex(List<Part> parts, @Nullable IndexReference index, ThrowingRunnable<IOException> read) {
        if (index != null) {
            parts.add(new Part(index.getOffset(), () -> {
                read.run();
                check(in.position() == index.getOffset() + index.getLength(), "a page index has the wrong length");
            }));
        }
    }

    /** No checksum covers a page's header, so its sizes, count and encoding are checked against the footer's. */
    private void checkPages(ColumnChunkMetaData chunk) throws IOException {
        long end = chunk.getStartingPos() + chunk.getTotalSize();
        long values = 0;
        long uncompressed = 0;
        while (in.position() < end) {
            long start = in.position();
            PageHeader page = Util.readPageHeader(in);
            uncompressed += in.position() - start + page.getUncompressed_page_size();
            switch (page.getType()) {
                case DATA_PAGE -> {
                    values += page.getData_page_header().getNum_values();
                    checkEncoding(chunk, page.getData_page_header().getEncoding());
                }
                case DATA_PAGE_V2 -> {
                    values += page.getData_page_header_v2().getNum_values();
                    checkEncoding(chunk, page.getData_page_header_v2().getEncoding());
                }
                default -> check(page.isSetDictionary_page_header(), "a page holds neither values nor a dictionary");
            }
            crc.reset();
            in.pass(page.getCompressed_page_size(), page.isSetCrc() ? crc : null);
            check(!page.isSetCrc() || (int) crc.getValue() == page.getCrc(), "a page fails its checksum");
            everyPageChecked &= page.isSetCrc();
        }
        check(in.position() == end && values == chunk.getValueCount(), "the pages of a column differ from the footer");
        // Writers do not agree on this sum, so a difference proves nothing, and decoding must decide.
        everyPageChecked &= uncompressed == chunk.getTotalUncompressedSize();
    }

    private void checkEncoding(ColumnChunkMetaData chunk, Encoding encoding) throws IOException {
        check(
                chunk.getEncodings().contains(org.apache.parquet.column.Encoding.valueOf(encoding.name())),
                "a page has an encoding that the footer lacks");
    }

    private void check(boolean holds, String otherwise) throws IOException {
        if (!holds) {
            throw new IOException("At byte %s, %s.".formatted(in.position(), otherwise));
        }
    }

    /** The file's bytes, each of which goes to the copy as it is fetched. */
    private static final class CopyingStream extends InputStream {
        private final SourceFile file;
        private final SeekableInputStream source;
        private final OutputStream copy;
        private final BooleanSupplier cancelled;
        private final byte[] buffer = new byte[BUFFER_BYTES];
        private long bufferStart;
        private int next;
        private int limit;

        /** A failure to fetch or to write, which says nothing of the bytes. Parquet's parser would wrap it. */
        private @Nullable Exception failure;

        CopyingStream(SourceFile file, SeekableInputStream source, OutputStream copy, BooleanSupplier cancelled) {
            this.file = file;
            this.source = source;
            this.copy = copy;
            this.cancelled = cancelled;
        }

        long position() {
            return bufferStart + next;
        }

        @Override
        public int read() throws IOException {
            fill();
            return buffer[next++] & 0xFF;
        }

        @Override
        public int read(byte[] bytes, int offset, int length) throws IOException {
            fill();
            int count = Math.min(length, limit - next);
            System.arraycopy(buffer, next, bytes, offset, count);
            next += count;
            return count;
        }

        /** Goes past this many bytes, and adds them to the checksum if there is one. */
        void pass(long bytes, @Nullable CRC32 crc) throws IOException {
            if (bytes < 0) {
                throw new IOException("Two of its parts overlap at byte %s.".formatted(position()));
            }
            for (long left = bytes; left > 0; ) {
                fill();
                int count = (int) Math.min(left, limit - next);
                if (crc != null) {
                    crc.update(buffer, next, count);
                }
                next += count;
                left -= count;
            }
        }

        private void fill() throws IOException {
            if (next < limit) {
                return;
            } else if (position() == file.listed().bytes()) {
                throw new EOFException("One of its parts runs past its end.");
            }
            try {
                if (cancelled.getAsBoolean()) {
                    throw new CancellationException();
                }
                bufferStart += limit;
                next = 0;
                limit = file.reading(() -> source.readNBytes(buffer, 0, buffer.length));
                copy.write(buffer, 0, limit);
            } catch (IOException | RuntimeException e) {
                failure = e;
                throw e;
            }
        }
    }
}
