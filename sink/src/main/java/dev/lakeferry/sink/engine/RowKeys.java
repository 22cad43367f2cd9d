package dev.lakeferry.sink.engine;

import org.apache.paimon.casting.DefaultValueRow;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.sink.FixedBucketRowKeyExtractor;
import org.apache.paimon.table.sink.RowKeyExtractor;
import org.jspecify.annotations.Nullable;

/** Reads a row's partition, key and bucket for the engine's classes. Call {@link #of} first. Not thread-safe. */
final class RowKeys {
    private static final int NO_PARTITION = BinaryRow.EMPTY_ROW.hashCode();

    private final RowKeyExtractor extractor;
    private final @Nullable DefaultValueRow defaults;
    private final boolean partitioned;
    private final BucketMode mode;

    RowKeys(TableSchema schema) {
        this.extractor = new FixedBucketRowKeyExtractor(schema);
        this.defaults = DefaultValueRow.create(schema.logicalRowType());
        this.partitioned = !schema.partitionKeys().isEmpty();
        this.mode = RowRouter.mode(schema);
    }

    /** Moves to a row. Column defaults apply, as they will in the writer. */
    RowKeys of(InternalRow row) {
        extractor.setRecord(defaults == null ? row : defaults.replaceRow(row));
        return this;
    }

    /** Valid until the next row. */
    BinaryRow partition() {
        return extractor.partition();
    }

    /** The {@code hashCode()} of {@link #partition}. */
    int partitionHash() {
        return partitioned ? extractor.partition().hashCode() : NO_PARTITION;
    }

    /** The hash that Paimon's dynamic-bucket index holds for the row's key. */
    int keyHash() {
        return extractor.trimmedPrimaryKey().hashCode();
    }

    /** The row's bucket in a table with a bucket count, and otherwise 0. */
    int bucket() {
        return mode == BucketMode.HASH_FIXED ? extractor.bucket() : BucketMode.UNAWARE_BUCKET;
    }
}
