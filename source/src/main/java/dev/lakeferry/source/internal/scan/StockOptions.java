package dev.lakeferry.source.internal.scan;

import static org.apache.flink.configuration.ConfigOptions.key;

import dev.lakeferry.common.Names;
import dev.lakeferry.source.internal.spec.EventTime;
import dev.lakeferry.source.internal.spec.SnapshotRange;
import dev.lakeferry.source.internal.spec.SplitSettings;
import dev.lakeferry.source.model.Columns;
import dev.lakeferry.source.model.PlanLimits;
import java.time.Duration;
import java.util.Collections;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.MemorySize;
import org.apache.iceberg.SnapshotRef;

/** The read options of Iceberg's own Flink source, with the meaning that they have there. */
@Internal
public final class StockOptions {
    /** Named as in the stock source. */
    public enum Strategy {
        TABLE_SCAN_THEN_INCREMENTAL,
        INCREMENTAL_FROM_LATEST_SNAPSHOT,
        INCREMENTAL_FROM_LATEST_SNAPSHOT_EXCLUSIVE,
        INCREMENTAL_FROM_EARLIEST_SNAPSHOT,
        INCREMENTAL_FROM_SNAPSHOT_ID,
        INCREMENTAL_FROM_SNAPSHOT_TIMESTAMP
    }

    private static final String PREFIX = "connector.iceberg.";
    private static final Map<String, ConfigOption<?>> KNOWN = new TreeMap<>();

    static final ConfigOption<Boolean> STREAMING =
            known(key("streaming").booleanType().noDefaultValue());
    static final ConfigOption<Duration> MONITOR_INTERVAL =
            known(key("monitor-interval").durationType().defaultValue(Duration.ofSeconds(10)));
    static final ConfigOption<Strategy> STRATEGY =
            known(key("starting-strategy").enumType(Strategy.class).noDefaultValue());
    static final ConfigOption<Long> START_ID = number("start-snapshot-id");
    static final ConfigOption<Long> START_TIME = number("start-snapshot-timestamp");
    static final ConfigOption<String> START_TAG = text("start-tag");
    static final ConfigOption<Long> END_ID = number("end-snapshot-id");
    static final ConfigOption<String> END_TAG = text("end-tag");
    static final ConfigOption<Long> SNAPSHOT_ID = number("snapshot-id");
    static final ConfigOption<Long> AS_OF = number("as-of-timestamp");
    static final ConfigOption<String> TAG = text("tag");
    static final ConfigOption<String> BRANCH = known(key("branch").stringType().defaultValue(SnapshotRef.MAIN_BRANCH));
    static final ConfigOption<Boolean> CASE_SENSITIVE =
            known(key("case-sensitive").booleanType().defaultValue(false));
    static final ConfigOption<MemorySize> SPLIT_SIZE =
            known(key("split-size").memoryType().noDefaultValue());
    static final ConfigOption<Integer> LOOKBACK =
            known(key("split-lookback").intType().noDefaultValue());
    static final ConfigOption<MemorySize> OPEN_COST =
            known(key("split-file-open-cost").memoryType().noDefaultValue());
    static final ConfigOption<Long> LIMIT = known(key("limit").longType().defaultValue(-1L));
    static final ConfigOption<Integer> MAX_SNAPSHOTS =
            known(key("max-planning-snapshot-count").intType().defaultValue(Integer.MAX_VALUE));
    static final ConfigOption<Integer> MAX_FAILURES =
            known(key("max-allowed-planning-failures").intType().defaultValue(3));
    static final ConfigOption<String> WATERMARK_COLUMN = text("watermark-column");
    static final ConfigOption<TimeUnit> WATERMARK_UNIT =
            known(key("watermark-column-time-unit").enumType(TimeUnit.class).defaultValue(TimeUnit.MICROSECONDS));
    static final ConfigOption<Boolean> COLUMN_STATS =
            known(key("include-column-stats").booleanType().defaultValue(false));

    private static final Map<String, Long> LEAST = Map.of(
            MONITOR_INTERVAL.key(), 1L,
            SPLIT_SIZE.key(), 1L,
            LOOKBACK.key(), 1L,
            LIMIT.key(), -1L,
            MAX_SNAPSHOTS.key(), 1L,
            MAX_FAILURES.key(), -1L);

    private final Configuration values = new Configuration();

    public static Set<String> keys() {
        return Collections.unmodifiableSet(KNOWN.keySet());
    }

