package dev.lakeferry.sync.internal.table;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.sink.engine.TableAccess;
import dev.lakeferry.sink.engine.TableSupport;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.CoreOptions;

/** Refuses the table options under which Paimon would show other rows than it is given. */
@Internal
public final class ExactOptions {
    /** Each with the value that does no harm. */
    private static final Map<String, String> INEXACT = new TreeMap<>(Map.of(
            "merge-engine", "deduplicate",
            "sequence.field", "",
            "rowkind.field", "",
            "ignore-delete", "false",
            "deduplicate.ignore-delete", "false",
            "first-row.ignore-delete", "false",
            "partial-update.ignore-delete", "false",
            "partition.expiration-time", "",
            "record-level.expire-time", "",
            "upsert-key", ""));

    /** With deletion vectors, rows stay hidden until a compaction, so the job must do that itself. */
    private static final Map<String, String> INEXACT_WITH_VECTORS = new TreeMap<>(Map.of(
            "write-only", "false",
            "write.compaction-skip", "false",
            "lookup-wait", "true",
            "changelog-producer.lookup-wait", "true"));

    private ExactOptions() {}

    public static void check(TableAccess target, Map<String, String> options) {
        inexact(options).ifPresent(option -> {
            throw new Refusal(
                    "Cannot mirror into %s with %s: it would not stay equal to the source. Remove the option or, where Paimon forbids that, sync into a new target."
                            .formatted(target, option));
        });
        checkReads(target, options);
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
