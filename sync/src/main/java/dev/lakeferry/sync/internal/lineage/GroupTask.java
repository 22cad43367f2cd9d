package dev.lakeferry.sync.internal.lineage;

import java.io.Serializable;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.data.BinaryRow;
import org.jspecify.annotations.Nullable;

/**
 * Tells a reader to give the target the live rows of some source files, as one group.
 *
 * @param sourcePartition the id of the partition that they all lie in
 * @param partition the target's; null if the rows may lie in several
 * @param old the group that holds these files now, which stays if it is still right
 */
@Internal
public record GroupTask(
        long sourcePartition,
        @Nullable BinaryRow partition,
        SourceList list,
        @Nullable FileGroup old) implements Serializable {}
