package dev.lakeferry.source;

import static dev.lakeferry.source.IcebergSourceOptions.AS_OF_TIMESTAMP;
import static dev.lakeferry.source.IcebergSourceOptions.END_SNAPSHOT_ID;
import static dev.lakeferry.source.IcebergSourceOptions.END_TAG;
import static dev.lakeferry.source.IcebergSourceOptions.LIMIT;
import static dev.lakeferry.source.IcebergSourceOptions.MAX_ALLOWED_PLANNING_FAILURES;
import static dev.lakeferry.source.IcebergSourceOptions.MAX_PLANNING_SNAPSHOT_COUNT;
import static dev.lakeferry.source.IcebergSourceOptions.MONITOR_INTERVAL;
import static dev.lakeferry.source.IcebergSourceOptions.SNAPSHOT_ID;
import static dev.lakeferry.source.IcebergSourceOptions.SPLIT_FILE_OPEN_COST;
import static dev.lakeferry.source.IcebergSourceOptions.SPLIT_LOOKBACK;
import static dev.lakeferry.source.IcebergSourceOptions.SPLIT_SIZE;
import static dev.lakeferry.source.IcebergSourceOptions.STARTING_STRATEGY;
import static dev.lakeferry.source.IcebergSourceOptions.START_SNAPSHOT_ID;
import static dev.lakeferry.source.IcebergSourceOptions.START_SNAPSHOT_TIMESTAMP;
import static dev.lakeferry.source.IcebergSourceOptions.START_TAG;
import static dev.lakeferry.source.IcebergSourceOptions.STREAMING;
import static dev.lakeferry.source.IcebergSourceOptions.TAG;
import static dev.lakeferry.source.IcebergSourceOptions.WATERMARK_COLUMN;
import static dev.lakeferry.source.IcebergSourceOptions.WATERMARK_COLUMN_TIME_UNIT;

import dev.lakeferry.common.Names;
import dev.lakeferry.source.IcebergSourceOptions.StartingStrategy;
import dev.lakeferry.source.internal.spec.EventTime;
import dev.lakeferry.source.internal.spec.SnapshotRange;
import dev.lakeferry.source.internal.spec.SplitSettings;
import dev.lakeferry.source.model.Columns;
import dev.lakeferry.source.model.PlanLimits;
import java.lang.reflect.Field;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.MemorySize;

/**
 * The values of the {@link IcebergSourceOptions} that a builder was given. It checks each, and gives them the meaning
 * that they have in Iceberg's own (stock) Flink source.
 */
final class StockOptions {

    private static final String PREFIX = "connector.iceberg.";
    private static final Map<String, ConfigOption<?>> KNOWN = declared();

    private static final Map<String, Long> LEAST = Map.of(
            MONITOR_INTERVAL.key(), 1L,
            SPLIT_SIZE.key(), 1L,
            SPLIT_LOOKBACK.key(), 1L,
            LIMIT.key(), -1L,
            MAX_PLANNING_SNAPSHOT_COUNT.key(), 1L,
            MAX_ALLOWED_PLANNING_FAILURES.key(), -1L);

    private final Configuration values = new Configuration();

