package dev.lakeferry.source.model;

import java.io.Closeable;
import org.apache.iceberg.Table;

/** What a {@link TableLoader} loads a table with, and replaces after a failure. Closing it closes its tables' FileIO. */
interface TableClient extends Closeable {
    Table load();
}
