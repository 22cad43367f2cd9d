package dev.lakeferry.sink.engine;

import java.util.HashMap;
import java.util.Map;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.casting.DefaultValueRow;
import org.apache.paimon.codegen.CodeGenUtils;
import org.apache.paimon.codegen.Projection;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.sink.FixedBucketRowKeyExtractor;
import org.jspecify.annotations.Nullable;

/** Reads a row's partition, key and bucket for the engine's classes. Call {@link #of} first. Not thread-safe. */
final class RowKeys {
    private static final int NO_PARTITION = BinaryRow.EMPTY_ROW.hashCode();

    private final FixedBucketRowKeyExtractor extractor;
    private final @Nullable Projection wholeKey;
    private InternalRow row = BinaryRow.EMPTY_ROW;
    private final @Nullable DefaultValueRow defaults;
    private final boolean partitioned;
    private final BucketMode mode;

    RowKeys(TableSchema schema) {
        Map<String, String> options = new HashMap<>(schema.options());
        if (schema.numBuckets() == -1) {
            // No row's bucket is computed here, and Paimon would still refuse a function that does not fit the key.
            options.remove(CoreOptions.BUCKET_FUNCTION_TYPE.key());
        }
        this.extractor = new FixedBucketRowKeyExtractor(schema.copy(options));
        this.defaults = DefaultValueRow.create(schema.logicalRowType());
        this.partitioned = !schema.partitionKeys().isEmpty();
        this.mode = RowRouter.mode(schema);
        this.wholeKey = mode == BucketMode.KEY_DYNAMIC
                ? CodeGenUtils.newProjection(schema.logicalRowType(), schema.primaryKeys())
                : null;
    }

    /** Moves to a row. Column defaults apply, as they will in the writer. */
    RowKeys of(InternalRow next) {
        row = defaults == null ? next : defaults.replaceRow(next);
        extractor.setRecord(row);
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

    /** What tells the row from others in its partition or, with cross-partition upsert, in the table. Valid until the next row. */
    BinaryRow key() {
        return wholeKey == null ? extractor.trimmedPrimaryKey() : wholeKey.apply(row);
    }

    /** With dynamic buckets, this is the hash that Paimon's index holds. */
    int keyHash() {
        return key().hashCode();
    }

    /** The row's bucket in a partition that has this many. */
    int bucket(int buckets) {
        return extractor.bucket(buckets);
    }

    /** The row's bucket in a table with a bucket count, and otherwise 0. */
    int bucket() {
        return mode == BucketMode.HASH_FIXED ? extractor.bucket() : BucketMode.UNAWARE_BUCKET;
    }
}
