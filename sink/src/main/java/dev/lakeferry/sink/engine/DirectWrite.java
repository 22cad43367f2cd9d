package dev.lakeferry.sink.engine;

import java.util.Map;
import java.util.stream.IntStream;
import org.apache.paimon.KeyValue;
import org.apache.paimon.casting.DefaultValueRow;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.operation.AbstractFileStoreWrite;
import org.apache.paimon.operation.FileStoreWrite;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * Gives a row straight to its bucket's open writer. For a plain row of a table with no partitions, that is all that Paimon's
 * table write ends up doing, after it has built and looked up an empty partition.
 */
final class DirectWrite {
    private final AbstractFileStoreWrite<Object> buckets;
    private final @Nullable RowKeys keys;
    private final int[] required;
    private final KeyValue keyed = new KeyValue();
    private Map<Integer, AbstractFileStoreWrite.WriterContainer<Object>> open = Map.of();

    @SuppressWarnings("unchecked") // It takes a KeyValue if the table has a key, and otherwise the row.
    private DirectWrite(TableSchema schema, FileStoreWrite<?> buckets) {
        this.buckets = (AbstractFileStoreWrite<Object>) buckets;
        this.keys = schema.primaryKeys().isEmpty() ? null : new RowKeys(schema);
        this.required = IntStream.range(0, schema.fields().size())
                .filter(i -> !schema.fields().get(i).type().isNullable())
                .toArray();
    }

    /** Null for a table whose rows need more. */
    static @Nullable DirectWrite of(FileStoreTable table, FileStoreWrite<?> buckets) {
        BucketMode mode = RowRouter.mode(table.schema());
        boolean plain = (mode == BucketMode.HASH_FIXED || mode == BucketMode.BUCKET_UNAWARE)
                && table.partitionKeys().isEmpty()
                && table.coreOptions().rowkindField().isEmpty()
                && DefaultValueRow.create(table.rowType()) == null;
        return plain && FastPaths.areOn(table.coreOptions()) ? new DirectWrite(table.schema(), buckets) : null;
    }

    /** False, with nothing done, if the row must take the usual way. */
    boolean write(InternalRow row, int bucket) throws Exception {
        AbstractFileStoreWrite.WriterContainer<Object> container = open.get(bucket);
        if (container == null) {
            // Paimon drops this map once its last writer has closed.
            open = buckets.writers().getOrDefault(BinaryRow.EMPTY_ROW, Map.of());
            return false;
        }
        for (int field : required) {
            if (row.isNullAt(field)) {
                return false;
            }
        }
        RowKind kind = row.getRowKind();
        if (kind.isRetract()) {
            return false;
        }
        container.writer.write(
                keys == null ? row : keyed.replace(keys.of(row).key(), KeyValue.UNKNOWN_SEQUENCE, kind, row));
        return true;
    }
}
