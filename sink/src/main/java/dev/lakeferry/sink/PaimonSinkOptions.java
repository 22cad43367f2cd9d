package dev.lakeferry.sink;

import static org.apache.flink.configuration.ConfigOptions.key;

import dev.lakeferry.sink.engine.TableSupport;
import java.time.Duration;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.MemorySize;

/**
 * The table options that matter most to a {@link PaimonSink}, for its builder's {@code option} and {@code jobOption}.
 * The sink gives the first four their meaning, and Paimon the rest. Any other Paimon option can be set by its key.
 */
@PublicEvolving
public final class PaimonSinkOptions {
    /** The number of writers, unless the job sets a parallelism on the sink. */
    public static final ConfigOption<Integer> PARALLELISM = TableSupport.PARALLELISM;

    /** The watermark of the commit at the end of input, in epoch milliseconds. */
    public static final ConfigOption<Long> END_INPUT_WATERMARK = TableSupport.END_INPUT_WATERMARK;

    /** The least time between two full compactions of the written buckets. */
    public static final ConfigOption<Duration> FULL_COMPACTION_INTERVAL = TableSupport.FULL_COMPACTION_INTERVAL;

    /** With false, the writers use Paimon's own sort buffer and Parquet encoder. */
    public static final ConfigOption<Boolean> FAST_PATHS = TableSupport.FAST_PATHS;

    public static final ConfigOption<Integer> BUCKET = key("bucket")
            .intType()
            .defaultValue(-1)
            .withDescription(
                    "The number of buckets. With -1 a keyed table has dynamic buckets, and any other has none. With -2 they are postponed.");

    public static final ConfigOption<Boolean> WRITE_ONLY = key("write-only")
            .booleanType()
            .defaultValue(false)
            .withDescription("Leaves compaction, expiry and tags to another job. Set it as a job option.");

    public static final ConfigOption<MemorySize> WRITE_BUFFER_SIZE = key("write-buffer-size")
            .memoryType()
            .defaultValue(MemorySize.ofMebiBytes(256))
            .withDescription("The heap that one writer's buckets share before they spill to disk.");

    public static final ConfigOption<Boolean> IGNORE_DELETE = key("ignore-delete")
            .booleanType()
            .defaultValue(false)
            .withDescription("Drops DELETE and UPDATE_BEFORE rows, which a table with no key otherwise refuses.");

    public static final ConfigOption<Integer> FULL_COMPACTION_DELTA_COMMITS = key("full-compaction.delta-commits")
            .intType()
            .noDefaultValue()
            .withDescription("Compacts the written buckets fully at every Nth checkpoint. It wins over the interval.");

    public static final ConfigOption<String> PARTITION_SINK_STRATEGY = key("partition.sink-strategy")
            .stringType()
            .defaultValue("none")
            .withDescription("With hash, the rows of a table with no buckets are shuffled by partition.");

    public static final ConfigOption<Boolean> PARTITION_LEGACY_NAME = key("partition.legacy-name")
            .booleanType()
            .defaultValue(true)
            .withDescription("Must be false for a table with a binary partition column.");

    public static final ConfigOption<Duration> SNAPSHOT_TIME_RETAINED = key("snapshot.time-retained")
            .durationType()
            .defaultValue(Duration.ofHours(1))
            .withDescription(
                    "How long snapshots are kept. If other jobs commit too, it must outlast a stop of this job.");

    private PaimonSinkOptions() {}
}
