package dev.lakeferry.sink.internal.parquet;

import dev.lakeferry.common.ColumnarRows;
import dev.lakeferry.sink.internal.row.RowEncoder;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.shade.org.apache.parquet.bytes.BytesInput;
import org.apache.paimon.shade.org.apache.parquet.column.ColumnDescriptor;
import org.apache.paimon.shade.org.apache.parquet.column.Encoding;
import org.apache.paimon.shade.org.apache.parquet.column.page.DictionaryPage;
import org.apache.paimon.shade.org.apache.parquet.column.page.PageWriter;
import org.apache.paimon.shade.org.apache.parquet.column.statistics.Statistics;
import org.jspecify.annotations.Nullable;

/**
 * One flat column of a row group. It gathers a page of values, and then encodes them in tight loops.
 *
 * <p>As with Parquet's own writer, a column starts with a dictionary, and gives it up for good if it does not make the
 * first page smaller, or once it outgrows its limit.
 */
// Version 1 pages name their encodings so, and scratch buffers start at their arrays' start.
@SuppressWarnings({"deprecation", "ByteBufferBackingArray"})
abstract sealed class ColumnEncoder permits NumberEncoder, BytesEncoder {
    record Chunk(ColumnDescriptor column, PageWriter pages, FileSettings settings, PageBuffers scratch) {}

    final PageBuffers scratch;
    /** How many values of this page are not null. */
    int present;

    /** Finds the dictionary's entries, while it takes new ones. */
    DictionaryHashTable slots = new DictionaryHashTable();

    private final Chunk chunk;
    private final boolean optional;
    private final int pageRows;
    private final int pageBytes;
    private final BitSet nulls = new BitSet();
    private int rows;
    private long staged;
    private boolean indexing;
    private int entriesInUse;

    ColumnEncoder(Chunk chunk, boolean indexing) {
        this.chunk = chunk;
        this.scratch = chunk.scratch();
        this.optional = chunk.column().getMaxDefinitionLevel() > 0;
        this.pageRows = chunk.settings().pageRows();
        this.pageBytes = chunk.settings().pageBytes();
        this.indexing = indexing;
    }

    /** Keeps a value as number {@link #present} of the page, and returns its size in the plain encoding. */
    abstract int stage(InternalRow row, int field);

    /** The same for {@code count} binary rows, which lie in {@code rows} at {@code starts}, and have the value at {@code slot}. */
    abstract int stage(byte[] rows, int[] starts, int count, int slot);

    /** The same for the values that {@code column} has at the first {@code count} of {@code positions}. */
    abstract int stage(ColumnarRows.Column column, int[] positions, int count);

    abstract BytesInput plain();

    /** Gives each value its index in the dictionary. Returns false as soon as that holds more than {@code limit} bytes. */
    abstract boolean index(int[] indexes, int limit);

    /** The dictionary's first entries, in the plain encoding. */
    abstract BytesInput dictionary(int entries);

    /** Notes the least and greatest value. There is at least one. */
    abstract void bound(Statistics<?> statistics, int @Nullable [] indexes);

    /** Returns whether it completed a page. */
    final boolean add(InternalRow row, int field) throws IOException {
        if (row.isNullAt(field)) {
            markNull(rows);
        } else {
            staged += stage(row, field);
            present++;
        }
        return endRows(1);
    }

    /** Adds a field of {@code count} binary rows, which lie in {@code bytes} at {@code starts}. */
    final void addAll(byte[] bytes, int[] starts, int count, int field, int slot) throws IOException {
        for (int from = 0, taken; from < count; from += taken) {
            taken = Math.min(count - from, pageRows - rows);
            int[] kept = scratch.ints(taken);
            int values = 0;
            for (int i = 0; i < taken; i++) {
                if (BinaryRows.isNull(bytes, starts[from + i], field)) {
                    markNull(rows + i);
                } else {
                    kept[values++] = starts[from + i];
                }
            }
            staged += stage(bytes, kept, values, slot);
            present += values;
            endRows(taken);
        }
    }

