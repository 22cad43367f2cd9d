package dev.lakeferry.sync.internal.table;

import dev.lakeferry.common.Secrets;
import dev.lakeferry.sink.engine.TableAccess;
import dev.lakeferry.source.model.PlanLimits;
import dev.lakeferry.source.model.TableAddress;
import java.io.Serializable;
import java.time.Duration;
import java.util.Map;
import org.apache.flink.annotation.Internal;

/**
 * One run of {@code sync}, as the user asked for it.
 *
 * @param typed see {@link SyncDefinition#typed}
 * @param tableOptions for a target that has to be created
 * @param keepTag whether to tag the resume point in the source
 */
@Internal
public record SyncRequest(
        TableAddress source,
        TableAccess target,
        SyncDefinition typed,
        boolean noKey,
        Map<String, String> tableOptions,
        boolean once,
        boolean resync,
        boolean keepTag,
        Duration interval,
        SyncPolicy policy)
        implements Serializable {

    public SyncRequest(
            TableAddress source,
            TableAccess target,
            SyncDefinition typed,
            boolean noKey,
            Map<String, String> tableOptions,
            boolean once,
            boolean resync,
            boolean keepTag,
            Duration interval) {
        this(source, target, typed, noKey, tableOptions, once, resync, keepTag, interval, SyncPolicy.DEFAULT);
    }

    public SyncRequest withBudget(PlanLimits budget) {
        var sized = new SyncPolicy(policy.trustKey(), policy.failOnDuplicateKey(), policy.stopOnExpired(), budget);
        return new SyncRequest(source, target, typed, noKey, tableOptions, once, resync, keepTag, interval, sized);
    }

    public SyncRequest withOnce() {
        return new SyncRequest(source, target, typed, noKey, tableOptions, true, resync, keepTag, interval, policy);
    }

    /** The failure without the secrets of either table. */
    public Exception hideSecrets(Exception failure) {
        return Secrets.hide(Secrets.hide(failure, source.properties()), target.options());
    }
}
