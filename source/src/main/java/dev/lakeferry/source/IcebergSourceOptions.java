package dev.lakeferry.source;

import static org.apache.flink.configuration.ConfigOptions.key;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.MemorySize;
import org.apache.iceberg.SnapshotRef;

/** The options of {@link IcebergSourceBuilder#option(ConfigOption, Object)}, with the keys of Iceberg's own Flink source. */
@PublicEvolving
public final class IcebergSourceOptions {
    public static final ConfigOption<Boolean> STREAMING = key("streaming")
            .booleanType()
            .noDefaultValue()
            .withDescription(
                    "True follows the table, by default from its latest snapshot, inclusive. False ends with the snapshot that is the newest at the start.");
    public static final ConfigOption<Duration> MONITOR_INTERVAL = key("monitor-interval")
            .durationType()
            .defaultValue(Duration.ofSeconds(10))
            .withDescription("How often to look for new snapshots.");
    public static final ConfigOption<StartingStrategy> STARTING_STRATEGY = key("starting-strategy")
            .enumType(StartingStrategy.class)
            .noDefaultValue()
            .withDescription("Where a job with no state starts.");
    public static final ConfigOption<Long> START_SNAPSHOT_ID = key("start-snapshot-id")
            .longType()
            .noDefaultValue()
            .withDescription("The start: inclusive when following, exclusive in a bounded read.");
    public static final ConfigOption<String> START_TAG =
            key("start-tag").stringType().noDefaultValue().withDescription("As start-snapshot-id, by tag.");
    public static final ConfigOption<Long> START_SNAPSHOT_TIMESTAMP = key("start-snapshot-timestamp")
            .longType()
            .noDefaultValue()
            .withDescription("Starts with the first snapshot at or after these epoch milliseconds.");
    public static final ConfigOption<Long> END_SNAPSHOT_ID = key("end-snapshot-id")
            .longType()
            .noDefaultValue()
            .withDescription("The inclusive end of a range, which by default starts at the earliest snapshot.");
    public static final ConfigOption<String> END_TAG =
            key("end-tag").stringType().noDefaultValue().withDescription("As end-snapshot-id, by tag.");
    public static final ConfigOption<Long> SNAPSHOT_ID =
            key("snapshot-id").longType().noDefaultValue().withDescription("Reads the table as of this snapshot.");
    public static final ConfigOption<String> TAG =
            key("tag").stringType().noDefaultValue().withDescription("Reads the table as of this tag.");
    public static final ConfigOption<Long> AS_OF_TIMESTAMP = key("as-of-timestamp")
            .longType()
            .noDefaultValue()
            .withDescription("Reads the table as of these epoch milliseconds.");
    public static final ConfigOption<String> BRANCH =
            key("branch").stringType().defaultValue(SnapshotRef.MAIN_BRANCH).withDescription("The branch to read.");
    public static final ConfigOption<Boolean> CASE_SENSITIVE = key("case-sensitive")
            .booleanType()
            .defaultValue(false)
            .withDescription("Whether column names must match in case.");
    public static final ConfigOption<MemorySize> SPLIT_SIZE = key("split-size")
            .memoryType()
            .noDefaultValue()
            .withDescription(
                    "The bytes in a split. By default the table's size, which shrinks to 16 MB so that each reader gets a few.");
    public static final ConfigOption<Integer> SPLIT_LOOKBACK = key("split-lookback")
            .intType()
            .noDefaultValue()
            .withDescription("How many splits stay open while files are packed. By default the table's.");
    public static final ConfigOption<MemorySize> SPLIT_FILE_OPEN_COST = key("split-file-open-cost")
            .memoryType()
            .noDefaultValue()
            .withDescription("The least that a file weighs in a split. By default the table's.");
    public static final ConfigOption<Long> LIMIT = key("limit")
            .longType()
            .defaultValue(-1L)
            .withDescription(
                    "Ends a read of appends after exactly this many rows, over all readers; -1 or 0 for no limit.");
    public static final ConfigOption<Integer> MAX_PLANNING_SNAPSHOT_COUNT = key("max-planning-snapshot-count")
            .intType()
            .defaultValue(Integer.MAX_VALUE)
            .withDescription("The most snapshots in a step.");
    public static final ConfigOption<Integer> MAX_ALLOWED_PLANNING_FAILURES = key("max-allowed-planning-failures")
            .intType()
            .defaultValue(3)
            .withDescription("How many failed plans in a row are tried again; -1 for any number.");
    public static final ConfigOption<String> WATERMARK_COLUMN = key("watermark-column")
            .stringType()
            .noDefaultValue()
            .withDescription("A timestamp or long column that gives event time.");
    public static final ConfigOption<TimeUnit> WATERMARK_COLUMN_TIME_UNIT = key("watermark-column-time-unit")
            .enumType(TimeUnit.class)
            .defaultValue(TimeUnit.MICROSECONDS)
            .withDescription("The unit of a watermark column of type long.");
    public static final ConfigOption<Boolean> INCLUDE_COLUMN_STATS = key("include-column-stats")
            .booleanType()
            .defaultValue(false)
            .withDescription("Changes nothing: statistics are read where they are needed.");

    /** Where a job with no state starts. The names are those of Iceberg's own Flink source. */
    @PublicEvolving
    public enum StartingStrategy {
        TABLE_SCAN_THEN_INCREMENTAL,
        INCREMENTAL_FROM_LATEST_SNAPSHOT,
        INCREMENTAL_FROM_LATEST_SNAPSHOT_EXCLUSIVE,
        INCREMENTAL_FROM_EARLIEST_SNAPSHOT,
        INCREMENTAL_FROM_SNAPSHOT_ID,
        INCREMENTAL_FROM_SNAPSHOT_TIMESTAMP
    }

    private IcebergSourceOptions() {}
}
