package dev.lakeferry.app.sync;

import dev.lakeferry.app.mirror.Position;
import dev.lakeferry.sink.internal.write.WriteMode;
import dev.lakeferry.source.internal.spec.ReadSpec;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import org.apache.flink.util.InstantiationUtil;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.schema.TableSchema;
import org.jspecify.annotations.Nullable;

/**
 * One step of the target, from one Iceberg snapshot to another, which is published in one commit or not at all. A leg
 * is planned only once the one before is in the table, so no operator ever sees two at once. It travels in Java's
 * serialized form and is never stored.
 *
 * @param number Paimon's commit identifier
 * @param fromId the id of the position that the target must still have
 * @param overwrite whether the rows replace the whole table
 * @param replaced the partitions whose rows are replaced; the other rows are added
 * @param channels the parallelism of every operator but the committer
 */
public record Leg(
        long number,
        String fromId,
        Position to,
        ReadSpec read,
        TableSchema schema,
        boolean overwrite,
        List<BinaryRow> replaced,
        int channels)
        implements Serializable {

    WriteMode mode() {
        return overwrite ? WriteMode.OVERWRITE : WriteMode.MERGE;
    }

    boolean sameAs(@Nullable Leg other) {
        return other != null && to.id().equals(other.to.id());
    }

    byte[] toBytes() throws IOException {
        return InstantiationUtil.serializeObject(this);
    }

    static Leg fromBytes(byte[] bytes) throws IOException {
        try {
            return InstantiationUtil.deserializeObject(bytes, Leg.class.getClassLoader());
        } catch (ClassNotFoundException e) {
            throw new IOException(e);
        }
    }
}
