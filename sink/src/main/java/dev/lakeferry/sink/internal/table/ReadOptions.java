package dev.lakeferry.sink.internal.table;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.annotation.Internal;

/** Knows the options that, stored on a table, make a plain read show something other than its latest snapshot. */
@Internal
public final class ReadOptions {

    /** An option, and the values under which a read is whole and current. */
    private record Diverting(String key, String harmless) {}

    /** The mode comes after the options that imply one, as Paimon fills it in for them. */
    private static final List<Diverting> DIVERTING = List.of(
            new Diverting("scan.snapshot-id", ""),
            new Diverting("scan.tag-name", ""),
            new Diverting("scan.version", ""),
            new Diverting("scan.watermark", ""),
            new Diverting("scan.timestamp", ""),
            new Diverting("scan.timestamp-millis", ""),
            new Diverting("log.scan.timestamp-millis", ""),
            new Diverting("scan.creation-time-millis", ""),
            new Diverting("scan.file-creation-time-millis", ""),
            new Diverting("incremental-between", ""),
            new Diverting("incremental-between-timestamp", ""),
            new Diverting("incremental-to-auto-tag", ""),
            new Diverting("scan.mode", "default|full|latest|latest-full"),
            new Diverting("log.scan", "default|full|latest|latest-full"),
            new Diverting("scan.bucket", ""),
            new Diverting("scan.fallback-branch", ""),
            new Diverting("scan.primary-branch", ""),
            new Diverting("stream-scan-mode", "none|file-monitor"),
            new Diverting("batch-scan-mode", "none"),
            new Diverting("key-value.sequence_number.enabled", "false"));

    private ReadOptions() {}

    /** The first such option, as {@code key=value}. */
    public static Optional<String> diverting(Map<String, String> options) {
        return DIVERTING.stream()
                .filter(option -> {
                    String value = options.getOrDefault(option.key(), "").strip();
                    return !value.isEmpty() && !value.matches("(?i)" + option.harmless());
                })
                .map(option -> option.key() + "=" + options.get(option.key()))
                .findFirst();
    }
}
