package dev.lakeferry.sync.internal.table;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.sink.engine.TableAccess;
import dev.lakeferry.sink.engine.TableSupport;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.schema.Schema;

/** Refuses the table options under which Paimon would show other rows than it is given. */
@Internal
public final class ExactOptions {
    /** Each with the value that does no harm. */
    private static final Map<String, String> INEXACT = new TreeMap<>(Map.ofEntries(
            Map.entry("merge-engine", "deduplicate"),
            Map.entry("sequence.field", ""),
            Map.entry("sequence.snapshot-ordering", "false"),
            Map.entry("rowkind.field", ""),
            Map.entry("ignore-delete", "false"),
            Map.entry("deduplicate.ignore-delete", "false"),
            Map.entry("first-row.ignore-delete", "false"),
            Map.entry("partial-update.ignore-delete", "false"),
            Map.entry("partition.expiration-time", ""),
            Map.entry("record-level.expire-time", ""),
            Map.entry("cross-partition-upsert.index-ttl", ""),
            Map.entry("upsert-key", "")));

    /** With deletion vectors, rows stay hidden until a compaction, so the job must do that itself. */
    private static final Map<String, String> INEXACT_WITH_VECTORS = new TreeMap<>(Map.of(
            "write-only", "false",
            "write.compaction-skip", "false",
            "lookup-wait", "true",
            "changelog-producer.lookup-wait", "true"));

    /** Only the sink acts on these. Each is with the values that ask for nothing. */
    private static final Map<String, String> SINK_ONLY = new TreeMap<>(Map.ofEntries(
            Map.entry("bucket", "(?!-2).*"),
            Map.entry("changelog.precommit-compact", "false"),
            Map.entry("clustering.columns", ""),
            Map.entry("data-evolution.enabled", "false"),
            Map.entry("partition.end-input-to-done", "false"),
            Map.entry("partition.idle-time-to-done", ""),
            Map.entry("partition.idle-time-to-report-statistic", "0 ?[a-z]*"),
            Map.entry("precommit-compact", "false"),
            Map.entry("row-tracking.enabled", "false"),
            Map.entry("sink.clustering.by-columns", ""),
            Map.entry("sink.savepoint.auto-tag", "false")));

    private ExactOptions() {}

    public static void check(TableAccess target, Map<String, String> options) {
        inexact(options).ifPresent(option -> {
            throw new Refusal(
                    "Cannot mirror into %s with %s: it would not stay equal to the source. Remove the option or, where Paimon forbids that, sync into a new target."
                            .formatted(target, option));
        });
        SINK_ONLY.forEach((key, harmless) -> {
            String value = options.getOrDefault(key, "").strip();
            if (!value.isEmpty() && !value.matches("(?i)" + harmless)) {
                throw new Refusal(
                        "Cannot mirror into %s with %s=%s: sync does not support that option, though PaimonSink does. Remove it, or sync into a new target."
                                .formatted(target, key, value));
            }
        });
        checkReads(target, options);
    }

    /** As for its options, and refuses a table whose keys would stay in the partitions that they have left. */
    static void check(TableAccess target, Schema schema) {
        check(target, schema.options());
        List<String> key = schema.primaryKeys();
        List<String> partitions = schema.partitionKeys();
        int buckets = CoreOptions.fromMap(schema.options()).bucket();
        if (!key.isEmpty() && !key.containsAll(partitions) && buckets != -1) {
            throw new Refusal(
                    "Cannot mirror into %s with bucket=%s: its key %s lacks some of its partition columns %s, so a row that moves would be in two partitions. Sync into a new target with --to-option bucket=-1."
                            .formatted(target, buckets, key, partitions));
        }
    }

    /** The first option under which Paimon's writers or compactions keep other rows than they are given, as {@code key=value}. */
    static Optional<String> inexact(Map<String, String> options) {
        Map<String, String> rules = new TreeMap<>(INEXACT);
        if (CoreOptions.fromMap(options).deletionVectorsEnabled()) {
            rules.putAll(INEXACT_WITH_VECTORS);
        }
        return rules.keySet().stream()
                .filter(key ->
                        options.containsKey(key) && !options.get(key).strip().equalsIgnoreCase(rules.get(key)))
                .map(key -> key + "=" + options.getOrDefault(key, "").strip())
                .findFirst();
    }

    /** Refuses only the options under which a plain read is not of the latest snapshot's rows. */
    public static void checkReads(TableAccess target, Map<String, String> options) {
        TableSupport.divertingReadOption(options).ifPresent(option -> {
            throw new Refusal(
                    "Cannot mirror into %s with %s: a plain read would not show the source's rows. Remove the option from the table, and give it to the readers that need it."
                            .formatted(target, option));
        });
    }
}
