package dev.lakeferry.source.model;

import dev.lakeferry.common.SharedClients;
import java.io.Closeable;
import org.apache.iceberg.Table;

/** What a {@link TableLoader} loads its table with, and replaces after a failure. It runs on a client that other tables share. */
interface TableClient extends Closeable {
    /** Reads and parses the table's metadata. */
    Table load();

    /** As {@link #load}, but it parses nothing if the table has not changed since the last call of either. */
    Table poll();

    SharedClients<?>.Lease lease();

    /** The tables' FileIO is closed with the last lease. */
    @Override
    default void close() {
        lease().close();
    }
}
