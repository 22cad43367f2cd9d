package dev.lakeferry.source.model;

import org.apache.flink.annotation.Internal;

/** How a read emits the changes of a table. */
@Internal
public enum ChangeMode {
    /** Inserts only. */
    APPENDS,
    /** New rows by key, and deletes that hold only the key. */
    UPSERTS,
    /** Deletes that hold the whole old row, then inserts. */
    RETRACTIONS
}
