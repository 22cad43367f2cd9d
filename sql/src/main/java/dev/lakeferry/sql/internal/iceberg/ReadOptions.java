package dev.lakeferry.sql.internal.iceberg;

import static dev.lakeferry.source.IcebergSourceOptions.AS_OF_TIMESTAMP;
import static dev.lakeferry.source.IcebergSourceOptions.END_SNAPSHOT_ID;
import static dev.lakeferry.source.IcebergSourceOptions.END_TAG;
import static dev.lakeferry.source.IcebergSourceOptions.LIMIT;
import static dev.lakeferry.source.IcebergSourceOptions.SNAPSHOT_ID;
import static dev.lakeferry.source.IcebergSourceOptions.STARTING_STRATEGY;
import static dev.lakeferry.source.IcebergSourceOptions.START_SNAPSHOT_ID;
import static dev.lakeferry.source.IcebergSourceOptions.START_SNAPSHOT_TIMESTAMP;
import static dev.lakeferry.source.IcebergSourceOptions.START_TAG;
import static dev.lakeferry.source.IcebergSourceOptions.STREAMING;
import static dev.lakeferry.source.IcebergSourceOptions.TAG;
import static dev.lakeferry.source.IcebergSourceOptions.WATERMARK_COLUMN;

import dev.lakeferry.common.Names;
import dev.lakeferry.source.IcebergSource;
import dev.lakeferry.source.IcebergSourceBuilder;
import dev.lakeferry.source.IcebergSourceOptions;
import dev.lakeferry.source.IcebergTable;
import dev.lakeferry.source.model.TimeMapping;
import dev.lakeferry.sql.internal.table.DeclaredColumns;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.factories.FactoryUtil;
import org.jspecify.annotations.Nullable;

/** The options of one read, from the DDL and the hints, and the kind of stream that they make. */
final class ReadOptions {
    /** What the source emits. */
    enum Mode {
        UPSERT,
        RETRACT,
        APPEND
    }

    static final ConfigOption<Mode> CHANGELOG_MODE = ConfigOptions.key("changelog-mode")
            .enumType(Mode.class)
            .noDefaultValue()
            .withDescription("What a streaming read emits. By default upserts with a key, and retractions without.");
    static final ConfigOption<Boolean> SKIP_CHANGES = ConfigOptions.key("skip-overwrites-and-deletes")
            .booleanType()
            .defaultValue(false)
            .withDescription("Lets a read of appends pass over snapshots that delete or overwrite.");
    static final ConfigOption<Boolean> TRUST_KEY = ConfigOptions.key("trust-key")
            .booleanType()
            .defaultValue(false)
            .withDescription("Says that no two rows share a key, which saves a read of upserts a search.");
    static final ConfigOption<Boolean> TIME_AS_MICROS = ConfigOptions.key("time-as-micros")
            .booleanType()
            .defaultValue(false)
            .withDescription("Gives time columns as BIGINT microseconds.");
    static final ConfigOption<Integer> PARALLELISM =
            ConfigOptions.key("scan.parallelism").intType().noDefaultValue().withDescription("The number of readers.");
    static final ConfigOption<Integer> MAX_INFERRED = ConfigOptions.key("scan.infer-parallelism.max")
            .intType()
            .noDefaultValue()
            .withDescription("The most readers that a batch read gets for its size. By default the job's parallelism.");

    static final Set<ConfigOption<?>> OWN =
            Set.of(CHANGELOG_MODE, SKIP_CHANGES, TRUST_KEY, TIME_AS_MICROS, PARALLELISM, MAX_INFERRED);

    private static final Set<String> SOURCE_KEYS = Stream.of(IcebergSourceOptions.class.getFields())
            .map(field -> field.getName().toLowerCase(Locale.ROOT).replace('_', '-'))
            .collect(Collectors.toSet());
    // Flink's planner reads these.
    private static final List<ConfigOption<?>> WATERMARKS = List.of(
            FactoryUtil.WATERMARK_EMIT_STRATEGY,
            FactoryUtil.WATERMARK_ALIGNMENT_GROUP,
            FactoryUtil.WATERMARK_ALIGNMENT_MAX_DRIFT,
            FactoryUtil.WATERMARK_ALIGNMENT_UPDATE_INTERVAL,
            FactoryUtil.SOURCE_IDLE_TIMEOUT);

    private final Map<String, String> forSource = new HashMap<>();
    private final Configuration values;
    private final boolean batch;
    private final boolean bounded;
    private final Mode mode;