    /** Adds {@code count} values of a column of the source. */
    final void addAll(ColumnarRows.Column column, int first, int count) throws IOException {
        boolean[] isNull = column.nulls();
        for (int from = first, taken; from < first + count; from += taken) {
            taken = Math.min(first + count - from, pageRows - rows);
            int[] kept = scratch.ints(taken);
            int values = 0;
            for (int i = 0; i < taken; i++) {
                if (isNull[from + i]) {
                    markNull(rows + i);
                } else {
                    kept[values++] = from + i;
                }
            }
            staged += stage(column, kept, values);
            present += values;
            endRows(taken);
        }
    }

    final long bytes() {
        return chunk.pages().getMemSize() + staged;
    }

    final void finish() throws IOException {
        if (rows > 0) {
            writePage();
        }
        if (entriesInUse > 0) {
            chunk.pages()
                    .writeDictionaryPage(
                            new DictionaryPage(dictionary(entriesInUse), entriesInUse, Encoding.PLAIN_DICTIONARY));
        }
    }

    private void markNull(int row) {
        if (!optional) {
            throw RowEncoder.nullIn(chunk.column().getPath()[0]);
        }
        nulls.set(row);
    }

    private boolean endRows(int count) throws IOException {
        rows += count;
        if (rows < pageRows && staged < pageBytes) {
            return false;
        }
        writePage();
        return true;
    }

    private void writePage() throws IOException {
        BytesInput levels = optional ? levels() : BytesInput.empty();
        int[] indexes = scratch.ints(rows);
        BytesInput indexed = indexing ? indexed(indexes) : null;
        if (indexing && indexed == null) {
            indexing = false;
            slots = new DictionaryHashTable();
        }

        Statistics<?> statistics = Statistics.createStats(chunk.column().getPrimitiveType());
        statistics.incrementNumNulls(rows - present);
        if (present > 0) {
            bound(statistics, indexing ? indexes : null);
        }
        chunk.pages()
                .writePage(
                        BytesInput.concat(levels, indexed == null ? plain() : indexed),
                        rows,
                        rows,
                        statistics,
                        Encoding.BIT_PACKED,
                        optional ? Encoding.RLE : Encoding.BIT_PACKED,
                        indexing ? Encoding.PLAIN_DICTIONARY : Encoding.PLAIN);
        nulls.clear();
        rows = 0;
        present = 0;
        staged = 0;
    }

    private BytesInput levels() {
        ByteBuffer out =
                scratch.bytes(Integer.BYTES + HybridEncoder.bound(rows, 1)).position(Integer.BYTES);
        if (present == rows) {
            HybridEncoder.repeat(1, rows, 1, out);
        } else {
            int[] levels = scratch.ints(rows);
            Arrays.fill(levels, 0, rows, 1);
            nulls.stream().forEach(row -> levels[row] = 0);
            HybridEncoder.write(levels, rows, 1, out);
        }
        out.putInt(0, out.position() - Integer.BYTES);
        return BytesInput.from(Arrays.copyOf(out.array(), out.position()));
    }

    /** Null if the page is better off, or must do, without the dictionary. */
    private @Nullable BytesInput indexed(int[] indexes) {
        if (!index(indexes, chunk.settings().dictionaryBytes())) {
            return null;
        }
        int width = Integer.SIZE - Integer.numberOfLeadingZeros(Math.max(1, slots.size() - 1));
        ByteBuffer out = scratch.bytes(1 + HybridEncoder.bound(present, width)).put((byte) width);
        HybridEncoder.write(indexes, present, width, out);
        if (entriesInUse == 0 && out.position() + dictionary(slots.size()).size() >= staged) {
            return null;
        }
        entriesInUse = slots.size();
        return BytesInput.from(out.array(), 0, out.position());
    }
}
