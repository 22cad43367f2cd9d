package dev.lakeferry.sink.internal.table;

import dev.lakeferry.common.Names;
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
import org.apache.paimon.CoreOptions;
import org.apache.paimon.options.ConfigOption;
import org.apache.paimon.options.FallbackKey;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataTypeFamily;

/**
 * Decides which tables the sink can write. Paimon's core gives most options their meaning; the rest take effect only
 * in an engine's connector, and each of those is either given by this one or refused here.
 */
@Internal
public final class TableSupport {
    public static final String PARALLELISM = "sink.parallelism";
    public static final String END_INPUT_WATERMARK = "end-input.watermark";
    public static final String FULL_COMPACTION_INTERVAL = "changelog-producer.compaction-interval";

    /** An option, the values that ask for nothing, and what any other value asks for. */
    private record Unsupported(String key, String harmless, String behaviour) {}

    private static final List<Unsupported> UNSUPPORTED = List.of(
            new Unsupported("chain-table.enabled", "false", "chain tables"),
            new Unsupported("changelog.precommit-compact", "false", "merging files before the commit"),
            new Unsupported("clustering.columns", "", "clustering"),
            new Unsupported("commit.custom-listeners", "", "commit listeners"),
            new Unsupported("data-evolution.enabled", "false", "data evolution"),
            new Unsupported("local-merge-buffer-size", "", "merging rows before the shuffle"),
            new Unsupported("log.system", "none", "a log system"),
            new Unsupported("partition.end-input-to-done", "false", "marking partitions done"),
            new Unsupported("partition.idle-time-to-done", "", "marking partitions done"),
            new Unsupported("partition.idle-time-to-report-statistic", "0 ?[a-z]*", "reporting partition statistics"),
            new Unsupported("partition.sink-strategy", "none|hash", "a shuffle by partition statistics"),
            new Unsupported("precommit-compact", "false", "merging files before the commit"),
            new Unsupported("row-tracking.enabled", "false", "row tracking"),
            new Unsupported("sink.clustering.by-columns", "", "clustering"),
            new Unsupported("sink.committer-memory", "", "slot resources for one operator"),
            new Unsupported("sink.coordinator-commit.enabled", "false", "commits on the JobManager"),
            new Unsupported("sink.operator-uid.suffix", "", "uids from an option"),
            new Unsupported("sink.savepoint.auto-tag", "false", "a tag for each savepoint"),
            new Unsupported("sink.use-managed-memory-allocator", "false", "a write buffer in managed memory"),
            new Unsupported("sink.writer-coordinator.enabled", "false", "a manifest cache on the JobManager"),
            new Unsupported("sink.writer-memory", "", "slot resources for one operator"),
            new Unsupported("sink.writer-refresh-detectors", "", "reloading options while running"),
            new Unsupported("unaware-bucket.compaction.parallelism", "1", "parallel small-file compaction"),
            new Unsupported("unaware-bucket.no-shuffle", "false", "small-file compaction in the writers"));

    /** Families of options that Paimon declares by pattern, or that only its readers use. */
    private static final List<String> OPEN_PREFIXES = List.of(
            "avro.",
            "commit.callback.",
            "fields.",
            "file-index.",
            "lookup.",
            "metadata.iceberg.",
            "orc.",
            "parquet.",
            "scan.",
            "tag.callback.");

    private TableSupport() {}

    /** Refuses, by name, the first thing about the table that the sink cannot honour. */
    public static void check(String table, Schema schema) {
        Map<String, String> options = schema.options();
        for (Unsupported option : UNSUPPORTED) {
            String value = options.getOrDefault(option.key(), "").strip();
            if (!value.isEmpty() && !value.matches("(?i)" + option.harmless())) {
                throw new IllegalArgumentException(
                        "Cannot write %s with %s=%s: this sink does not support %s. Remove the option."
                                .formatted(table, option.key(), value, option.behaviour()));
            }
        }
        requireNumber(table, options, PARALLELISM, "[1-9][0-9]{0,3}", "a number from 1 to 9999");
        requireNumber(table, options, END_INPUT_WATERMARK, "-?[0-9]{1,18}|9223372036854775807", "epoch milliseconds");
        int buckets = CoreOptions.fromMap(options).bucket();
        if (buckets == BucketMode.POSTPONE_BUCKET) {
            throw new IllegalArgumentException(
                    "Cannot write %s with bucket=-2: this sink does not support postponed buckets. Use a bucket count, or -1."
                            .formatted(table));
        }
        Optional<String> binary = binaryPartitionColumn(schema);
        if (binary.isPresent() && CoreOptions.fromMap(options).legacyPartitionName()) {
            throw new IllegalArgumentException(
                    "Cannot write %s: Paimon would not find the files of its binary partition column %s again. Set partition.legacy-name=false on the table."
                            .formatted(table, binary.get()));
        }
        if (!schema.primaryKeys().isEmpty() && !schema.primaryKeys().containsAll(schema.partitionKeys())) {
            throw new IllegalArgumentException(
                    "Cannot write %s: this sink does not support cross-partition upsert. Make the partition columns %s part of the primary key %s."
                            .formatted(table, schema.partitionKeys(), schema.primaryKeys()));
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

    private static void requireNumber(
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
                        CoreOptions.getOptions().stream().map(ConfigOption::key),
                        CoreOptions.getOptions().stream()
                                .flatMap(option -> StreamSupport.stream(
                                        option.fallbackKeys().spliterator(), false))
                                .map(FallbackKey::getKey),
                        refusedKeys().stream(),
                        Stream.of(PARALLELISM, END_INPUT_WATERMARK, FULL_COMPACTION_INTERVAL))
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
        return UNSUPPORTED.stream().map(Unsupported::key).toList();
    }
}
