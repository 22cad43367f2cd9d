package dev.lakeferry.sink.engine;

import static org.apache.paimon.options.ConfigOptions.key;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.options.ConfigOption;
import org.apache.paimon.options.MemorySize;
import org.apache.paimon.options.Options;

/** The table options that the stock sink declares, and Paimon's core does not. The sink obeys some and passes over the rest. */
@Internal
public final class StockOptions {
    public static final ConfigOption<Duration> IDLE_TIME_TO_DONE =
            key("partition.idle-time-to-done").durationType().noDefaultValue();
    public static final ConfigOption<Duration> PARTITION_INTERVAL =
            key("partition.time-interval").durationType().noDefaultValue();
    public static final ConfigOption<String> MARK_DONE_MODE =
            key("partition.mark-done-action.mode").stringType().defaultValue("process-time");
    public static final ConfigOption<Boolean> MARK_DONE_ON_RESTORE =
            key("partition.mark-done.recover-from-state").booleanType().defaultValue(true);
    public static final ConfigOption<Boolean> TAG_SAVEPOINTS =
            key("sink.savepoint.auto-tag").booleanType().defaultValue(false);
    public static final ConfigOption<Boolean> PRECOMMIT_COMPACT =
            key("precommit-compact").booleanType().defaultValue(false).withFallbackKeys("changelog.precommit-compact");
    public static final ConfigOption<Integer> COMPACTION_THREADS =
            key("unaware-bucket.compaction.parallelism").intType().noDefaultValue();
    public static final ConfigOption<Boolean> SORT_IN_CLUSTER =
            key("sink.clustering.sort-in-cluster").booleanType().defaultValue(true);
    public static final ConfigOption<Integer> SAMPLE_FACTOR =
            key("sink.clustering.sample-factor").intType().defaultValue(100);
    public static final ConfigOption<MemorySize> INDEX_MEMORY =
            key("sink.cross-partition.managed-memory").memoryType().defaultValue(MemorySize.ofMebiBytes(256));

    static final List<ConfigOption<?>> OBEYED = List.of(
            IDLE_TIME_TO_DONE,
            PARTITION_INTERVAL,
            MARK_DONE_MODE,
            MARK_DONE_ON_RESTORE,
            TAG_SAVEPOINTS,
            PRECOMMIT_COMPACT,
            COMPACTION_THREADS,
            SORT_IN_CLUSTER,
            SAMPLE_FACTOR,
            INDEX_MEMORY);

    /** Paimon's core declares these, and leaves it to a sink's tasks to read them. */
    private static final List<ConfigOption<?>> OF_THE_CORE = List.of(
            CoreOptions.CROSS_PARTITION_UPSERT_INDEX_TTL,
            CoreOptions.LOCAL_MERGE_BUFFER_SIZE,
            CoreOptions.PARTITION_IDLE_TIME_TO_REPORT_STATISTIC,
            CoreOptions.PARTITION_MARK_DONE_WHEN_END_INPUT);

    /** These tune operators that only the stock sink has. They change no row. */
    public static final List<String> PASSED_OVER = List.of(
            "changelog.precommit-compact.buffer-size",
            "changelog.precommit-compact.thread-num",
            "sink.committer-cpu",
            "sink.committer-memory",
            "sink.committer-operator-chaining",
            "sink.coordinator-commit.enabled",
            "sink.key-only-deletes.enabled",
            "sink.managed.writer-buffer-memory",
            "sink.operator-uid.suffix",
            "sink.use-managed-memory-allocator",
            "sink.writer-coordinator.cache-expire-after-access",
            "sink.writer-coordinator.cache-memory",
            "sink.writer-coordinator.cache-soft-values",
            "sink.writer-coordinator.enabled",
            "sink.writer-coordinator.page-size",
            "sink.writer-coordinator.prefetch-manifests",
            "sink.writer-cpu",
            "sink.writer-memory",
            "sink.writer-refresh-detectors",
            "unaware-bucket.no-shuffle");

    private StockOptions() {}

    /** Those of a table's options that have no effect on this sink, each as {@code key=value}. */
    public static List<String> passedOver(Map<String, String> options) {
        String strategy = CoreOptions.PARTITION_SINK_STRATEGY.key();
        return options.keySet().stream()
                .filter(key -> PASSED_OVER.contains(key)
                        || (key.equals(strategy)
                                && !options.getOrDefault(key, "").matches("(?i)none|hash")))
                .sorted()
                .map(key -> key + "=" + options.get(key))
                .toList();
    }

    /** Refuses a value that a task would fail to parse. */
    static void check(String table, Map<String, String> typed) {
        Options options = Options.fromMap(typed);
        for (ConfigOption<?> option :
                Stream.concat(OBEYED.stream(), OF_THE_CORE.stream()).toList()) {
            try {
                var unused = options.get(option);
            } catch (IllegalArgumentException e) {
                throw new IllegalArgumentException(
                        "Cannot write %s. %s Correct it, or remove the option.".formatted(table, e.getMessage()), e);
            }
        }
        if (options.getOptional(CoreOptions.CROSS_PARTITION_UPSERT_INDEX_TTL)
                .filter(ttl -> ttl.toMillis() == 0)
                .isPresent()) {
            throw new IllegalArgumentException(
                    "Cannot write %s with a cross-partition-upsert.index-ttl of 0: every key would be forgotten at once. Remove the option to keep keys for ever."
                            .formatted(table));
        }
    }
}
