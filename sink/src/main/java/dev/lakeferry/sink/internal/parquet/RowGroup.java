package dev.lakeferry.sink.internal.parquet;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.sink.internal.row.BinaryBundle;
import dev.lakeferry.sink.internal.row.ColumnBundle;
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

    /** So many bytes stay in the processor's cache while their columns are read. */
    private static final int PENDING_BYTES = 24 << 10;

    /** Rows that the columns from {@code first} on have yet to get. */
    private record Pending(int first, BinaryBundle rows) {}

    private final long limit;
    private final ColumnChunkPageWriteStore pages;
    /** By field, and null where {@link #others} writes it. */
    private final @Nullable ColumnEncoder[] columns;

    /** By field, the rows that its column has yet to get. */
    private final @Nullable Pending[] pending;

    private final @Nullable FallbackColumns others;
    private long rows;

    RowGroup(RowType type, MessageType schema, FileSettings settings, BytesInputCompressor compressor) {
        ParquetProperties properties = settings.properties();
        this.limit = settings.groupBytes();
        this.pages = new ColumnChunkPageWriteStore(
                compressor, schema, properties.getAllocator(), properties.getColumnIndexTruncateLength());
        this.columns = new ColumnEncoder[type.getFieldCount()];
        this.pending = new Pending[columns.length];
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

    /** The same for a bundle. */
    boolean add(BinaryBundle bundle) throws IOException {
        release(0, columns.length);
        addColumns(bundle, 0);
        if (others != null) {
            for (InternalRow row : bundle) {
                others.add(row);
            }
        }
        rows += bundle.rowCount();
        return bytes() >= limit;
    }

    /** The same for some rows of a bundle. Each type that a bundle can hold has an encoder of ours. */
    boolean add(ColumnBundle bundle, int from, int count) throws IOException {
        release(0, columns.length);
        for (int i = 0; i < columns.length; i++) {
            requireNonNull(columns[i]).addAll(bundle.column(i), from, count);
        }
        rows += count;
        return bytes() >= limit;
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
        if (row instanceof BinaryRow binary && count > 0) {
            Pending held = pendingFor(first, count);
            if (held.rows().takes(binary)) {
                boolean full = held.rows().add(binary);
                if (full) {
                    drain(held);
                }
                return full;
            }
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

    private Pending pendingFor(int first, int count) throws IOException {
        Pending held = pending[first];
        if (held == null || held.first() != first || held.rows().fieldCount() != count) {
            release(first, count);
            held = new Pending(first, new BinaryBundle(count, PENDING_BYTES));
            Arrays.fill(pending, first, first + count, held);
        }
        return held;
    }

    private void drain(Pending held) throws IOException {
        addColumns(held.rows(), held.first());
        held.rows().clear();
    }

    private void addColumns(BinaryBundle bundle, int first) throws IOException {
        int slots = BinaryRow.calculateBitSetWidthInBytes(bundle.fieldCount());
        for (int i = 0; i < bundle.fieldCount(); i++) {
            ColumnEncoder column = columns[first + i];
            if (column != null) {
                column.addAll(bundle.bytes(), bundle.starts(), (int) bundle.rowCount(), i, slots + i * Long.BYTES);
            }
        }
    }

    /** These columns get their pending values, so that values from elsewhere can follow in order. */
    private void release(int first, int count) throws IOException {
        for (int i = first; i < first + count; i++) {
            Pending held = pending[i];
            if (held != null) {
                drain(held);
                Arrays.fill(pending, held.first(), held.first() + held.rows().fieldCount(), null);
            }
        }
    }
}
