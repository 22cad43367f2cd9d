package dev.lakeferry.sync;

import java.util.List;
import org.apache.flink.annotation.PublicEvolving;
import org.jspecify.annotations.Nullable;

/**
 * How a run that catches up has ended. The counts are since the job last restarted.
 *
 * @param rows how many it wrote, or deleted by key
 * @param sourceSnapshot in a job of one table, the Iceberg snapshot that the target has reached; null if the source was empty
 * @param note why that target does not equal that snapshot, such as duplicate keys; null if it does
 * @param bytesCopied of the source's files that needed no decoding
 * @param bytesDecoded of those that were read as rows
 * @param tables by name. In a job of many, some may have failed
 */
@PublicEvolving
public record SyncResult(
        long rows,
        @Nullable Long sourceSnapshot,
        @Nullable String note,
        long bytesCopied,
        long bytesDecoded,
        List<TableReport> tables) {}
