package dev.lakeferry.sync;

import java.time.Duration;
import org.apache.flink.annotation.PublicEvolving;
import org.jspecify.annotations.Nullable;

/**
 * How far a target is behind its source.
 *
 * @param sourceSnapshot the source's newest Iceberg snapshot; null if it has none
 * @param loaded whether a first load has finished
 * @param targetSnapshot the Iceberg snapshot that the target records; null if it records none, or an empty source
 * @param paimonSnapshot the target's latest snapshot; null if it has none
 * @param upToDate whether a plain read of the target gives the source's rows
 * @param snapshotsBehind null if history does not link the two snapshots, as after a rollback or an expiry
 * @param lag the age of the oldest commit that the target lacks
 * @param duplicateRows how many rows the target lacks because another row has their key
 * @param problem the error with which a plain sync would stop, or at which a job of many tables last failed; or null
 * @param note what else keeps the tables from being equal, apart from the lag, or null
 */
@PublicEvolving
public record SyncStatus(
        @Nullable Long sourceSnapshot,
        boolean loaded,
        @Nullable Long targetSnapshot,
        @Nullable Long paimonSnapshot,
        boolean upToDate,
        @Nullable Integer snapshotsBehind,
        Duration lag,
        long duplicateRows,
        @Nullable String problem,
        @Nullable String note) {}
