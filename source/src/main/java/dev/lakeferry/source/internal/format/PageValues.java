package dev.lakeferry.source.internal.format;

import dev.lakeferry.common.ColumnarRows;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.apache.parquet.bytes.ByteBufferInputStream;
import org.apache.parquet.bytes.BytesUtils;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.ValuesType;
import org.apache.parquet.column.values.RequiresPreviousReader;
import org.apache.parquet.column.values.ValuesReader;
import org.apache.parquet.column.values.delta.DeltaBinaryPackingValuesReader;
import org.apache.parquet.io.ParquetDecodingException;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.jspecify.annotations.Nullable;

/** Decodes the non-null values of one Parquet page, in the form that a {@link ColumnValues} holds. */
final class PageValues {
    private final ColumnDescriptor column;
    private final Encoding encoding;
    private final ByteBuffer data;
    private final int count;
    private int bitsRead;
    private @Nullable HybridDecoder indexes;
    private @Nullable ValuesReader reader;
    private @Nullable ValuesReader readerBefore;

    /** Readers start at the first value, since a page of nulls may have no bytes for them. */
    PageValues(ColumnDescriptor column, Encoding encoding, ByteBuffer data, int count, @Nullable PageValues before) {
        this.column = column;
        this.encoding = encoding;
        this.data = data.slice().order(ByteOrder.LITTLE_ENDIAN);
        this.count = count;
        if (before != null && before.encoding == encoding) {
            this.readerBefore = before.reader;
        }
    }

    boolean usesDictionary() {
        return encoding.usesDictionary();
    }

    /** Whether each value lies in one piece in {@link #array}, or in the dictionary's. */
    boolean hasWholeValues() {
        return encoding == Encoding.PLAIN || usesDictionary();
    }

    byte[] array() {
        return data.array();
    }

    /** The mean size of a value once decoded, roughly. */
    long bytesPerValue() throws IOException {
        long bytes = data.limit();
        if (encoding == Encoding.DELTA_BYTE_ARRAY && bytes > 0) {
            // What a value shares with the one before it is not stored again. Those lengths come first.
            ByteBufferInputStream header = ByteBufferInputStream.wrap(data);
            BytesUtils.readUnsignedVarInt(header);
            BytesUtils.readUnsignedVarInt(header);
            var shared = new DeltaBinaryPackingValuesReader();
            shared.initFromPage(count, ByteBufferInputStream.wrap(data));
            for (int left = BytesUtils.readUnsignedVarInt(header); left > 0; left--) {
                bytes += shared.readInteger();
            }
        }
        return bytes / Math.max(1, count);
    }

    void readIndexes(int[] out, int n) {
        if (indexes == null) {
            int width = data.get();
            indexes = new HybridDecoder(data, width);
        }
        indexes.read(out, n);
    }

    /** Of a plain page of strings, this gives their places. */
    void readNumbers(long[] out, int n) throws IOException {
        PrimitiveTypeName type = column.getPrimitiveType().getPrimitiveTypeName();
        if (type == PrimitiveTypeName.BINARY) {
            readPlaces(out, n);
        } else if (encoding != Encoding.PLAIN) {
            ValuesReader values = reader();
            for (int i = 0; i < n; i++) {
                out[i] = switch (type) {
                    case BOOLEAN -> values.readBoolean() ? 1 : 0;
                    case INT32 -> values.readInteger();
                    case FLOAT -> Float.floatToRawIntBits(values.readFloat());
                    case DOUBLE -> Double.doubleToRawLongBits(values.readDouble());
                    default -> values.readLong();
                };
            }
        } else if (type == PrimitiveTypeName.BOOLEAN) {
            for (int i = 0; i < n; i++) {
                out[i] = (data.get((bitsRead + i) >>> 3) >>> ((bitsRead + i) & 7)) & 1L;
            }
            bitsRead += n;
        } else if (type == PrimitiveTypeName.INT32 || type == PrimitiveTypeName.FLOAT) {
            int start = data.position();
            for (int i = 0; i < n; i++) {
                out[i] = data.getInt(start + i * Integer.BYTES);
            }
            data.position(start + n * Integer.BYTES);
        } else {
            data.asLongBuffer().get(out, 0, n);
            data.position(data.position() + n * Long.BYTES);
        }
    }

    void readBytes(FlatType.Bytes type, @Nullable Object[] out, int n) throws IOException {
        if (encoding != Encoding.PLAIN) {
            ValuesReader values = reader();
            for (int i = 0; i < n; i++) {
                byte[] value = values.readBytes().getBytes();
                out[i] = type.cutter().apply(value).cut(0, value.length);
            }
            return;
        }
        long[] places = new long[n];
        readPlaces(places, n);
        FlatType.Cutter cutter = type.cutter().apply(data.array());
        for (int i = 0; i < n; i++) {
            out[i] = cutter.cut(ColumnarRows.offset(places[i]), ColumnarRows.length(places[i]));
        }
    }

    private void readPlaces(long[] out, int n) {
        boolean fixed = column.getPrimitiveType().getPrimitiveTypeName() == PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY;
        int base = data.arrayOffset();
        int at = data.position();
        for (int i = 0; i < n; i++) {
            int length = fixed ? column.getPrimitiveType().getTypeLength() : data.getInt(at);
            at += fixed ? 0 : Integer.BYTES;
            if (length < 0 || length > data.limit() - at) {
                throw new ParquetDecodingException("A value of %s runs past its page.".formatted(column));
            }
            out[i] = ColumnarRows.place(base + at, length);
            at += length;
        }
        data.position(at);
    }

    private ValuesReader reader() throws IOException {
        if (reader == null) {
            reader = encoding.getValuesReader(column, ValuesType.VALUES);
            reader.initFromPage(count, ByteBufferInputStream.wrap(data));
            // Writers before Parquet 1.8 let a page's first value share bytes with the last page's last.
            if (reader instanceof RequiresPreviousReader continued && readerBefore != null) {
                continued.setPreviousReader(readerBefore);
            }
            readerBefore = null;
        }
        return reader;
    }
}