    void set(String typed, String value) {
        String lower = typed.strip().toLowerCase(Locale.ROOT);
        String name = lower.startsWith(PREFIX) ? lower.substring(PREFIX.length()) : lower;
        ConfigOption<?> option = KNOWN.get(name);
        if (option == null) {
            throw new IllegalArgumentException(
                    "Cannot set the unknown option '%s'.%s".formatted(typed, Names.hint(name, KNOWN.keySet())));
        }
        values.setString(name, option.equals(STRATEGY) ? value.strip().replace('-', '_') : value.strip());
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
                values.get(LOOKBACK),
                values.getOptional(OPEN_COST).map(MemorySize::getBytes).orElse(null),
                // The stock source takes 0, like -1, for no limit.
                get(LIMIT) <= 0 ? SplitSettings.NO_LIMIT : get(LIMIT),
                values.getOptional(WATERMARK_COLUMN)
                        .map(name -> EventTime.of(columns.find(name, "take event time from"), get(WATERMARK_UNIT)))
                        .orElse(null),
                limits,
                trustKey);
    }

    /** Adds the start and the end that the options give. */
    void applyRange(SourceSettings settings) {
        Stream.of(SNAPSHOT_ID, END_ID)
                .forEach(id -> values.getOptional(id).map(SnapshotRange.Id::new).ifPresent(settings::end));
        Stream.of(TAG, END_TAG)
                .forEach(tag ->
                        values.getOptional(tag).map(SnapshotRange.Tag::new).ifPresent(settings::end));
        values.getOptional(AS_OF).map(SnapshotRange.Time::new).ifPresent(settings::end);
        Optional<Boolean> streaming = values.getOptional(STREAMING);
        if (streaming.orElse(false) && settings.hasEnd()) {
            throw new IllegalArgumentException(
                    "Cannot both follow the table (streaming=true) and end at a snapshot, tag or time. Remove one.");
        }
        if (!streaming.orElse(true)) {
            settings.end(new SnapshotRange.Latest());
        }
        // The stock source includes the start when it follows a table, and leaves it out of a bounded range.
        boolean included = !settings.hasEnd() || values.contains(STRATEGY);
        values.getOptional(START_ID).ifPresent(id -> settings.start(new SnapshotRange.Id(id), included));
        values.getOptional(START_TAG).ifPresent(tag -> settings.start(new SnapshotRange.Tag(tag), included));
        values.getOptional(START_TIME).ifPresent(time -> settings.start(new SnapshotRange.Time(time), true));
        if (settings.hasStart() && Stream.of(SNAPSHOT_ID, TAG, AS_OF).anyMatch(values::contains)) {
            throw new IllegalArgumentException(
                    "Cannot read the table as of one snapshot, and also from a start. For a range, use end-snapshot-id or end-tag.");
        }
        if (values.contains(STRATEGY) && streaming.equals(Optional.of(false))) {
            throw new IllegalArgumentException(
                    "Cannot use a starting-strategy with streaming=false: the stock source ignores it there. Remove one.");
        }
        if (values.contains(STRATEGY)) {
            applyStrategy(settings, get(STRATEGY));
        } else if (!settings.hasStart() && Stream.of(END_ID, END_TAG).anyMatch(values::contains)) {
            // In the stock source these two always mean the appends of a range, never the table as it was.
            applyStrategy(settings, Strategy.INCREMENTAL_FROM_EARLIEST_SNAPSHOT);
        } else if (streaming.orElse(false) && !settings.hasStart()) {
            applyStrategy(settings, Strategy.INCREMENTAL_FROM_LATEST_SNAPSHOT);
        }
    }

    private void applyStrategy(SourceSettings settings, Strategy strategy) {
        switch (strategy) {
            case TABLE_SCAN_THEN_INCREMENTAL -> require(!settings.hasStart(), strategy, "takes no other start");
            case INCREMENTAL_FROM_LATEST_SNAPSHOT -> settings.start(new SnapshotRange.Latest(), true);
            case INCREMENTAL_FROM_LATEST_SNAPSHOT_EXCLUSIVE -> settings.start(new SnapshotRange.Latest(), false);
            case INCREMENTAL_FROM_EARLIEST_SNAPSHOT -> settings.start(new SnapshotRange.Earliest(), true);
            case INCREMENTAL_FROM_SNAPSHOT_ID ->
                require(values.contains(START_ID), strategy, "needs start-snapshot-id");
            case INCREMENTAL_FROM_SNAPSHOT_TIMESTAMP ->
                require(values.contains(START_TIME), strategy, "needs start-snapshot-timestamp");
        }
    }

    private static void require(boolean holds, Strategy strategy, String rule) {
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

    private static ConfigOption<Long> number(String name) {
        return known(key(name).longType().noDefaultValue());
    }

    private static ConfigOption<String> text(String name) {
        return known(key(name).stringType().noDefaultValue());
    }

    private static <T> ConfigOption<T> known(ConfigOption<T> option) {
        KNOWN.put(option.key(), option);
        return option;
    }
}
