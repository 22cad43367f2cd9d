package dev.lakeferry.source.internal.spec;

import dev.lakeferry.source.internal.read.KeyTable;
import java.io.Serializable;
import org.apache.flink.annotation.Internal;

/**
 * What bounds the memory of a plan. Tests shrink it, so that small tables take the paths of large ones.
 *
 * @param pageTasks a page of splits ends at about this many file slices
 * @param joinedRows the most rows of an epoch whose removed and added keys are matched in one reader
 */
@Internal
public record Budget(int pageTasks, int joinedRows) implements Serializable {
    public static final Budget DEFAULT = new Budget(2_000, KeyTable.CAPACITY);

    /** The most deletes that the slices of one page may name. */
    public long pageDeletes() {
        return 5L * pageTasks;
    }

    /** The size of a page in time order. It is larger, since each such page reads all of the epoch's manifests. */
    public long timedPage() {
        return 5L * pageTasks;
    }
}
