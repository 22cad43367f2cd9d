package dev.lakeferry.sink.internal.commit;

import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.Snapshot;

/**
 * Tells the properties that a snapshot's commit user wrote from those that Paimon copied into it.
 *
 * <p>Paimon copies an earlier snapshot's properties when it compacts manifests, replaces a manifest list, or rolls back
 * by a new snapshot. It gives all of these the commit identifier {@code Long.MAX_VALUE}, which no commit of ours with
 * properties has ever had, or may have.
 */
@Internal
public final class SnapshotProperties {
    private SnapshotProperties() {}

    /** Empty if the snapshot has none of its own. */
    public static Map<String, String> own(Snapshot snapshot) {
        Map<String, String> properties = snapshot.properties();
        return properties == null || snapshot.commitIdentifier() == Long.MAX_VALUE ? Map.of() : properties;
    }
}
