package dev.lakeferry.sync.internal.table;

import dev.lakeferry.source.model.PlanLimits;
import java.io.Serializable;
import java.time.Duration;
import org.apache.flink.annotation.Internal;

/**
 * How a run goes about a table.
 *
 * @param interval between two looks for new snapshots
 * @param saveInterval between two saves of a load's finished work
 * @param keepTag whether to tag the resume point in the source
 * @param trustKey whether to skip the search for duplicate keys
 * @param stopOnExpired whether an expired resume point stops the run
 * @param reloadOnReplaced whether a source that was dropped and made again is loaded anew, and does not stop the run
 */
@Internal
public record SyncPolicy(
        Duration interval,
        Duration saveInterval,
        boolean keepTag,
        boolean trustKey,
        boolean failOnDuplicateKey,
        boolean stopOnExpired,
        boolean reloadOnReplaced,
        PlanLimits budget)
        implements Serializable {
    public static final SyncPolicy DEFAULT = new SyncPolicy(
            Duration.ofSeconds(1), Duration.ofMinutes(5), false, false, false, false, false, PlanLimits.DEFAULT);
}
