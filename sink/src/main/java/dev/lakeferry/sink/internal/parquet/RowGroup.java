package dev.lakeferry.sink.internal.parquet;

import java.io.IOException;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.apache.flink.util.Preconditions;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.JoinedRow;
import org.apache.paimon.shade.org.apache.parquet.column.ParquetProperties;
import org.apache.paimon.shade.org.apache.parquet.compression.CompressionCodecFactory.BytesInputCompressor;
import org.apache.paimon.shade.org.apache.parquet.hadoop.ColumnChunkPageWriteStore;
import org.apache.paimon.shade.org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.paimon.shade.org.apache.parquet.schema.MessageType;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.RowType;
import org.jspecify.annotations.Nullable;

/** The pages of one row group, held in memory until it is full. */
final class RowGroup {
    private static final int ROWS_PER_SIZE_CHECK = 128;

    private final long limit;
    private final ColumnChunkPageWriteStore pages;
    /** By field, and null where {@link #others} writes it. */
    private final @Nullable ColumnEncoder[] columns;

    /** By field, the rows that its column has yet to get. */
    private final @Nullable PendingRows[] pending;

    private final @Nullable FallbackColumns others;
    private long rows;

    RowGroup(RowType type, MessageType schema, FileSettings settings, BytesInputCompressor compressor) {
        ParquetProperties properties = settings.properties();
        this.limit = settings.groupBytes();
        this.pages = new ColumnChunkPageWriteStore(
                compressor, schema, properties.getAllocator(), properties.getColumnIndexTruncateLength());
        this.columns = new ColumnEncoder[type.getFieldCount()];
        this.pending = new PendingRows[columns.length];
        var scratch = new PageBuffers();
        FileSettings shared = settings.sharedBy(columns.length);
        for (int i = 0; i < columns.length; i++) {
            DataField field = type.getFields().get(i);
            NumberKind kind = NumberKind.of(field.type());
            if (kind != null || BytesEncoder.takes(field.type())) {
                var column = schema.getColumnDescription(new String[] {field.name()});
                var chunk = new ColumnEncoder.Chunk(column, pages.getPageWriter(column), shared, scratch);
                columns[i] = kind == null
                        ? new BytesEncoder(chunk, field.type())
                        : new NumberEncoder(chunk, kind, field.type());
            }
        }
        int[] left = IntStream.range(0, columns.length)
                .filter(i -> columns[i] == null)
                .toArray();
        this.others = left.length == 0 ? null : new FallbackColumns(type, left, properties, pages);
    }

    /** Returns whether the group is now full. */
    boolean add(InternalRow row) throws IOException {
        Preconditions.checkArgument(row.getFieldCount() == columns.length, "The row is of another schema.");
        boolean grew = addFields(row, 0);
        if (others != null) {
            others.add(row);
        }
        return (++rows % ROWS_PER_SIZE_CHECK == 0 || grew) && bytes() >= limit;
    }

    /** Without the few rows that are pending. */
    long bytes() {
        long bytes = others == null ? 0 : others.bytes();
        for (ColumnEncoder column : columns) {
            bytes += column == null ? 0 : column.bytes();
        }
        return bytes;
    }

    void writeTo(ParquetFileWriter file) throws IOException {
        release(0, columns.length);
        for (ColumnEncoder column : columns) {
            if (column != null) {
                column.finish();
            }
        }
        if (others != null) {
            others.finish();
        }
        file.startBlock(rows);
        pages.flushToFileWriter(file);
        file.endBlock();
        pages.close();
    }

    /**
     * A keyed table's row is its key, sequence number, kind and value, joined. Each part is read directly. Returns whether
     * the columns have grown by much.
     */
    private boolean addFields(InternalRow row, int first) throws IOException {
        if (row instanceof JoinedRow joined) {
            boolean grew = addFields(joined.row1(), first);
            return addFields(joined.row2(), first + joined.row1().getFieldCount()) || grew;
        }
        int count = row.getFieldCount();
        if (row instanceof BinaryRow binary && PendingRows.takes(binary)) {
            return pendingFor(first, count).add(binary);
        }
        release(first, count);
        boolean wrotePage = false;
        for (int i = 0; i < count; i++) {
            ColumnEncoder column = columns[first + i];
            if (column != null) {
                wrotePage |= column.add(row, i);
            }
        }
        return wrotePage;
    }

    private PendingRows pendingFor(int first, int count) throws IOException {
        PendingRows held = pending[first];
        if (held == null || held.first != first || held.fields != count) {
            release(first, count);
            held = new PendingRows(columns, first, count);
            Arrays.fill(pending, first, first + count, held);
        }
        return held;
    }

    /** These columns get their pending values, so that values from elsewhere can follow in order. */
    private void release(int first, int count) throws IOException {
        for (int i = first; i < first + count; i++) {
            PendingRows held = pending[i];
            if (held != null) {
                held.drain();
                Arrays.fill(pending, held.first, held.first + held.fields, null);
            }
        }
    }
}
