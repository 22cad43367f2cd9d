package dev.lakeferry.app.cli;

import dev.lakeferry.app.mirror.Definition;
import dev.lakeferry.app.mirror.Mirror;
import dev.lakeferry.app.mirror.Policy;
import dev.lakeferry.app.mirror.Rename;
import dev.lakeferry.app.mirror.Request;
import dev.lakeferry.app.mirror.Setup;
import dev.lakeferry.app.savepoint.TakeOver;
import dev.lakeferry.app.sync.SyncJob;
import dev.lakeferry.sink.internal.table.OpenTable;
import dev.lakeferry.sink.internal.table.TableSupport;
import dev.lakeferry.source.internal.spec.Budget;
import dev.lakeferry.source.internal.table.TableAddress;
import dev.lakeferry.source.internal.type.TimeMapping;
import java.io.IOException;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.TimeUtils;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** {@code lakeferry sync}. */
@Command(name = "sync", description = "Makes a Paimon table equal to an Iceberg table, and keeps it so.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class SyncCommand implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    @Mixin
    TableFlags tables;

    @Option(names = "--once", description = "Catch up with the source as it is now, and end.")
    boolean once;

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

    @Option(names = "--to-option", paramLabel = "K=V", description = "A Paimon table option for a new target.")
    List<String> tableOptions = new ArrayList<>();

    @Option(names = "--resync", description = "Load the source anew, and swap the target's contents in one commit.")
    boolean resync;

    @Option(names = "--keep-tag", description = "Tag the resume point in the source, so that it cannot expire.")
    boolean keepTag;

    @Option(
            names = "--take-over",
            paramLabel = "SP",
            description = "Go on from the savepoint of a job on the stock connectors that copied the table.")
    @Nullable
    String takeOver;

    @Mixin
    FlinkFlags flink;

    @Override
    public Integer call() throws Exception {
        Request request = request();
        if (flink.parallelism == null) {
            flink.parallelism = tableParallelism(request);
        }
        StreamExecutionEnvironment env =
                flink.environment(request.once() ? SyncJob.defaultsForOnce(flink.embedded()) : SyncJob.defaults());
        SyncJob.check(env);
        Mirror mirror = takeOver == null
                ? Setup.prepare(request, env.getParallelism())
                : TakeOver.prepare(request, env.getParallelism(), takeOver);
        PrintWriter out = spec.commandLine().getOut();
        if (request.once() && !once) {
            out.println("A metadata file never changes, so this run ends once the target has caught up.");
        }
        try (var run = SyncRun.start(env, mirror, flink, out)) {
            if (flink.embedded() || env.getConfiguration().get(DeploymentOptions.ATTACHED)) {
                run.watch(status -> false);
            }
        }
        return 0;
    }

    private Request request() {
        if (resync && takeOver != null) {
            throw new ParameterException(
                    spec.commandLine(), "--resync and --take-over exclude each other: take over first");
        }
        if (noKey && !key.isEmpty()) {
            throw new ParameterException(spec.commandLine(), "--key and --no-key exclude each other");
        }
        Map<String, String> options = TableFlags.pairs(spec, "--to-option", tableOptions);
        try {
            TableSupport.checkKnown(options.keySet());
        } catch (IllegalArgumentException e) {
            throw new ParameterException(spec.commandLine(), e.getMessage(), e);
        }
        var policy = new Policy(
                trustKey,
                choice("--on-duplicate-key", onDuplicateKey, Policy.OnDuplicateKey.values()),
                choice("--on-expired", onExpired, Policy.OnExpired.values()),
                Budget.DEFAULT);
        if (trustKey && policy.onDuplicateKey() == Policy.OnDuplicateKey.FAIL) {
            throw new ParameterException(
                    spec.commandLine(),
                    "--trust-key and --on-duplicate-key fail exclude each other: the first skips the search for duplicates");
        }
        TableAddress source = tables.source();
        return new Request(
                source,
                tables.target(),
                Definition.typed(
                                branch,
                                columns,
                                where,
                                key,
                                timeAsMicros ? TimeMapping.MICROS : TimeMapping.MILLIS,
                                variantAsBytes)
                        .withRenames(renames.stream().map(this::rename).toList()),
                noKey,
                options,
                once || source.fixed(),
                resync,
                keepTag,
                interval(),
                policy);
    }

    /** At the last equals sign, since the source's name may hold one and the new name is the user's choice. */
    private Rename rename(String typed) {
        int split = typed.lastIndexOf('=');
        if (split < 0
                || typed.substring(0, split).isBlank()
                || typed.substring(split + 1).isBlank()) {
            throw new ParameterException(spec.commandLine(), "--rename takes old=new, not '%s'".formatted(typed));
        }
        return Rename.typed(typed.substring(0, split), typed.substring(split + 1));
    }

    private <E extends Enum<E>> E choice(String flag, String typed, E[] choices) {
        return Arrays.stream(choices)
                .filter(choice -> choice.name().equalsIgnoreCase(typed.strip()))
                .findFirst()
                .orElseThrow(() -> new ParameterException(
                        spec.commandLine(),
                        "%s takes %s, not '%s'"
                                .formatted(
                                        flag,
                                        Arrays.stream(choices)
                                                .map(choice -> choice.name().toLowerCase(Locale.ROOT))
                                                .collect(Collectors.joining(" or ")),
                                        typed)));
    }

    /** The target's {@code sink.parallelism}, which gives way to {@code --parallelism} alone, as it does in the sink. */
    private static @Nullable Integer tableParallelism(Request request) throws IOException {
        Map<String, String> options = request.tableOptions();
        if (request.target().exists()) {
            try (OpenTable target = request.target().load()) {
                options = target.table().options();
            }
        }
        String value = options.getOrDefault(TableSupport.PARALLELISM, "").strip();
        // Any other value is refused with the table's other options.
        return value.matches("[1-9][0-9]{0,3}") ? Integer.valueOf(value) : null;
    }

    private Duration interval() {
        String advice = "--interval takes a time from 1ms to 365d with its unit, such as 500ms or 1min, not '%s'"
                .formatted(interval);
        try {
            Duration parsed = TimeUtils.parseDuration(interval);
            // Flink would take a bare number for milliseconds, and a user for seconds.
            if (!interval.strip().matches("\\d+") && parsed.toMillis() >= 1 && parsed.toDays() <= 365) {
                return parsed;
            }
        } catch (IllegalArgumentException | ArithmeticException e) {
            throw new ParameterException(spec.commandLine(), advice, e);
        }
        throw new ParameterException(spec.commandLine(), advice);
    }
}
