package dev.lakeferry.source.internal.format;

import dev.lakeferry.source.internal.format.CheckedPages.Page;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.parquet.bytes.BytesUtils;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.format.BoundaryOrder;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnIndex;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.OffsetIndex;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageLocation;
import org.apache.parquet.format.PageType;
import org.apache.parquet.format.Statistics;
import org.apache.parquet.format.Type;
import org.apache.parquet.format.Util;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.jspecify.annotations.Nullable;

/** A column chunk that {@link ParquetSplice} has written, with what the copy's footer and page indexes say of it. */
final class SplicedChunk {
    private static final int NULLS_A_PAGE = 20_000;

    private final ColumnChunk chunk;
    private final List<Page> pages;
    private @Nullable ColumnIndex columnIndex;
    private @Nullable OffsetIndex offsetIndex;

    /** Takes over {@code meta}, and sets its name, type, offsets and sizes to those in the copy. */
    SplicedChunk(ColumnDescriptor column, ColumnMetaData meta, List<Page> pages) {
        this.chunk = new ColumnChunk(0).setMeta_data(meta);
        this.pages = pages;
        PrimitiveTypeName type = column.getPrimitiveType().getPrimitiveTypeName();
        meta.setPath_in_schema(List.of(column.getPath()))
                .setType(type == PrimitiveTypeName.BINARY ? Type.BYTE_ARRAY : Type.valueOf(type.name()))
                .setTotal_compressed_size(pages.stream().mapToLong(Page::size).sum())
                .setTotal_uncompressed_size(
                        pages.stream().mapToLong(Page::uncompressedSize).sum())
                .setData_page_offset(
                        pages.get(pages.get(0).dictionary() ? 1 : 0).start());
        meta.unsetDictionary_page_offset();
        if (pages.get(0).dictionary()) {
            meta.setDictionary_page_offset(pages.get(0).start());
        }
        meta.unsetIndex_page_offset();
        meta.unsetBloom_filter_offset();
        meta.unsetBloom_filter_length();
        meta.unsetKey_value_metadata();
    }

    /**
     * Writes a chunk of an optional top-level column that is null in every row. It gets page indexes too, since
     * readers skip no page of a row group in which a column lacks them.
     */
    static SplicedChunk ofNulls(ColumnDescriptor column, long rows, CopyingStream out) throws IOException {
        List<Page> pages = new ArrayList<>();
        List<PageLocation> locations = new ArrayList<>();
        List<Long> counts = new ArrayList<>();
        for (long row = 0; row < rows; row += NULLS_A_PAGE) {
            int count = (int) Math.min(NULLS_A_PAGE, rows - row);
            var levels = new ByteArrayOutputStream();
            writeZeros(count, column.getMaxRepetitionLevel(), levels);
            writeZeros(count, column.getMaxDefinitionLevel(), levels);
            PageHeader header = new PageHeader(PageType.DATA_PAGE, levels.size(), levels.size())
                    .setData_page_header(new DataPageHeader(count, Encoding.PLAIN, Encoding.RLE, Encoding.RLE));
            byte[] page = CheckedPages.stored(header, levels.toByteArray());
            pages.add(new Page(-1, out.copyPosition(), page.length, page.length, false));
            locations.add(new PageLocation(out.copyPosition(), page.length, row));
            counts.add((long) count);
            out.write(page);
        }
        ColumnMetaData meta = new ColumnMetaData()
                .setEncodings(List.of(Encoding.PLAIN, Encoding.RLE))
                .setCodec(CompressionCodec.UNCOMPRESSED)
                .setNum_values(rows)
                .setStatistics(new Statistics().setNull_count(rows));
        var nulls = new SplicedChunk(column, meta, pages);
        List<ByteBuffer> noBounds = Collections.nCopies(pages.size(), ByteBuffer.allocate(0));
        nulls.offsetIndex = new OffsetIndex(locations);
        nulls.columnIndex = new ColumnIndex(
                        Collections.nCopies(pages.size(), true), noBounds, noBounds, BoundaryOrder.ASCENDING)
                .setNull_counts(counts);
        return nulls;
    }

    /** Levels as one run, after its length. A column whose highest level is 0 stores none. */
    private static void writeZeros(int count, int maxLevel, ByteArrayOutputStream out) throws IOException {
        if (maxLevel > 0) {
            var run = new ByteArrayOutputStream();
            BytesUtils.writeUnsignedVarInt(count << 1, run);
            BytesUtils.writeIntLittleEndianPaddedOnBitWidth(run, 0, BytesUtils.getWidthFromMaxInt(maxLevel));
            BytesUtils.writeIntLittleEndian(out, run.size());
            run.writeTo(out);
        }
    }

    ColumnChunk footerEntry() {
        return chunk;
    }

    void columnIndex(ColumnIndex index) {
        columnIndex = index;
    }

    /** Takes over the file's offset index, and points it at the pages in the copy. */
    void offsetIndex(OffsetIndex index) throws IOException {
        List<Page> data = pages.stream().filter(page -> !page.dictionary()).toList();
        List<PageLocation> locations = index.getPage_locations();
        if (!locations.stream()
                .map(PageLocation::getOffset)
                .toList()
                .equals(data.stream().map(Page::from).toList())) {
            throw new IOException("An offset index differs from the pages of its column.");
        }
        for (int i = 0; i < data.size(); i++) {
            locations
                    .get(i)
                    .setOffset(data.get(i).start())
                    .setCompressed_page_size(data.get(i).size());
        }
        offsetIndex = index;
    }

    /** @param tailStart where {@code tail} will start in the copy */
    void writeColumnIndex(ByteArrayOutputStream tail, long tailStart) throws IOException {
        if (columnIndex != null) {
            int start = tail.size();
            Util.writeColumnIndex(columnIndex, tail);
            chunk.setColumn_index_offset(tailStart + start).setColumn_index_length(tail.size() - start);
        }
    }

    void writeOffsetIndex(ByteArrayOutputStream tail, long tailStart) throws IOException {
        if (offsetIndex != null) {
            int start = tail.size();
            Util.writeOffsetIndex(offsetIndex, tail);
            chunk.setOffset_index_offset(tailStart + start).setOffset_index_length(tail.size() - start);
        }
    }
}
