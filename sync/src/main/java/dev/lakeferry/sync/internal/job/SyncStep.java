package dev.lakeferry.sync.internal.job;

import dev.lakeferry.sink.engine.WriteMode;
import dev.lakeferry.source.model.ReadSpec;
import dev.lakeferry.sync.internal.table.Position;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.InstantiationUtil;
import org.apache.paimon.Snapshot;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.schema.TableSchema;
import org.jspecify.annotations.Nullable;

/**
 * One step of the target, from one Iceberg snapshot to another, which is published in one commit or not at all. A step
 * is planned only once the one before is in the table, so no operator ever sees two at once. It travels in Java's
 * serialized form and is never stored.
 *
 * @param overwrite whether the rows replace the whole table
 * @param replaced the partitions whose rows are replaced; the other rows are added
 * @param channels the parallelism of every operator but the committer
 */
@Internal
public record SyncStep(
        Base base,
        Span span,
        Position to,
        ReadSpec read,
        TableSchema schema,
        boolean overwrite,
        List<BinaryRow> replaced,
        int channels)
        implements Serializable {

    /**
     * The target as the step found it.
     *
     * @param number Paimon's commit identifier for the step
     * @param positionId the id of the position that the target must still have
     * @param snapshot the latest then
     * @param reopen whether writers must drop what they remember of the table
     */
    public record Base(
            long number, String positionId, @Nullable Snapshot snapshot, boolean reopen) implements Serializable {}

    /**
     * The part of the source's history that the step reads.
     *
     * @param from null for all rows
     * @param load whether every row of a snapshot is written, so that the writers can count duplicate keys
     * @param cut whether it ends short of the snapshot that the run heads for, at a compaction
     * @param watermark for the commit, where the target's options need one
     */
    public record Span(
            @Nullable Long from,
            boolean load,
            boolean cut,
            @Nullable Long watermark) implements Serializable {}

    long number() {
        return base.number();
    }

    WriteMode mode() {
        return overwrite ? WriteMode.OVERWRITE : WriteMode.MERGE;
    }

    /** Whether the step's writers know of this commit. Reopened ones may have read the table before an earlier step's compaction. */
    boolean knows(Snapshot snapshot) {
        return snapshot.commitUser().startsWith(to.run())
                && (!base.reopen() || snapshot.commitIdentifier() == number());
    }

    boolean sameAs(@Nullable SyncStep other) {
        return other != null && to.id().equals(other.to.id());
    }

    byte[] toBytes() throws IOException {
        return InstantiationUtil.serializeObject(this);
    }

    static SyncStep fromBytes(byte[] bytes) throws IOException {
        try {
            return InstantiationUtil.deserializeObject(bytes, SyncStep.class.getClassLoader());
        } catch (ClassNotFoundException e) {
            throw new IOException(e);
        }
    }
}
