package dev.lakeferry.source.internal.format;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.common.ColumnarRows;
import dev.lakeferry.common.Refusal;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.LongUnaryOperator;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.page.DataPage;
import org.apache.parquet.column.page.DataPageV1;
import org.apache.parquet.column.page.DataPageV2;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.page.PageReader;
import org.jspecify.annotations.Nullable;

/** Reads one row group of a top-level Parquet column that is not nested, many values at a time. */
final class FlatColumnReader {
    /** How many times its usual bytes a batch may hold at worst. */
    private static final int MOST_OVERSHOOT = 8;

    private final ColumnDescriptor column;
    private final FlatType type;
    private final PageReader pages;
    private final int[] scratch;
    private long[] numberDictionary = {};
    private byte[] dictionaryText = {};
    private @Nullable Object[] bytesDictionary = {};
    private long bytesPerDictionaryValue;

    private @Nullable HybridDecoder levels;
    private @Nullable PageValues values;
    private int leftInPage;
    private long rowsPerRead;

    /** {@code scratch} has room for a batch, and may be shared by the readers of one thread. */
    FlatColumnReader(ColumnDescriptor column, FlatType type, PageReader pages, int[] scratch) throws IOException {
        this.column = column;
        this.type = type;
        this.pages = pages;
        this.scratch = scratch;
        DictionaryPage dictionary = pages.readDictionaryPage();
        if (dictionary != null) {
            int size = dictionary.getDictionarySize();
            var entries =
                    new PageValues(column, Encoding.PLAIN, ParquetCodecs.buffer(dictionary.getBytes()), size, null);
            bytesPerDictionaryValue = entries.bytesPerValue();
            if (type instanceof FlatType.Bytes bytes && !bytes.text()) {
                bytesDictionary = new Object[size];
                entries.readBytes(bytes, bytesDictionary, size);
            } else {
                numberDictionary = new long[size];
                entries.readNumbers(numberDictionary, size);
                dictionaryText = entries.array();
                // The mean can mislead: every row may hold the longest, and sync encodes a whole batch at once.
                for (int i = 0; type instanceof FlatType.Bytes && i < size; i++) {
                    bytesPerDictionaryValue = Math.max(
                            bytesPerDictionaryValue, ColumnarRows.length(numberDictionary[i]) / MOST_OVERSHOOT);
                }
            }
        }
    }

    /** How many rows the next read may span, at least one. A read stays in one page, so a batch pins no more. */
    int available() throws IOException {
        while (leftInPage == 0) {
            readPage();
        }
        return (int) Math.min(leftInPage, rowsPerRead);
    }

    /** Reads the selection's whole run, and returns its wanted rows. */
    ColumnValues read(SelectedRows selection) throws IOException {
        int rows = selection.span();
        leftInPage -= rows;
        boolean[] nulls = ColumnValues.NO_NULLS;
        int present = rows;
        if (levels != null && !levels.skipIfAll(1, rows)) {
            levels.read(scratch, rows);
            nulls = new boolean[rows];
            present = 0;
            for (int i = 0; i < rows; i++) {
                nulls[i] = scratch[i] == 0;
                present += scratch[i];
            }
        }
        PageValues page = requireNonNull(values);
        if (type instanceof FlatType.Bytes bytes && !(bytes.text() && page.hasWholeValues())) {
            return readBytes(bytes, selection, nulls, present);
        }
        long[] out = readLongs(selection, nulls, present);
        if (!(type instanceof FlatType.Numbers numbers)) {
            return new ColumnValues(out, nulls, page.usesDictionary() ? dictionaryText : page.array());
        }
        // Only now, so that a value which Flink cannot hold does no harm in a deleted row.
        LongUnaryOperator adjust = numbers.adjust();
        for (int i = 0; adjust != null && i < selection.size(); i++) {
            out[i] = adjust.applyAsLong(out[i]);
        }
        return new ColumnValues(out, nulls, numbers.nanos());
    }

    /** It also moves the wanted rows' nulls to the front. */
    private long[] readLongs(SelectedRows selection, boolean[] nulls, int present) throws IOException {
        long[] out = new long[selection.span()];
        PageValues page = requireNonNull(values);
        if (present > 0 && page.usesDictionary()) {
            page.readIndexes(scratch, present);
            for (int i = 0; i < present; i++) {
                out[i] = numberDictionary[scratch[i]];
            }
        } else if (present > 0) {
            page.readNumbers(out, present);
        }
        for (int row = out.length - 1, from = present - 1; row > from; row--) {
            out[row] = nulls[row] ? 0 : out[from--];
        }
        if (selection.size() < out.length) {
            for (int i = 0; i < selection.size(); i++) {
                out[i] = out[selection.offset(i)];
            }
            for (int i = 0; present < out.length && i < selection.size(); i++) {
                nulls[i] = nulls[selection.offset(i)];
            }
        }
        return out;
    }

    private ColumnValues readBytes(FlatType.Bytes bytes, SelectedRows selection, boolean[] nulls, int present)
            throws IOException {
        @Nullable Object[] out = new Object[selection.span()];
        PageValues page = requireNonNull(values);
        if (present > 0 && page.usesDictionary()) {
            page.readIndexes(scratch, present);
            for (int i = 0; i < present; i++) {
                out[i] = bytesDictionary[scratch[i]];
            }
        } else if (present > 0) {
            page.readBytes(bytes, out, present);
        }
        for (int row = out.length - 1, from = present - 1; row > from; row--) {
            out[row] = nulls[row] ? null : out[from--];
        }
        if (selection.size() < out.length) {
            for (int i = 0; i < selection.size(); i++) {
                out[i] = out[selection.offset(i)];
            }
        }
        return new ColumnValues(out);
    }

    private void readPage() throws IOException {
        DataPage page = pages.readPage();
        boolean optional = column.getMaxDefinitionLevel() > 0;
        ByteBuffer data;
        Encoding encoding;
        if (page instanceof DataPageV2 v2) {
            data = ParquetCodecs.buffer(v2.getData());
            encoding = v2.getDataEncoding();
            levels = optional ? new HybridDecoder(ParquetCodecs.buffer(v2.getDefinitionLevels()), 1) : null;
        } else if (page instanceof DataPageV1 v1) {
            data = ParquetCodecs.buffer(v1.getBytes()).order(ByteOrder.LITTLE_ENDIAN);
            encoding = v1.getValueEncoding();
            levels = optional ? takeLevels(data, v1.getDlEncoding()) : null;
        } else {
            throw new EOFException("Column %s has fewer values than its row group has rows.".formatted(column));
        }
        leftInPage = page.getValueCount();
        values = new PageValues(column, encoding, data, leftInPage, values);
        long bytesPerValue = values.usesDictionary() ? bytesPerDictionaryValue : values.bytesPerValue();
        rowsPerRead = Math.max(1, FileReaders.BATCH_BYTES / (bytesPerValue + 1));
    }

    private HybridDecoder takeLevels(ByteBuffer data, Encoding encoding) {
        if (encoding != Encoding.RLE) {
            throw new Refusal("column %s marks its nulls in the obsolete encoding %s. %s"
                    .formatted(column, encoding, SourceFile.REWRITE));
        }
        int length = data.getInt();
        var decoder = new HybridDecoder(data.slice(data.position(), length), 1);
        data.position(data.position() + length);
        return decoder;
    }
}
