package dev.lakeferry.source.internal.format;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.format.ColumnIndex;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DataPageHeaderV2;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.Statistics;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;

/**
 * Rewrites one column chunk in a wider type: an int as a long, a float as a double, or a decimal in more bytes. Plain
 * values and dictionaries are expanded, while levels and dictionary indexes stay as they are. The new pages are in
 * Zstandard.
 */
final class PageWidener {
    private final ColumnChunkMetaData source;
    private final ColumnDescriptor column;
    private final ParquetCodecs codecs;

    PageWidener(ColumnChunkMetaData source, ColumnDescriptor column, ParquetCodecs codecs) {
        this.source = source;
        this.column = column;
        this.codecs = codecs;
    }

    /** Whether the two types store a value in different ways. */
    static boolean differ(PrimitiveType one, PrimitiveType other) {
        return one.getPrimitiveTypeName() != other.getPrimitiveTypeName() || width(one) != width(other);
    }

    /** The bytes of a plain value; 0 for a type that is never widened. */
    static int width(PrimitiveType type) {
        return switch (type.getPrimitiveTypeName()) {
            case INT32, FLOAT -> 4;
            case INT64, DOUBLE -> 8;
            case FIXED_LEN_BYTE_ARRAY -> type.getTypeLength();
            default -> 0;
        };
    }

    /** The page as the copy stores it. {@code header} is changed to be the new page's. */
    byte[] rewrite(PageHeader header, byte[] body) throws IOException {
        int size = header.getUncompressed_page_size();
        if (header.isSetData_page_header_v2()) {
            return rewrite(header, header.getData_page_header_v2(), body);
        }
        DataPageHeader data = header.getData_page_header();
        if (data != null) {
            data.unsetStatistics();
        }
        boolean plain = data == null || isPlain(data.getEncoding());
        if (!plain && source.getCodec() == CompressionCodecName.ZSTD) {
            return CheckedPages.stored(header, body);
        }
        byte[] page = inflate(body, 0, size);
        if (plain) {
            page = widen(page, data == null ? 0 : levelBytes(data, page));
        }
        return CheckedPages.stored(header.setUncompressed_page_size(page.length), codecs.zstd(page));
    }

    /** In such a page the levels come first, and are never compressed. */
    private byte[] rewrite(PageHeader header, DataPageHeaderV2 data, byte[] body) throws IOException {
        int levels = data.getRepetition_levels_byte_length() + data.getDefinition_levels_byte_length();
        byte[] values = data.isIs_compressed()
                ? inflate(body, levels, header.getUncompressed_page_size() - levels)
                : Arrays.copyOfRange(body, levels, body.length);
        if (isPlain(data.getEncoding())) {
            values = widen(values, 0);
        }
        byte[] compressed = codecs.zstd(values);
        byte[] page = Arrays.copyOf(body, levels + compressed.length);
        System.arraycopy(compressed, 0, page, levels, compressed.length);
        data.setIs_compressed(true).unsetStatistics();
        return CheckedPages.stored(header.setUncompressed_page_size(levels + values.length), page);
    }

    /** Changes the chunk's footer entry. It gets the bounds that a reader of the file would have trusted. */
    ColumnMetaData widen(ColumnMetaData meta) throws IOException {
        org.apache.parquet.column.statistics.Statistics<?> known = source.getStatistics();
        var statistics = new Statistics();
        if (known != null && known.isNumNullsSet()) {
            statistics.setNull_count(known.getNumNulls());
        }
        if (known != null && known.hasNonNullValue()) {
            statistics.setMin_value(bound(known.getMinBytes())).setMax_value(bound(known.getMaxBytes()));
        }
        return meta.setCodec(CompressionCodec.ZSTD).setStatistics(statistics);
    }

    ColumnIndex widen(ColumnIndex index) throws IOException {
        for (List<ByteBuffer> bounds : List.of(index.getMin_values(), index.getMax_values())) {
            for (int page = 0; page < bounds.size(); page++) {
                if (!index.getNull_pages().get(page)) {
                    bounds.set(page, ByteBuffer.wrap(bound(ByteBuffers.toByteArray(bounds.get(page)))));
                }
            }
        }
        return index;
    }

    private byte[] bound(byte[] value) throws IOException {
        if (value.length != width(source.getPrimitiveType())) {
            throw new IOException("A bound of column %s has %s bytes.".formatted(source.getPath(), value.length));
        }
        return widen(value, 0);
    }

    /** Expands the plain values that fill the array from {@code start} on. */
    private byte[] widen(byte[] bytes, int start) throws IOException {
        PrimitiveTypeName from = source.getPrimitiveType().getPrimitiveTypeName();
        int narrow = width(source.getPrimitiveType());
        int wide = width(column.getPrimitiveType());
        if ((bytes.length - start) % narrow != 0) {
            throw new IOException("A page of column %s ends inside a value.".formatted(source.getPath()));
        }
        int count = (bytes.length - start) / narrow;
        byte[] result = new byte[Math.addExact(start, Math.multiplyExact(count, wide))];
        System.arraycopy(bytes, 0, result, 0, start);
        ByteBuffer in = ByteBuffer.wrap(bytes).order(LITTLE_ENDIAN);
        ByteBuffer out = ByteBuffer.wrap(result).order(LITTLE_ENDIAN);
        switch (column.getPrimitiveType().getPrimitiveTypeName()) {
            case INT64 -> {
                for (int i = 0; i < count; i++) {
                    out.putLong(start + i * 8, in.getInt(start + i * 4));
                }
            }
            case DOUBLE -> {
                for (int i = 0; i < count; i++) {
                    out.putDouble(start + i * 8, in.getFloat(start + i * 4));
                }
            }
            default -> {
                // A decimal in bytes has its highest byte first, and one in an int or a long has it last.
                boolean reversed = from != PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY;
                for (int i = 0; i < count; i++) {
                    int value = start + i * narrow;
                    int digits = start + (i + 1) * wide - narrow;
                    for (int b = 0; b < narrow; b++) {
                        result[digits + b] = bytes[value + (reversed ? narrow - 1 - b : b)];
                    }
                    Arrays.fill(result, start + i * wide, digits, (byte) (result[digits] >> 7));
                }
            }
        }
        return result;
    }

    private int levelBytes(DataPageHeader data, byte[] page) throws IOException {
        int end = skipLevels(page, 0, column.getMaxRepetitionLevel(), data.getRepetition_level_encoding());
        return skipLevels(page, end, column.getMaxDefinitionLevel(), data.getDefinition_level_encoding());
    }

    private int skipLevels(byte[] page, int start, int maxLevel, Encoding encoding) throws IOException {
        if (maxLevel == 0) {
            return start;
        } else if (encoding != Encoding.RLE) {
            throw new IOException("Column %s has levels in %s.".formatted(source.getPath(), encoding));
        }
        return start + 4 + ByteBuffer.wrap(page).order(LITTLE_ENDIAN).getInt(start);
    }

    private boolean isPlain(Encoding encoding) throws IOException {
        return switch (encoding) {
            case PLAIN -> true;
            case PLAIN_DICTIONARY, RLE_DICTIONARY -> false;
            default -> throw new IOException("Column %s has values in %s.".formatted(source.getPath(), encoding));
        };
    }

    private byte[] inflate(byte[] body, int start, int size) throws IOException {
        return codecs.inflate(source.getCodec(), BytesInput.from(body, start, body.length - start), size);
    }
}
