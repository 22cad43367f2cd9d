package dev.lakeferry.sync.internal.table;

import dev.lakeferry.source.model.PlanLimits;
import java.io.Serializable;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.table.FileStoreTable;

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
    private static final int QUIET_POLLS = 60;
    private static final Duration LONGEST_QUIET_SPAN = Duration.ofMinutes(1);
    public static final SyncPolicy DEFAULT = new SyncPolicy(
            Duration.ofSeconds(1), Duration.ofMinutes(5), false, false, false, false, false, PlanLimits.DEFAULT);

    /** How long a target may go unseen while its source is quiet. An object store bills each request of a look. */
    public Duration quietSpan(FileStoreTable target) {
        return target.fileIO().isObjectStore()
                ? Collections.min(List.of(interval.multipliedBy(QUIET_POLLS), LONGEST_QUIET_SPAN))
                : Duration.ZERO;
    }
}
