package dev.lakeferry.sink.internal.parquet;

import java.io.IOException;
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
    private static final int ROWS_PER_SIZE_CHECK = 100;

    private final long limit;
    private final ColumnChunkPageWriteStore pages;
    /** By field, and null where {@link #others} writes it. */
    private final @Nullable ColumnEncoder[] columns;

    private final @Nullable FallbackColumns others;
    private long rows;

    RowGroup(RowType type, MessageType schema, FileSettings settings, BytesInputCompressor compressor) {
        ParquetProperties properties = settings.properties();
        this.limit = settings.groupBytes();
        this.pages = new ColumnChunkPageWriteStore(
                compressor, schema, properties.getAllocator(), properties.getColumnIndexTruncateLength());
        this.columns = new ColumnEncoder[type.getFieldCount()];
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
        boolean wrotePage = addFields(row, 0);
        if (others != null) {
            others.add(row);
        }
        return (++rows % ROWS_PER_SIZE_CHECK == 0 || wrotePage) && bytes() >= limit;
    }

    long bytes() {
        long bytes = others == null ? 0 : others.bytes();
        for (ColumnEncoder column : columns) {
            bytes += column == null ? 0 : column.bytes();
        }
        return bytes;
    }

    void writeTo(ParquetFileWriter file) throws IOException {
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

    /** A keyed table's row is its key, sequence number, kind and value, joined. Each part is read directly. */
    private boolean addFields(InternalRow row, int first) throws IOException {
        if (row instanceof JoinedRow joined) {
            boolean wrotePage = addFields(joined.row1(), first);
            return addFields(joined.row2(), first + joined.row1().getFieldCount()) || wrotePage;
        }
        int count = row.getFieldCount();
        if (row instanceof BinaryRow binary && BinaryRows.isInOneArray(binary)) {
            return addSlots(binary, first, count);
        }
        boolean wrotePage = false;
        for (int i = 0; i < count; i++) {
            ColumnEncoder column = columns[first + i];
            if (column != null) {
                wrotePage |= column.add(row, i);
            }
        }
        return wrotePage;
    }

    private boolean addSlots(BinaryRow row, int first, int count) throws IOException {
        byte[] bytes = row.getSegments()[0].getArray();
        int start = row.getOffset();
        int slots = start + BinaryRow.calculateBitSetWidthInBytes(row.getFieldCount());
        boolean wrotePage = false;
        for (int i = 0; i < count; i++) {
            ColumnEncoder column = columns[first + i];
            if (column != null) {
                wrotePage |= BinaryRows.isNull(bytes, start, i)
                        ? column.addNull()
                        : column.add(bytes, start, slots + i * Long.BYTES);
            }
        }
        return wrotePage;
    }
}
