package dev.lakeferry.sync;

import org.apache.flink.annotation.PublicEvolving;
import org.jspecify.annotations.Nullable;

/**
 * How a run of {@link TableSync#catchUp} ended.
 *
 * @param rows how many it wrote or deleted, since the job last restarted
 * @param sourceSnapshot the Iceberg snapshot that the target has reached; null if the source was empty
 * @param note why the target does not equal that snapshot, such as duplicate keys; null if it does
 */
@PublicEvolving
public record SyncResult(
        long rows, @Nullable Long sourceSnapshot, @Nullable String note) {}
