package dev.lakeferry.app.cli;

import dev.lakeferry.sync.TableSync;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.util.TimeUtils;
import picocli.CommandLine.Option;

/** The flags that can differ from table to table. Each is also a key of the config file. */
final class SyncFlags {
    @Option(
            names = "--key",
            split = ",",
            paramLabel = "COLUMN",
            description = "The primary key of a new target. Default: the source's identifier fields.")
    List<String> key = new ArrayList<>();

    @Option(
            names = "--no-key",
            description = "Give a new target no primary key, so that duplicates and null keys are kept.")
    boolean noKey;

    @Option(
            names = "--partition-by",
            split = ",",
            paramLabel = "COLUMN",
            description = "The partitions of a new target: a column, or a derived one such as dt=day(ts).")
    List<String> partitionBy = new ArrayList<>();

    @Option(names = "--columns", split = ",", paramLabel = "COLUMN", description = "Mirror only these columns.")
    List<String> columns = new ArrayList<>();

    @Option(names = "--where", paramLabel = "CONDITION", description = "Mirror only the rows that match, as in SQL.")
    String where = "";

    @Option(names = "--rename", paramLabel = "OLD=NEW", description = "Give a column another name in the target.")
    List<String> renames = new ArrayList<>();

    @Option(
            names = "--trust-key",
            description = "Skip the search for other rows with a changed row's key. Only for a key that is unique.")
    boolean trustKey;

    @Option(
            names = "--on-duplicate-key",
            paramLabel = "keep|fail",
            description = "Keep one row of each key, or stop. Default: keep.")
    String onDuplicateKey = "keep";

    @Option(
            names = "--on-expired",
            paramLabel = "reload|stop",
            description = "Load the table anew if the resume point has expired, or stop. Default: reload.")
    String onExpired = "reload";

    @Option(
            names = "--on-replaced",
            paramLabel = "stop|reload",
            description = "Stop at a source that was dropped and made again, or load it anew. Default: stop.")
    String onReplaced = "stop";

    @Option(names = "--branch", paramLabel = "NAME", description = "The source's branch. Default: main.")
    String branch = "main";

    @Option(names = "--time-as-micros", description = "Carry time columns as BIGINT microseconds.")
    boolean timeAsMicros;

    @Option(names = "--variant-as-bytes", description = "Carry variant columns as their bytes: metadata, then value.")
    boolean variantAsBytes;

    @Option(
            names = "--interval",
            paramLabel = "TIME",
            description = "How often to look for new snapshots. Default: 1s.")
    String interval = "1s";

    @Option(
            names = "--save-interval",
            paramLabel = "TIME",
            description = "How often a load records its finished work. Default: 5min.")
    String saveInterval = "5min";

    @Option(names = "--to-option", paramLabel = "K=V", description = "A Paimon table option for a new target.")
    List<String> tableOptions = new ArrayList<>();

    @Option(names = "--resync", description = "Load the source anew, and swap the target's contents in one commit.")
    boolean resync;

    @Option(
            names = "--recreate",
            description = "Move the target aside and build a new one, as for another key or other partitions.")
    boolean recreate;

    @Option(names = "--keep-tag", description = "Tag the resume point in the source, so that it cannot expire.")
    boolean keepTag;

    Duration interval() {
        return duration("--interval", interval);
    }

    /** A bad value is an {@link IllegalArgumentException}. */
    TableSync.Builder applyTo(TableSync.Builder builder) {
        builder.key(key.toArray(String[]::new))
                .columns(columns.toArray(String[]::new))
                .where(where)
                .branch(branch)
                .partitionBy(partitionBy.toArray(String[]::new))
                .interval(interval())
                .saveInterval(duration("--save-interval", saveInterval));
        Pairs.parse("--to-option", tableOptions).forEach(builder::tableOption);
        for (String typed : renames) {
            // At the last equals sign, since the source's name may hold one and the new name is the user's choice.
            int split = typed.lastIndexOf('=');
            if (split < 0) {
                throw new IllegalArgumentException("--rename takes old=new, not '%s'".formatted(typed));
            }
            builder.rename(typed.substring(0, split), typed.substring(split + 1));
        }
        when(noKey, builder::noKey);
        when(trustKey, builder::trustKey);
        when(timeAsMicros, builder::timeAsMicros);
        when(variantAsBytes, builder::variantAsBytes);
        when(resync, builder::resync);
        when(recreate, builder::recreate);
        when(keepTag, builder::keepTag);
        when(isSecond("--on-duplicate-key", onDuplicateKey, "keep", "fail"), builder::failOnDuplicateKey);
        when(isSecond("--on-expired", onExpired, "reload", "stop"), builder::stopOnExpired);
        when(isSecond("--on-replaced", onReplaced, "stop", "reload"), builder::reloadOnReplaced);
        return builder;
    }

    private static void when(boolean given, Runnable setting) {
        if (given) {
            setting.run();
        }
    }

    private static boolean isSecond(String flag, String typed, String first, String second) {
        if (!typed.strip().equalsIgnoreCase(first) && !typed.strip().equalsIgnoreCase(second)) {
            throw new IllegalArgumentException("%s takes %s or %s, not '%s'".formatted(flag, first, second, typed));
        }
        return typed.strip().equalsIgnoreCase(second);
    }

    static Duration duration(String flag, String typed) {
        String advice = "%s takes a time from 1ms to 365d with its unit, such as 500ms or 1min, not '%s'"
                .formatted(flag, typed);
        try {
            Duration parsed = TimeUtils.parseDuration(typed);
            // Flink would take a bare number for milliseconds, and a user for seconds.
            if (!typed.strip().matches("\\d+") && parsed.toMillis() >= 1 && parsed.toDays() <= 365) {
                return parsed;
            }
        } catch (IllegalArgumentException | ArithmeticException e) {
            throw new IllegalArgumentException(advice, e);
        }
        throw new IllegalArgumentException(advice);
    }
}
