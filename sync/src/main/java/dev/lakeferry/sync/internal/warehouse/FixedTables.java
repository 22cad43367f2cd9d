package dev.lakeferry.sync.internal.warehouse;

import dev.lakeferry.sync.internal.table.SyncRequest;
import dev.lakeferry.sync.internal.table.TableDiscovery;
import java.util.Map;
import org.apache.flink.annotation.Internal;

/** A listing that was made before the job, and stays as it is. */
@Internal
public record FixedTables(Map<String, SyncRequest> tables, Map<String, String> refused) implements TableDiscovery {
    @Override
    public Listing list() {
        return new Listing(tables, refused);
    }

    @Override
    public void close() {}
}
