package dev.lakeferry.source.internal.spec;

import dev.lakeferry.source.model.ReadSpec;
import dev.lakeferry.source.model.TableAddress;
import dev.lakeferry.source.model.TimeMapping;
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
        SnapshotRange range,
        SplitSettings splitSettings,
        Duration interval,
        int toleratedFailures)
        implements Serializable {

    public SourceSpec withTime(TimeMapping time) {
        var mapped = new ReadSpec(read.table(), read.output(), read.filter(), time, read.mode(), read.key());
        return new SourceSpec(address, tableUuid, mapped, range, splitSettings, interval, toleratedFailures);
    }

    /** Whether readers wait for the enumerator before they raise their watermarks: several of them may have been idle. */
    public boolean limitsWatermarks(int parallelism) {
        return splitSettings.eventTime() != null && !range.bounded() && parallelism > 1;
    }
}
