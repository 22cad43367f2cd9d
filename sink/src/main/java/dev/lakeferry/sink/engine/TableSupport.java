package dev.lakeferry.sink.engine;

import dev.lakeferry.common.Names;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.options.FallbackKey;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataTypeFamily;

/**
 * Decides which tables and options can be written. The sink asks when a job is built, and sync before each step.
 *
 * <p>Paimon's core gives most options their meaning. The rest take effect only in a connector, and each of those is
 * declared here, for {@code PaimonSinkOptions} to publish, or is among the {@link StockOptions}, or is refused.
 */
@Internal
public final class TableSupport {
    public static final ConfigOption<Integer> PARALLELISM = ConfigOptions.key("sink.parallelism")
            .intType()
            .noDefaultValue()
            .withDescription("The number of writers, unless the job sets a parallelism on the sink.");
    public static final ConfigOption<Long> END_INPUT_WATERMARK = ConfigOptions.key("end-input.watermark")
            .longType()
            .noDefaultValue()
            .withDescription("The watermark of the commit at the end of input, in epoch milliseconds.");
    public static final ConfigOption<Duration> FULL_COMPACTION_INTERVAL = ConfigOptions.key(
                    "changelog-producer.compaction-interval")
            .durationType()
            .noDefaultValue()
            .withDescription("The least time between two full compactions of the written buckets.");

    public static final ConfigOption<Boolean> FAST_PATHS = ConfigOptions.key("lakeferry.fast-paths")
            .booleanType()
            .defaultValue(true)
            .withDescription("With false, the writers use Paimon's own sort buffer and Parquet encoder.");

    /** An option, a pattern for the values that ask for nothing, and what any other value asks for. */
    private record Restriction(String key, String harmless, String behaviour) {
        Restriction(String key, String harmless) {
            this(key, harmless, "another view of the table");
        }

        boolean isBrokenBy(Map<String, String> options) {
            String value = options.getOrDefault(key, "").strip();
            return !value.isEmpty() && !value.matches("(?i)" + harmless);
        }
    }

    private static final List<Restriction> UNSUPPORTED = List.of(
            new Restriction("chain-table.enabled", "false", "chain tables, whose rows lie in several branches"),
            new Restriction(
                    "commit.custom-listeners", "", "commit listeners, which are built on paimon-flink's classes"),
            new Restriction("log.system", "none", "a log system"));

    /** Families of options that Paimon declares by pattern, or that only its readers use. */
    private static final List<String> OPEN_PREFIXES = List.of(
            "avro.",
            "commit.callback.",
            "fields.",
            "file-index.",
            "lookup.",
            "metadata.iceberg.",
            "read.shuffle-bucket-with-partition",
            "source.checkpoint-align.",
            "source.operator-uid.",
            "orc.",
            "parquet.",
            "scan.",
            "tag.callback.");

    /** Options for readers. The scan mode comes after the options that imply one, as Paimon fills it in for them. */
    private static final List<Restriction> DIVERTING = List.of(
            new Restriction("scan.snapshot-id", ""),
            new Restriction("scan.tag-name", ""),
            new Restriction("scan.version", ""),
            new Restriction("scan.watermark", ""),
            new Restriction("scan.timestamp", ""),
            new Restriction("scan.timestamp-millis", ""),
            new Restriction("log.scan.timestamp-millis", ""),
            new Restriction("scan.creation-time-millis", ""),
            new Restriction("scan.file-creation-time-millis", ""),
            new Restriction("incremental-between", ""),
            new Restriction("incremental-between-timestamp", ""),
            new Restriction("incremental-to-auto-tag", ""),
            new Restriction("scan.mode", "default|full|latest|latest-full"),
            new Restriction("log.scan", "default|full|latest|latest-full"),
            new Restriction("scan.bucket", ""),
            new Restriction("scan.fallback-branch", ""),
            new Restriction("scan.primary-branch", ""),
            new Restriction("stream-scan-mode", "none|file-monitor"),
            new Restriction("batch-scan-mode", "none"),
            new Restriction("key-value.sequence_number.enabled", "false"));

    private TableSupport() {}

