package dev.lakeferry.sync.internal.table;

import dev.lakeferry.source.model.PlanLimits;
import java.io.Serializable;
import org.apache.flink.annotation.Internal;

/**
 * What a run does about the things that a source can do to it.
 *
 * @param trustKey whether steps skip the search for other rows with a changed row's key
 * @param budget tests shrink it, so that small tables take the paths of large ones
 */
@Internal
public record SyncPolicy(boolean trustKey, boolean failOnDuplicateKey, boolean stopOnExpired, PlanLimits budget)
        implements Serializable {
    public static final SyncPolicy DEFAULT = new SyncPolicy(false, false, false, PlanLimits.DEFAULT);
}
