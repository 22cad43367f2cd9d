package dev.lakeferry.sync;

import java.util.List;
import org.apache.flink.annotation.PublicEvolving;
import org.jspecify.annotations.Nullable;

/**
 * What a sync would do with one table. Making it writes nothing.
 *
 * @param layout null if a problem keeps it from being chosen
 * @param size null if a problem keeps it from being known
 * @param duplicateKeys how many keys the source holds more than once; null unless they were searched for
 * @param problems what would stop a sync or cost it rows, each with its remedy
 */
@PublicEvolving
public record TablePlan(
        @Nullable Layout layout,
        @Nullable Size size,
        @Nullable Long duplicateKeys,
        List<String> problems) {
    /**
     * The shape of the target.
     *
     * @param exists false if a sync would make it
     * @param columns each as its name and Paimon type
     * @param partitions as {@code --partition-by} takes them
     * @param buckets their number; -1 if they are dynamic, or there are none
     * @param leftBehind what the source has and the target lacks, each as a phrase such as "sort order (id)"
     */
    @PublicEvolving
    public record Layout(
            boolean exists,
            List<String> columns,
            List<String> key,
            List<String> partitions,
            int buckets,
            List<String> leftBehind) {}

    /**
     * The data files that a whole load reads.
     *
     * @param exact false if deletes or a filter may leave fewer rows than the files hold
     * @param copiedBytes an estimate of those that are copied as whole files, which is much faster than decoding them
     */
    @PublicEvolving
    public record Size(long rows, boolean exact, long bytes, long copiedBytes) {}
}
