package dev.lakeferry.source.model;

import java.io.Serializable;
import org.apache.flink.annotation.Internal;

/**
 * What bounds the memory of a plan. Tests shrink it, so that small tables take the paths of large ones.
 *
 * @param pageTasks a page of splits ends at about this many file slices
 * @param joinedRows the most rows of a step whose removed and added keys are matched in one reader
 */
@Internal
public record PlanLimits(int pageTasks, int joinedRows) implements Serializable {
    /** The most keys that one hash table in memory holds. */
    public static final int MAX_KEYS = 1_500_000;

    public static final PlanLimits DEFAULT = new PlanLimits(2_000, MAX_KEYS);

    /** The most deletes that the slices of one page may name. */
    public long pageDeletes() {
        return 5L * pageTasks;
    }

    /** The size of a page in time order. It is larger, since each such page reads all of the step's manifests. */
    public long timeOrderedPageTasks() {
        return 5L * pageTasks;
    }
}
