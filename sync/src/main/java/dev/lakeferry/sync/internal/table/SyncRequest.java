package dev.lakeferry.sync.internal.table;

import dev.lakeferry.common.Secrets;
import dev.lakeferry.sink.engine.TableAccess;
import dev.lakeferry.source.model.TableAddress;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import org.apache.flink.annotation.Internal;

/**
 * One run of {@code sync} on one table, as the user asked for it.
 *
 * @param typed see {@link SyncDefinition#typed}
 */
@Internal
public record SyncRequest(
        TableAddress source,
        TableAccess target,
        SyncDefinition typed,
        Layout layout,
        Start start,
        boolean once,
        SyncPolicy policy)
        implements Serializable {

    /**
     * What the user chose for a target that has to be created. One that exists must agree.
     *
     * @param partitionBy as typed; empty for the default
     */
    public record Layout(boolean noKey, List<String> partitionBy, Map<String, String> options) implements Serializable {
        public static final Layout DEFAULT = new Layout(false, List.of(), Map.of());
    }

    /** What becomes of a target that exists. */
    public enum Start {
        GO_ON,
        /** Its rows are replaced by a new load. */
        RESYNC,
        /** It is set aside, and a new one is made. */
        RECREATE
    }

    public boolean resync() {
        return start == Start.RESYNC;
    }

    public SyncRequest withStart(Start other) {
        return new SyncRequest(source, target, typed, layout, other, once, policy);
    }

    public SyncRequest withTyped(SyncDefinition other) {
        return new SyncRequest(source, target, other, layout, start, once, policy);
    }

    public SyncRequest withOnce() {
        return new SyncRequest(source, target, typed, layout, start, true, policy);
    }

    /** The failure without the secrets of either table. */
    public Exception hideSecrets(Exception failure) {
        return Secrets.hide(Secrets.hide(failure, source.properties()), target.options());
    }
}