    /** Refuses, by name, the first thing about the table that the sink cannot honour. */
    public static void check(String table, Schema schema) {
        Map<String, String> options = schema.options();
        for (Restriction option : UNSUPPORTED) {
            if (option.isBrokenBy(options)) {
                throw new IllegalArgumentException(
                        "Cannot write %s with %s=%s: this sink does not support %s. Remove the option."
                                .formatted(
                                        table,
                                        option.key(),
                                        options.getOrDefault(option.key(), "").strip(),
                                        option.behaviour()));
            }
        }
        requireValue(table, options, PARALLELISM.key(), "[1-9][0-9]{0,3}", "a number from 1 to 9999");
        requireValue(
                table, options, END_INPUT_WATERMARK.key(), "-?[0-9]{1,18}|9223372036854775807", "epoch milliseconds");
        requireValue(table, options, FAST_PATHS.key(), "(?i)true|false", "true or false");
        requireValue(
                table, options, StockOptions.COMPACTION_THREADS.key(), "[1-9][0-9]{0,3}", "a number from 1 to 9999");
        requireValue(table, options, StockOptions.SAMPLE_FACTOR.key(), "[1-9][0-9]{0,5}", "a number from 1 to 999999");
        requireValue(
                table,
                options,
                StockOptions.MARK_DONE_MODE.key(),
                "(?i)process[-_]time|watermark",
                "process-time or watermark");
        requireValue(
                table,
                options,
                CoreOptions.CLUSTERING_STRATEGY.key(),
                "(?i)auto|none|order|zorder|hilbert",
                "auto, order, zorder or hilbert");
        StockOptions.check(table, options);
        Optional<String> binary = binaryPartitionColumn(schema);
        if (binary.isPresent() && CoreOptions.fromMap(options).legacyPartitionName()) {
            throw new IllegalArgumentException(
                    "Cannot write %s: Paimon would not find the files of its binary partition column %s again. Set partition.legacy-name=false on the table."
                            .formatted(table, binary.get()));
        }
    }

    /** By default Paimon names a binary value's folder by {@code byte[].toString()}, which differs at each call. */
    static Schema withStableFolderNames(Schema schema) {
        if (binaryPartitionColumn(schema).isEmpty()) {
            return schema;
        }
        Map<String, String> options = new HashMap<>(schema.options());
        options.putIfAbsent(CoreOptions.PARTITION_GENERATE_LEGACY_NAME.key(), "false");
        return new Schema(schema.fields(), schema.partitionKeys(), schema.primaryKeys(), options, schema.comment());
    }

    private static Optional<String> binaryPartitionColumn(Schema schema) {
        return schema.fields().stream()
                .filter(field -> field.type().is(DataTypeFamily.BINARY_STRING))
                .map(DataField::name)
                .filter(schema.partitionKeys()::contains)
                .findFirst();
    }

    private static void requireValue(
            String table, Map<String, String> options, String key, String pattern, String expected) {
        String value = options.get(key);
        if (value != null && !value.strip().matches(pattern)) {
            throw new IllegalArgumentException(
                    "Cannot write %s with %s=%s. Give %s.".formatted(table, key, value, expected));
        }
    }

    /** Refuses a table option that a user typed and nothing reads. Paimon itself accepts any key. */
    public static void checkKnown(Collection<String> keys) {
        Set<String> known = Stream.of(
                        CoreOptions.getOptions().stream().map(option -> option.key()),
                        CoreOptions.getOptions().stream()
                                .flatMap(option -> StreamSupport.stream(
                                        option.fallbackKeys().spliterator(), false))
                                .map(FallbackKey::getKey),
                        refusedKeys().stream(),
                        StockOptions.OBEYED.stream().map(option -> option.key()),
                        StockOptions.PASSED_OVER.stream(),
                        Stream.of("changelog.precommit-compact"),
                        Stream.of(PARALLELISM, END_INPUT_WATERMARK, FULL_COMPACTION_INTERVAL, FAST_PATHS)
                                .map(ConfigOption::key))
                .flatMap(names -> names)
                .collect(Collectors.toSet());
        for (String key : keys) {
            if (!known.contains(key) && OPEN_PREFIXES.stream().noneMatch(key::startsWith)) {
                throw new IllegalArgumentException(
                        "Cannot use unknown Paimon table option '%s'.%s".formatted(key, Names.hint(key, known)));
            }
        }
    }

    /** The options that {@link #check} refuses. */
    public static List<String> refusedKeys() {
        return UNSUPPORTED.stream().map(Restriction::key).toList();
    }

    /** The first stored option, as {@code key=value}, that makes a plain read show other than the latest snapshot. */
    public static Optional<String> divertingReadOption(Map<String, String> options) {
        return DIVERTING.stream()
                .filter(option -> option.isBrokenBy(options))
                .map(option -> option.key() + "=" + options.get(option.key()))
                .findFirst();
    }

    /** Refuses a partition whose values are too long for the name of a folder. */
    public static void checkPartition(FileStoreTable table, BinaryRow partition) {
        new PartitionFolders(table, table.schema().logicalPartitionType()).check(partition);
    }
}
