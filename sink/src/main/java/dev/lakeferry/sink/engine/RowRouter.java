package dev.lakeferry.sink.engine;

import dev.lakeferry.common.ColumnarRows;
import dev.lakeferry.sink.internal.row.RowEncoder;
import java.util.function.BiPredicate;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.functions.Partitioner;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.index.BucketAssigner;
import org.apache.paimon.io.BundleRecords;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.BucketMode;
import org.jspecify.annotations.Nullable;

/**
 * Encodes Flink rows in Paimon's binary form and chooses the task that each goes to. The sink's first operator and
 * sync's source reader each hold one. Not thread-safe.
 *
 * <p>With fixed buckets a row goes to the writer that owns its bucket. With dynamic buckets it goes first to the {@link
 * KeyAssigner} that owns its key. Without buckets any writer will do, and the bucket is 0.
 */
@Internal
public final class RowRouter {
    private final RowEncoder encoder;
    private final RowKeys keys;
    private final Placement placement;
    private final WriterInput routed = new WriterInput();

    /** Refuses, by name, a column of {@code input} that the table cannot hold. */
    public RowRouter(RowType input, TableSchema schema) {
        this(input, schema, Placement.of(schema));
    }

    public RowRouter(RowType input, TableSchema schema, Placement placement) {
        this.encoder = new RowEncoder(input, schema);
        this.keys = new RowKeys(schema);
        this.placement = placement;
    }

    /** What {@code FileStoreTable.bucketMode()} gives, from the schema alone. */
    public static BucketMode mode(TableSchema schema) {
        int buckets = CoreOptions.fromMap(schema.options()).bucket();
        if (buckets > 0) {
            return BucketMode.HASH_FIXED;
        }
        if (schema.primaryKeys().isEmpty()) {
            return BucketMode.BUCKET_UNAWARE;
        }
        if (buckets == BucketMode.POSTPONE_BUCKET) {
            return BucketMode.POSTPONE_MODE;
        }
        return schema.crossPartitionUpdate() ? BucketMode.KEY_DYNAMIC : BucketMode.HASH_DYNAMIC;
    }

    /** Whether a row must reach the writer of its bucket or partition. If not, it stays where it was read. */
    public static boolean needsShuffle(TableSchema schema) {
        return mode(schema) != BucketMode.BUCKET_UNAWARE || shufflesByPartition(schema);
    }

    static boolean shufflesByPartition(TableSchema schema) {
        return !schema.partitionKeys().isEmpty()
                && CoreOptions.fromMap(schema.options()).partitionSinkStrategy()
                        == CoreOptions.PartitionSinkStrategy.HASH;
    }

    /** Chooses the writer of a row that has its bucket. */
    public static Partitioner<WriterInput> toWriters() {
        return (row, writers) -> writerOf(row.partitionHash, row.bucket, writers);
    }

    /** Chooses the task that follows {@link #route}: an assigner with dynamic buckets, and otherwise a writer. */
    public static Partitioner<WriterInput> toNextTask(TableSchema schema) {
        if (mode(schema) == BucketMode.KEY_DYNAMIC) {
            return (row, assigners) -> CrossPartitionAssigner.ownerOf(row.bucket, assigners);
        }
        if (mode(schema) != BucketMode.HASH_DYNAMIC) {
            return toWriters();
        }
        int most = DynamicBucketAssigner.maxAssigners(schema);
        return (row, assigners) ->
                BucketAssigner.computeAssigner(row.partitionHash, row.bucket, assigners, Math.min(most, assigners));
    }

    /** The one writer that owns a bucket. A partition's buckets go round the writers evenly. */
    public static int writerOf(int partitionHash, int bucket, int writers) {
        return (Math.floorMod(partitionHash, writers) + bucket) % writers;
    }

    /** Tells, by partition and bucket, what one of the writers owns. */
    public static BiPredicate<BinaryRow, Integer> ownedBy(int writer, int writers) {
        return (partition, bucket) -> writerOf(partition.hashCode(), bucket, writers) == writer;
    }

    /** Encodes a row and notes its partition and bucket. The result is valid until the next call. */
    public WriterInput route(RowData row) {
        return routeEncoded(encoder.encode(row));
    }

    /** As {@link #route}, for a row that is encoded already and lies in one piece of memory. */
    public WriterInput routeEncoded(BinaryRow row) {
        routed.row = row;
        routed.partitionHash = keys.of(row).partitionHash();
        routed.bucket = placement.route(keys);
        return routed;
    }

    /** Only encodes a row. The result is valid until the next call. */
    public BinaryRow encode(RowData row) {
        return encoder.encode(row);
    }

    /** The batch as binary rows, each valid until the next. Null if it must be encoded row by row. */
    public @Nullable BundleRecords bundle(ColumnarRows rows) {
        return encoder.bundle(rows);
    }

    public BinaryRow partitionOf(RowData row) {
        return keys.of(encoder.encode(row)).partition().copy();
    }
}
