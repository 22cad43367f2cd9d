package dev.lakeferry.source.internal.format;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.zip.CRC32;
import org.apache.flink.util.function.FunctionWithException;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.Util;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.internal.hadoop.metadata.IndexReference;
import org.jspecify.annotations.Nullable;

/** Takes a file's pages to its copy, and checks each against its checksum, and each chunk's against the footer. */
final class CheckedPages {
    /**
     * A page with its header.
     *
     * @param from where it starts in the file
     * @param start where it starts in the copy, as the sizes are those in the copy
     */
    record Page(long from, long start, int size, long uncompressedSize, boolean dictionary) {}

    private final CopyingStream in;
    private final CRC32 crc = new CRC32();
    private boolean everyPageChecked = true;

    CheckedPages(CopyingStream in) {
        this.in = in;
    }

    boolean everyPageChecked() {
        return everyPageChecked;
    }

    void checkMagic() throws IOException {
        in.check(Arrays.equals(in.readNBytes(4), ParquetFileWriter.MAGIC), "no Parquet file starts so");
    }

    /**
     * Reads the chunk at which the stream stands. No checksum covers a page's header, so its sizes, count and encoding
     * are checked against the footer's.
     *
     * @param widener writes the copy's pages; null if the stream copies them as they are
     */
    List<Page> read(ColumnChunkMetaData chunk, @Nullable PageWidener widener) throws IOException {
        List<Page> pages = new ArrayList<>();
        long end = chunk.getStartingPos() + chunk.getTotalSize();
        long values = 0;
        long uncompressed = 0;
        while (in.position() < end) {
            long from = in.position();
            long start = in.copyPosition();
            PageHeader page = Util.readPageHeader(in);
            uncompressed += in.position() - from + page.getUncompressed_page_size();
            values += valuesOf(page, chunk);
            if (widener == null) {
                crc.reset();
                in.pass(page.getCompressed_page_size(), page.isSetCrc() ? crc : null);
                checkSum(page);
            } else {
                // A damaged size must not exhaust the heap.
                in.check(
                        page.getCompressed_page_size() <= end - in.position()
                                && page.getUncompressed_page_size() <= chunk.getTotalUncompressedSize(),
                        "a page is larger than its column");
                byte[] body = new byte[page.getCompressed_page_size()];
                in.readNBytes(body, 0, body.length);
                crc.reset();
                crc.update(body);
                checkSum(page);
                in.write(widener.rewrite(page, body));
            }
            int size = Math.toIntExact(in.copyPosition() - start);
            long inflated = (long) size - page.getCompressed_page_size() + page.getUncompressed_page_size();
            pages.add(new Page(from, start, size, inflated, page.isSetDictionary_page_header()));
        }
        in.check(
                in.position() == end && values == chunk.getValueCount(),
                "the pages of a column differ from the footer");
        // Writers do not agree on this sum, so a difference proves nothing, and decoding must decide.
        everyPageChecked &= uncompressed == chunk.getTotalUncompressedSize();
        return pages;
    }

    /** Parses the page index at which the stream stands. Readers of the copy skip pages by it. */
    <T> T readIndex(IndexReference index, FunctionWithException<InputStream, T, IOException> parser)
            throws IOException {
        T parsed = parser.apply(in);
        in.check(in.position() == index.getOffset() + index.getLength(), "a page index has the wrong length");
        return parsed;
    }

    private int valuesOf(PageHeader page, ColumnChunkMetaData chunk) throws IOException {
        switch (page.getType()) {
            case DATA_PAGE -> {
                checkEncoding(chunk, page.getData_page_header().getEncoding());
                return page.getData_page_header().getNum_values();
            }
            case DATA_PAGE_V2 -> {
                checkEncoding(chunk, page.getData_page_header_v2().getEncoding());
                return page.getData_page_header_v2().getNum_values();
            }
            default -> {
                in.check(page.isSetDictionary_page_header(), "a page holds neither values nor a dictionary");
                return 0;
            }
        }
    }

    private void checkSum(PageHeader page) throws IOException {
        in.check(!page.isSetCrc() || (int) crc.getValue() == page.getCrc(), "a page fails its checksum");
        everyPageChecked &= page.isSetCrc();
    }

    private void checkEncoding(ColumnChunkMetaData chunk, Encoding encoding) throws IOException {
        in.check(
                chunk.getEncodings().contains(org.apache.parquet.column.Encoding.valueOf(encoding.name())),
                "a page has an encoding that the footer lacks");
    }

    /** A new page as it is stored. Its header gets the body's size and checksum. */
    static byte[] stored(PageHeader header, byte[] body) throws IOException {
        var sum = new CRC32();
        sum.update(body);
        var page = new ByteArrayOutputStream(body.length + 64);
        Util.writePageHeader(header.setCompressed_page_size(body.length).setCrc((int) sum.getValue()), page);
        page.write(body);
        return page.toByteArray();
    }
}