    ReadOptions(Map<String, String> typed, ResolvedSchema declared, ReadableConfig job) {
        Map<String, String> options = new HashMap<>();
        typed.forEach((key, value) -> options.put(known(key), value.strip()));
        options.forEach((key, value) -> {
            if (SOURCE_KEYS.contains(key)) {
                forSource.put(key, value);
            }
        });
        values = Configuration.fromMap(options);

        OWN.forEach(option -> check(option, options.get(option.key())));
        // This names a value that the source cannot take, before anything here parses it.
        IcebergSource.forTable(IcebergTable.at(".")).options(forSource);

        batch = job.get(ExecutionOptions.RUNTIME_MODE) == RuntimeExecutionMode.BATCH;
        if (values.getOptional(STREAMING).orElse(false)) {
            if (batch || has(SNAPSHOT_ID, TAG, AS_OF_TIMESTAMP, END_SNAPSHOT_ID, END_TAG)) {
                throw new ValidationException(
                        "Cannot follow a table ('streaming' = 'true') in batch mode, or up to a snapshot, tag or time. Remove the option.");
            }
            // To the source it would also mean a start at the latest snapshot, with the table left unread.
            forSource.remove(STREAMING.key());
        }
        bounded = batch || has(STREAMING, SNAPSHOT_ID, TAG, AS_OF_TIMESTAMP, END_SNAPSHOT_ID, END_TAG);
        mode = chooseMode(declared);
    }

    /** Of a catalog or a table. */
    static TimeMapping time(Map<String, String> options) {
        return Configuration.fromMap(options).get(TIME_AS_MICROS) ? TimeMapping.MICROS : TimeMapping.MILLIS;
    }

    ReadableConfig values() {
        return values;
    }

    Mode mode() {
        return mode;
    }

    boolean batch() {
        return batch;
    }

    boolean bounded() {
        return bounded;
    }

    /** A builder with these options, and no mode yet. */
    IcebergSourceBuilder builder(IcebergTable table) {
        IcebergSourceBuilder builder = IcebergSource.forTable(table).options(forSource);
        if (batch) {
            builder.bounded();
        }
        if (values.get(SKIP_CHANGES)) {
            builder.skipOverwritesAndDeletes();
        }
        return mode == Mode.UPSERT && values.get(TRUST_KEY) ? builder.trustKey() : builder;
    }

    private Mode chooseMode(ResolvedSchema declared) {
        boolean fromStart = has(START_SNAPSHOT_ID, START_TAG, START_SNAPSHOT_TIMESTAMP, END_SNAPSHOT_ID, END_TAG)
                || !forSource
                        .getOrDefault(STARTING_STRATEGY.key(), "table")
                        .toLowerCase(Locale.ROOT)
                        .startsWith("table");
        if (bounded && !fromStart) {
            return Mode.APPEND;
        }
        String appendsOnly = batch
                ? "batch mode has only inserts"
                : values.get(SKIP_CHANGES)
                        ? "'%s' is for appends".formatted(SKIP_CHANGES.key())
                        : has(WATERMARK_COLUMN)
                                ? "'watermark-column' is for appends"
                                : values.get(LIMIT) > 0 ? "'limit' is for appends" : null;
        String noUpserts = DeclaredColumns.key(declared).isEmpty()
                ? "the table has no primary key"
                : !declared.getWatermarkSpecs().isEmpty()
                        ? "a delete by key has no time for the WATERMARK"
                        : fromStart ? "Flink would drop the deletes of rows from before the start" : null;
        Mode chosen = values.getOptional(CHANGELOG_MODE)
                .orElse(appendsOnly != null ? Mode.APPEND : noUpserts != null ? Mode.RETRACT : Mode.UPSERT);
        if (chosen != Mode.APPEND && appendsOnly != null) {
            throw refuse(chosen, appendsOnly, Mode.APPEND);
        }
        if (chosen == Mode.UPSERT && noUpserts != null) {
            throw refuse(chosen, noUpserts, Mode.RETRACT);
        }
        return chosen;
    }

    private static ValidationException refuse(Mode chosen, String reason, Mode other) {
        return new ValidationException("Cannot read with 'changelog-mode' = '%s': %s. Use '%s'."
                .formatted(
                        chosen.name().toLowerCase(Locale.ROOT),
                        reason,
                        other.name().toLowerCase(Locale.ROOT)));
    }

    private boolean has(ConfigOption<?>... options) {
        return Stream.of(options).anyMatch(option -> forSource.containsKey(option.key()));
    }

    private void check(ConfigOption<?> option, @Nullable String typed) {
        try {
            if (!(values.get(option) instanceof Integer number) || number > 0) {
                return;
            }
        } catch (IllegalArgumentException e) {
            // The error below says more.
        }
        throw new ValidationException("Cannot set option '%s' to '%s'. Give %s."
                .formatted(
                        option.key(),
                        typed,
                        option.equals(CHANGELOG_MODE)
                                ? "upsert, retract or append"
                                : option.hasDefaultValue() ? "true or false" : "a number above 0"));
    }

    private static String known(String typed) {
        String key = typed.strip().toLowerCase(Locale.ROOT).replaceFirst("^connector\\.iceberg\\.", "");
        Set<String> known = new HashSet<>(SOURCE_KEYS);
        Stream.concat(OWN.stream(), WATERMARKS.stream()).forEach(option -> known.add(option.key()));
        if (!known.contains(key)) {
            throw new ValidationException(
                    "Cannot set the unknown option '%s'.%s".formatted(typed, Names.hint(key, known)));
        }
        return key;
    }
}