    void set(String typed, String value) {
        String lower = typed.strip().toLowerCase(Locale.ROOT);
        String name = lower.startsWith(PREFIX) ? lower.substring(PREFIX.length()) : lower;
        ConfigOption<?> option = KNOWN.get(name);
        if (option == null) {
            throw new IllegalArgumentException(
                    "Cannot set the unknown option '%s'.%s".formatted(typed, Names.hint(name, KNOWN.keySet())));
        }
        values.setString(name, option.equals(STARTING_STRATEGY) ? value.strip().replace('-', '_') : value.strip());
        Object parsed;
        try {
            parsed = values.get(option);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "Cannot set option '%s' to '%s': %s"
                            .formatted(
                                    name,
                                    value,
                                    Objects.requireNonNullElse(e.getCause(), e).getMessage()),
                    e);
        }
        Long least = LEAST.get(name);
        if (least != null && magnitude(parsed) < least) {
            throw new IllegalArgumentException(
                    "Cannot set option '%s' to '%s'. Give at least %s.".formatted(name, value, least));
        }
    }

    <T> T get(ConfigOption<T> option) {
        return values.get(option);
    }

    SplitSettings splitSettings(Columns columns, PlanLimits limits, boolean trustKey) {
        return new SplitSettings(
                values.getOptional(SPLIT_SIZE).map(MemorySize::getBytes).orElse(null),
                values.get(SPLIT_LOOKBACK),
                values.getOptional(SPLIT_FILE_OPEN_COST)
                        .map(MemorySize::getBytes)
                        .orElse(null),
                // The stock source takes 0, like -1, for no limit.
                get(LIMIT) <= 0 ? SplitSettings.NO_LIMIT : get(LIMIT),
                values.getOptional(WATERMARK_COLUMN)
                        .map(name -> EventTime.of(
                                columns.find(name, "take event time from"), get(WATERMARK_COLUMN_TIME_UNIT)))
                        .orElse(null),
                limits,
                trustKey);
    }

    /** Adds the start and the end that the options give. */
    void applyRange(SourceSettings settings) {
        Stream.of(SNAPSHOT_ID, END_SNAPSHOT_ID)
                .forEach(id -> values.getOptional(id).map(SnapshotRange.Id::new).ifPresent(settings::end));
        Stream.of(TAG, END_TAG)
                .forEach(tag ->
                        values.getOptional(tag).map(SnapshotRange.Tag::new).ifPresent(settings::end));
        values.getOptional(AS_OF_TIMESTAMP).map(SnapshotRange.Time::new).ifPresent(settings::end);
        Optional<Boolean> streaming = values.getOptional(STREAMING);
        if (streaming.orElse(false) && settings.hasEnd()) {
            throw new IllegalArgumentException(
                    "Cannot both follow the table (streaming=true) and end at a snapshot, tag or time. Remove one.");
        }
        if (!streaming.orElse(true)) {
            settings.end(new SnapshotRange.Latest());
        }
        // The stock source includes the start when it follows a table, and leaves it out of a bounded range.
        boolean included = !settings.hasEnd() || values.contains(STARTING_STRATEGY);
        values.getOptional(START_SNAPSHOT_ID).ifPresent(id -> settings.start(new SnapshotRange.Id(id), included));
        values.getOptional(START_TAG).ifPresent(tag -> settings.start(new SnapshotRange.Tag(tag), included));
        values.getOptional(START_SNAPSHOT_TIMESTAMP)
                .ifPresent(time -> settings.start(new SnapshotRange.Time(time), true));
        if (settings.hasStart() && Stream.of(SNAPSHOT_ID, TAG, AS_OF_TIMESTAMP).anyMatch(values::contains)) {
            throw new IllegalArgumentException(
                    "Cannot read the table as of one snapshot, and also from a start. For a range, use end-snapshot-id or end-tag.");
        }
        if (values.contains(STARTING_STRATEGY) && streaming.equals(Optional.of(false))) {
            throw new IllegalArgumentException(
                    "Cannot use a starting-strategy with streaming=false: the stock source ignores it there. Remove one.");
        }
        if (values.contains(STARTING_STRATEGY)) {
            applyStrategy(settings, get(STARTING_STRATEGY));
        } else if (!settings.hasStart() && Stream.of(END_SNAPSHOT_ID, END_TAG).anyMatch(values::contains)) {
            // In the stock source these two always mean the appends of a range, never the table as it was.
            applyStrategy(settings, StartingStrategy.INCREMENTAL_FROM_EARLIEST_SNAPSHOT);
        } else if (streaming.orElse(false) && !settings.hasStart()) {
            applyStrategy(settings, StartingStrategy.INCREMENTAL_FROM_LATEST_SNAPSHOT);
        }
    }

    private void applyStrategy(SourceSettings settings, StartingStrategy strategy) {
        switch (strategy) {
            case TABLE_SCAN_THEN_INCREMENTAL -> require(!settings.hasStart(), strategy, "takes no other start");
            case INCREMENTAL_FROM_LATEST_SNAPSHOT -> settings.start(new SnapshotRange.Latest(), true);
            case INCREMENTAL_FROM_LATEST_SNAPSHOT_EXCLUSIVE -> settings.start(new SnapshotRange.Latest(), false);
            case INCREMENTAL_FROM_EARLIEST_SNAPSHOT -> settings.start(new SnapshotRange.Earliest(), true);
            case INCREMENTAL_FROM_SNAPSHOT_ID ->
                require(values.contains(START_SNAPSHOT_ID), strategy, "needs start-snapshot-id");
            case INCREMENTAL_FROM_SNAPSHOT_TIMESTAMP ->
                require(values.contains(START_SNAPSHOT_TIMESTAMP), strategy, "needs start-snapshot-timestamp");
        }
    }

    private static void require(boolean holds, StartingStrategy strategy, String rule) {
        if (!holds) {
            throw new IllegalArgumentException(
                    "Cannot use starting-strategy %s here: it %s.".formatted(strategy, rule));
        }
    }

    private static long magnitude(Object value) {
        if (value instanceof Duration duration) {
            return duration.toMillis();
        }
        return value instanceof MemorySize size ? size.getBytes() : ((Number) value).longValue();
    }

    private static Map<String, ConfigOption<?>> declared() {
        Map<String, ConfigOption<?>> options = new TreeMap<>();
        for (Field field : IcebergSourceOptions.class.getFields()) {
            try {
                var option = (ConfigOption<?>) field.get(null);
                options.put(option.key(), option);
            } catch (IllegalAccessException e) {
                throw new IllegalStateException(e);
            }
        }
        return options;
    }
}
