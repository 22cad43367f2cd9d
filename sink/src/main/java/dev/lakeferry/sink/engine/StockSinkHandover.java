package dev.lakeferry.sink.engine;

import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.manifest.ManifestCommittable;

/**
 * What another sink, the stock one, left in a savepoint. On restore the pending files that the table lacks are
 * committed under that sink's user, and the job goes on under a user of its own. Restoring it twice is safe.
 *
 * @param commitUser the other sink's
 * @param checkpointId the savepoint's: a commit of that user past it, and past all that is pending, means that the
 *     savepoint is older than the table
 * @param pending oldest first; their identifiers, watermarks and messages are kept
 */
@Internal
public record StockSinkHandover(String commitUser, long checkpointId, List<ManifestCommittable> pending) {

    /** Whether that sink's commit with this identifier has rows from after the savepoint. */
    public boolean isOutrunBy(long identifier) {
        return identifier > checkpointId && pending.stream().noneMatch(files -> files.identifier() == identifier);
    }
}
