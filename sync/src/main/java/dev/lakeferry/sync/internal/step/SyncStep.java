package dev.lakeferry.sync.internal.step;

import dev.lakeferry.source.model.ReadSpec;
import dev.lakeferry.sync.internal.lineage.Attempt;
import dev.lakeferry.sync.internal.table.Position;
import dev.lakeferry.sync.internal.table.SavedLoad;
import dev.lakeferry.sync.internal.table.SyncContext;
import java.io.Serializable;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.Snapshot;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.jspecify.annotations.Nullable;

/**
 * One step of a target, from one Iceberg snapshot to another, which is published in one commit or not at all. A table's next
 * step is planned only once this one has ended, but the steps of different tables run side by side.
 */
@Internal
public record SyncStep(
        Settings settings,
        SyncContext sync,
        Kind kind,
        Base base,
        Span span,
        Position to,
        ReadSpec read,
        TableSchema schema)
        implements Serializable {

    /** What the commit does to the target's files. */
    public enum Kind {
        CHANGE,
        /** It replaces them all. */
        OVERWRITE,
        /** It moves rows to other files and changes none, so nothing is lost if it fails. */
        COMPACTION
    }

    /**
     * How the job runs the step.
     *
     * @param id no other step that these tasks have seen has it
     * @param table the table's name in the job
     * @param channels the parallelism of every operator but the committer
     * @param writeBuffer the bytes that a writer may hold in a job of many tables; null in a job of one
     */
    public record Settings(
            int id, String table, int channels, @Nullable Long writeBuffer) implements Serializable {
        public boolean shared() {
            return writeBuffer != null;
        }
    }

    /**
     * The target as the step found it.
     *
     * @param number Paimon's commit identifier for the step
     * @param positionId the id of the position that the target must still have
     * @param snapshot the latest then
     * @param reopen whether writers must drop what they remember of the table
     * @param first whether no step has been committed since the start or the last failure, which may have left files
     * @param saved the work that a load goes on from
     */
    public record Base(
            long number,
            String positionId,
            @Nullable Snapshot snapshot,
            boolean reopen,
            boolean first,
            @Nullable SavedLoad saved)
            implements Serializable {}

    /**
     * The part of the source's history that the step reads.
     *
     * @param from null if it looks at all files
     * @param load whether every row of a snapshot is written, so that the writers can count duplicate keys
     * @param cut whether it ends short of the snapshot that the run heads for
     * @param watermark for the commit, where the target's options need one
     */
    public record Span(
            @Nullable Long from,
            boolean load,
            boolean cut,
            @Nullable Long watermark) implements Serializable {}

    public int id() {
        return settings.id();
    }

    public long number() {
        return base.number();
    }

    public boolean overwrite() {
        return kind == Kind.OVERWRITE;
    }

    /** Whether readers send rows to writers. If not, they write the files themselves. */
    public boolean routed() {
        return sync.buckets() != BucketMode.BUCKET_UNAWARE
                || (sync.takeOver() != null && base.positionId().isEmpty());
    }

    /** How many tasks of each operator but the committer take part. */
    public int receivers() {
        return routed() ? settings.channels() : 1;
    }

    /** The step's files are named after it. */
    public Attempt attempt(FileStoreTable target) {
        return Attempt.of(target, base.positionId(), to.id());
    }

    /** Whether the step's writers know of this commit. Reopened ones may have read the table before an earlier step's compaction. */
    public boolean knows(Snapshot snapshot) {
        return snapshot.commitUser().equals(to.run()) && (!base.reopen() || snapshot.commitIdentifier() == number());
    }
}
