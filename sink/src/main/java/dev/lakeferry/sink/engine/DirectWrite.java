package dev.lakeferry.sink.engine;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.sink.internal.row.BinaryBundle;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.KeyValue;
import org.apache.paimon.casting.DefaultValueRow;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.io.BundleRecords;
import org.apache.paimon.operation.AbstractFileStoreWrite;
import org.apache.paimon.operation.FileStoreWrite;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.utils.BatchRecordWriter;
import org.apache.paimon.utils.RecordWriter;
import org.jspecify.annotations.Nullable;

/**
 * Gives a row straight to its bucket's open writer. For a plain row of a table with no partitions, that is all that Paimon's
 * table write ends up doing, after it has built and looked up an empty partition. With no buckets, rows go in bundles.
 */
final class DirectWrite {
    private static final int BUNDLE_BYTES = 96 << 10;

    private final AbstractFileStoreWrite<Object> buckets;
    private final @Nullable RowKeys keys;
    private final int[] required;
    private final KeyValue keyed = new KeyValue();
    /** Null for a table that takes no bundles. */
    private final @Nullable BinaryBundle held;

    private Map<Integer, AbstractFileStoreWrite.WriterContainer<Object>> open = Map.of();

    @SuppressWarnings("unchecked") // It takes a KeyValue if the table has a key, and otherwise the row.
    private DirectWrite(FileStoreTable table, FileStoreWrite<?> buckets) {
        TableSchema schema = table.schema();
        this.buckets = (AbstractFileStoreWrite<Object>) buckets;
        this.keys = schema.primaryKeys().isEmpty() ? null : new RowKeys(schema);
        this.required = IntStream.range(0, schema.fields().size())
                .filter(i -> !schema.fields().get(i).type().isNullable())
                .toArray();
        // A file ends only between two bundles. That is too late for a count of rows, and ORC's writer seldom can end
        // there.
        CoreOptions options = table.coreOptions();
        boolean endsInTime = options.targetFileRowNum() == Long.MAX_VALUE
                && options.fileFormatString().equals(CoreOptions.FILE_FORMAT_PARQUET);
        this.held = RowRouter.mode(schema) == BucketMode.BUCKET_UNAWARE && endsInTime
                ? new BinaryBundle(schema.fields().size(), BUNDLE_BYTES)
                : null;
    }

    /** Null for a table whose rows need more. */
    static @Nullable DirectWrite of(FileStoreTable table, FileStoreWrite<?> buckets) {
        BucketMode mode = RowRouter.mode(table.schema());
        boolean plain = (mode == BucketMode.HASH_FIXED || mode == BucketMode.BUCKET_UNAWARE)
                && table.partitionKeys().isEmpty()
                && table.coreOptions().rowkindField().isEmpty()
                && DefaultValueRow.create(table.rowType()) == null;
        return plain && FastPaths.areOn(table.coreOptions()) ? new DirectWrite(table, buckets) : null;
    }

    /** False if the row must take the usual way. The writer then has all earlier ones. */
    boolean write(InternalRow row, int bucket) throws Exception {
        RecordWriter<Object> writer = writerOf(bucket);
        if (writer == null || !isPlain(row)) {
            flush();
            return false;
        }
        if (held != null && row instanceof BinaryRow binary && held.takes(binary)) {
            if (held.add(binary)) {
                flush();
            }
        } else {
            flush();
            writer.write(
                    keys == null
                            ? row
                            : keyed.replace(keys.of(row).key(), KeyValue.UNKNOWN_SEQUENCE, row.getRowKind(), row));
        }
        return true;
    }

    /** False, with nothing done, if it must get each row. Whoever encodes the rows refuses a null where none may be. */
    boolean append(BundleRecords rows) throws Exception {
        if (held == null || writerOf(BucketMode.UNAWARE_BUCKET) == null) {
            return false;
        }
        flush();
        writeBundle(rows);
        return true;
    }

    /** Gives the writer the rows that are held back. Call it before that writer is asked for its files. */
    void flush() throws Exception {
        if (held != null && held.rowCount() > 0) {
            writeBundle(held);
            held.clear();
        }
    }

    private void writeBundle(BundleRecords rows) throws Exception {
        RecordWriter<?> writer = requireNonNull(writerOf(BucketMode.UNAWARE_BUCKET));
        ((BatchRecordWriter) writer).writeBundle(rows);
    }

    private @Nullable RecordWriter<Object> writerOf(int bucket) {
        AbstractFileStoreWrite.WriterContainer<Object> container = open.get(bucket);
        if (container == null) {
            // Paimon drops this map once its last writer has closed.
            open = buckets.writers().getOrDefault(BinaryRow.EMPTY_ROW, Map.of());
            return null;
        }
        return container.writer;
    }

    private boolean isPlain(InternalRow row) {
        for (int field : required) {
            if (row.isNullAt(field)) {
                return false;
            }
        }
        return row.getRowKind().isAdd();
    }
}
