package dev.lakeferry.sink.internal.write;

import org.apache.flink.annotation.Internal;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.casting.DefaultValueRow;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.sink.FixedBucketRowKeyExtractor;
import org.apache.paimon.table.sink.RowKeyExtractor;
import org.jspecify.annotations.Nullable;

/**
 * Finds where a row belongs. Call {@link #of} and then read its parts. Not thread-safe.
 *
 * <ul>
 *   <li>Fixed buckets: shuffle by {@link #channel} of {@link #partitionHash} and {@link #bucket}.
 *   <li>Dynamic buckets: shuffle by {@link DynamicBuckets#channel} of {@link #partitionHash} and {@link #keyHash}, let
 *       {@link DynamicBuckets} give the bucket, then shuffle as for fixed buckets.
 *   <li>No buckets: any writer will do, and the bucket is 0.
 * </ul>
 */
@Internal
public final class BucketRouter {
    private static final int NO_PARTITION = BinaryRow.EMPTY_ROW.hashCode();

    private final RowKeyExtractor extractor;
    private final @Nullable DefaultValueRow defaults;
    private final boolean partitioned;
    private final BucketMode mode;

    public BucketRouter(TableSchema schema) {
        this.extractor = new FixedBucketRowKeyExtractor(schema);
        this.defaults = DefaultValueRow.create(schema.logicalRowType());
        this.partitioned = !schema.partitionKeys().isEmpty();
        this.mode = mode(schema);
    }

    /** {@code HASH_FIXED}, {@code HASH_DYNAMIC} or {@code BUCKET_UNAWARE}: the sink refuses the others. */
    public static BucketMode mode(TableSchema schema) {
        if (CoreOptions.fromMap(schema.options()).bucket() > 0) {
            return BucketMode.HASH_FIXED;
        }
        return schema.primaryKeys().isEmpty() ? BucketMode.BUCKET_UNAWARE : BucketMode.HASH_DYNAMIC;
    }

    /** The one writer, of {@code channels}, that owns a bucket. A partition's buckets go round the writers evenly. */
    public static int channel(int partitionHash, int bucket, int channels) {
        return (Math.floorMod(partitionHash, channels) + bucket) % channels;
    }

    /** Moves to a row. Column defaults apply, as they will in the writer. */
    public BucketRouter of(InternalRow row) {
        extractor.setRecord(defaults == null ? row : defaults.replaceRow(row));
        return this;
    }

    /** Valid until the next row. */
    public BinaryRow partition() {
        return extractor.partition();
    }

    /** The {@code hashCode()} of {@link #partition}. */
    public int partitionHash() {
        return partitioned ? extractor.partition().hashCode() : NO_PARTITION;
    }

    /** The hash that Paimon's dynamic-bucket index holds for the row's key. */
    public int keyHash() {
        return extractor.trimmedPrimaryKey().hashCode();
    }

    /** The row's bucket in a table with a bucket count, and otherwise 0. */
    public int bucket() {
        return mode == BucketMode.HASH_FIXED ? extractor.bucket() : BucketMode.UNAWARE_BUCKET;
    }
}
