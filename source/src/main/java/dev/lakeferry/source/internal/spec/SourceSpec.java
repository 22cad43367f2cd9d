package dev.lakeferry.source.internal.spec;

import dev.lakeferry.source.internal.table.TableAddress;
import java.io.Serializable;
import java.time.Duration;
import org.apache.flink.annotation.Internal;

/**
 * Everything that the enumerator and the readers of one source are told.
 *
 * @param tableUuid the table that the job was built against
 * @param toleratedFailures how many plans in a row may fail; -1 for any number
 */
@Internal
public record SourceSpec(
        TableAddress address,
        String tableUuid,
        ReadSpec read,
        Range range,
        Packing packing,
        Duration interval,
        int toleratedFailures)
        implements Serializable {}
