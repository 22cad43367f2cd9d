package dev.lakeferry.app.mirror;

import dev.lakeferry.sink.internal.table.TableAccess;
import dev.lakeferry.source.internal.spec.Budget;
import dev.lakeferry.source.internal.spec.Packing;
import dev.lakeferry.source.internal.table.TableAddress;
import java.io.Serializable;
import java.time.Duration;
import java.util.Map;

/**
 * One run of {@code sync}, as the user asked for it.
 *
 * @param typed see {@link Definition#typed}
 * @param tableOptions for a target that has to be created
 * @param keepTag whether to tag the resume point in the source
 */
public record Request(
        TableAddress source,
        TableAccess target,
        Definition typed,
        boolean noKey,
        Map<String, String> tableOptions,
        boolean once,
        boolean resync,
        boolean keepTag,
        Duration interval,
        Policy policy)
        implements Serializable {

    public Request(
            TableAddress source,
            TableAccess target,
            Definition typed,
            boolean noKey,
            Map<String, String> tableOptions,
            boolean once,
            boolean resync,
            boolean keepTag,
            Duration interval) {
        this(source, target, typed, noKey, tableOptions, once, resync, keepTag, interval, Policy.DEFAULT);
    }

    public Request withBudget(Budget budget) {
        var sized = new Policy(policy.trustKey(), policy.onDuplicateKey(), policy.onExpired(), budget);
        return new Request(source, target, typed, noKey, tableOptions, once, resync, keepTag, interval, sized);
    }

    public Packing packing() {
        return new Packing(null, null, null, Packing.NO_LIMIT, null, policy.budget());
    }
}
