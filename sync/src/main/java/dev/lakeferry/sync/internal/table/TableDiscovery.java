package dev.lakeferry.sync.internal.table;

import java.io.Closeable;
import java.io.IOException;
import java.io.Serializable;
import java.util.Map;
import org.apache.flink.annotation.Internal;

/** Lists the tables of a job that syncs many. The planner calls it again and again, on one thread at a time. */
@Internal
public interface TableDiscovery extends Serializable, Closeable {
    /**
     * Both maps go by the source's name in its warehouse, such as {@code shop.orders}.
     *
     * @param refused the tables that match and cannot be synced, each with the reason
     */
    record Listing(Map<String, SyncRequest> tables, Map<String, String> refused) {}

    /** It fails, with no secret in the message, rather than leave a table out. */
    Listing list() throws IOException;

    @Override
    void close();
}
