package dev.lakeferry.sink.internal.flink;

import dev.lakeferry.sink.engine.TableAccess;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * What the user asked of one sink.
 *
 * @param rowType the input's, or null if the stream is to tell
 * @param options for the job, and for a table that it makes
 * @param jobOptions for the job alone
 * @param create the keys of a table that is to be made if missing, or null
 * @param seed random: with the job's id it makes the commit user
 */
@Internal
public record SinkSettings(
        TableAccess table,
        @Nullable RowType rowType,
        Map<String, String> options,
        Map<String, String> jobOptions,
        @Nullable Keys create,
        @Nullable Overwrite overwrite,
        String seed)
        implements Serializable {

    /** A table's primary key and partition columns. Either may be empty. */
    @Internal
    public record Keys(List<String> primary, List<String> partition) implements Serializable {}

    /** Replaces the partitions that match {@code partition}, or, if {@code dynamic}, those that get rows. */
    @Internal
    public record Overwrite(Map<String, String> partition, boolean dynamic) implements Serializable {}
}
