package dev.lakeferry.sink.engine;

import java.io.Serializable;
import java.util.HashMap;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.PostponeUtils;
import org.apache.paimon.table.sink.TableWriteImpl;

/**
 * How the rows of one kind of table find their buckets: what {@link RowRouter} notes in a row, and which of Paimon's
 * writes {@link BucketWriters} then gives it to.
 */
@Internal
public abstract class Placement implements Serializable {
    private static final long serialVersionUID = 1L;

    private Placement() {}

    public static Placement of(TableSchema schema) {
        return switch (RowRouter.mode(schema)) {
            case HASH_FIXED, BUCKET_UNAWARE -> new Computed();
            case HASH_DYNAMIC, KEY_DYNAMIC -> new Assigned();
            case POSTPONE_MODE -> new Postponed(RowRouter.shufflesByPartition(schema));
        };
    }

    /** For a batch job that writes real buckets of a postponed table. A new partition gets a bucket for each writer. */
    public static Placement counted(FileStoreTable table, int writers) {
        CoreOptions options = table.coreOptions();
        return new Counted(
                new HashMap<>(PostponeUtils.getKnownNumBuckets(table)),
                options.postponeDefaultBucketNum()
                        .orElse(Math.min(writers, options.postponeBatchWriteFixedBucketMaxParallelism())));
    }

    /** The number that a row is shuffled by. */
    abstract int route(RowKeys row);

    /** The bucket of a row that reaches a writer with this number. */
    int bucket(int routed) {
        return routed;
    }

    TableWriteImpl<?> open(FileStoreTable table, String commitUser) {
        return table.newWrite(commitUser);
    }

    void write(TableWriteImpl<?> write, RowKeys keys, InternalRow row, int bucket) throws Exception {
        write.write(row, bucket);
    }

    /** The bucket follows from the row, or the table has none. */
    private static final class Computed extends Placement {
        private static final long serialVersionUID = 1L;

        @Override
        int route(RowKeys row) {
            return row.bucket();
        }
    }

    /** A {@link KeyAssigner} puts the bucket in place of the key's hash. */
    private static final class Assigned extends Placement {
        private static final long serialVersionUID = 1L;

        @Override
        int route(RowKeys row) {
            return row.keyHash();
        }
    }

    /** Rows wait in the order of their arrival, until a compaction job gives them buckets. */
    private static final class Postponed extends Placement {
        private static final long serialVersionUID = 1L;

        private final boolean byPartition;

        Postponed(boolean byPartition) {
            this.byPartition = byPartition;
        }

        @Override
        int route(RowKeys row) {
            return byPartition ? 0 : row.keyHash() >>> 2;
        }

        @Override
        int bucket(int routed) {
            return BucketMode.POSTPONE_BUCKET;
        }

        /**
         * Paimon replays in order only the files whose names have the same user and writer. A key changes its writer when
         * the job is rescaled, and its user with each submission, so all files get the same two.
         */
        @Override
        TableWriteImpl<?> open(FileStoreTable table, String commitUser) {
            return table.newWrite(PostponedFiles.USER, PostponedFiles.WRITER);
        }
    }

    /** Each partition has a bucket count of its own. */
    private static final class Counted extends Placement {
        private static final long serialVersionUID = 1L;

        private final HashMap<BinaryRow, Integer> known;
        private final int otherwise;

        @SuppressWarnings("NonApiType") // It must be serializable.
        Counted(HashMap<BinaryRow, Integer> known, int otherwise) {
            this.known = known;
            this.otherwise = otherwise;
        }

        @Override
        int route(RowKeys row) {
            return row.bucket(count(row));
        }

        @Override
        TableWriteImpl<?> open(FileStoreTable table, String commitUser) {
            return table.newPostponeFixedBucketWriteBuilder().newWrite(commitUser, null);
        }

        @Override
        void write(TableWriteImpl<?> write, RowKeys keys, InternalRow row, int bucket) throws Exception {
            write.writeAndReturn(row, bucket, count(keys.of(row)));
        }

        private int count(RowKeys row) {
            return known.getOrDefault(row.partition(), otherwise);
        }
    }
}
