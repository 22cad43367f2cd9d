package dev.lakeferry.app.cli;

import dev.lakeferry.sync.TableSync;
import dev.lakeferry.sync.WarehouseSync;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ConfigurationUtils;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.RestOptions;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The flags that shape the Flink job. */
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class FlinkFlags {
    private static final String LOOPBACK = "127.0.0.1";
    private static final int MOST_PARALLEL = 1 << 15;
    private static final int MOST_EMBEDDED = 64;

    @Spec(Spec.Target.MIXEE)
    CommandSpec spec;

    @Option(
            names = "--parallelism",
            paramLabel = "N",
            description = "How many readers and writers. Default: one for each core, up to 8, as the heap allows.")
    @Nullable
    Integer parallelism;

    @Option(names = "-D", paramLabel = "K=V", description = "A Flink setting.")
    List<String> settings = new ArrayList<>();

    @Option(
            names = "--ui",
            arity = "0..1",
            fallbackValue = "8081",
            paramLabel = "PORT",
            description = "Serve Flink's web UI on 127.0.0.1, at port 8081 unless one is given.")
    @Nullable
    Integer uiPort;

    private String boundPort;

    private boolean embedded() {
        return ((Lakeferry) spec.root().userObject()).embedded;
    }

    /** The one table, with these settings. */
    TableSync.Builder one(TableFlags tables) {
        Configuration chosen = tables.usage(() -> chosen(tables.config()));
        return (parallelism == null ? tables.one() : tables.one().parallelism(parallelism)).flinkSettings(chosen);
    }

    /** The warehouse, with these settings. */
    WarehouseSync all(TableFlags tables) {
        return tables.usage(() -> applyTo(tables.all(), tables.config()).build());
    }

    WarehouseSync.Builder applyTo(WarehouseSync.Builder builder, ConfigFile config) {
        Configuration chosen = chosen(config);
        return (parallelism == null ? builder : builder.parallelism(parallelism)).flinkSettings(chosen);
    }

    /** It also takes the parallelism from the file, if no flag gives it. */
    private Configuration chosen(ConfigFile config) {
        int most = embedded() ? MOST_EMBEDDED : MOST_PARALLEL;
        parallelism = parallelism == null ? config.number("parallelism", most) : parallelism;
        check(
                parallelism == null || (parallelism >= 1 && parallelism <= most),
                "--parallelism takes 1 to %s, not %s".formatted(most, parallelism));
        check(uiPort == null || (uiPort >= 1 && uiPort <= 0xffff), "--ui takes a port from 1 to 65535, not " + uiPort);
        check(uiPort == null || embedded(), "--ui is for runs with no cluster, which has its own");
        Configuration chosen = Configuration.fromMap(config.settings("flink"));
        Pairs.parse("-D", settings).forEach(chosen::setString);
        if (uiPort != null && !chosen.contains(RestOptions.BIND_PORT)) {
            chosen.set(RestOptions.BIND_PORT, uiPort.toString());
        }
        boundPort = chosen.get(RestOptions.BIND_PORT);
        if (embedded() && chosen.contains(CoreOptions.TMP_DIRS)) {
            chosen.set(
                    CoreOptions.TMP_DIRS,
                    Stream.of(ConfigurationUtils.parseTempDirectories(chosen))
                            .map(FlinkFlags::runFolderIn)
                            .collect(Collectors.joining(",")));
        }
        return chosen;
    }

    /** Says where the web UI is, if it is on. */
    void announceUi() {
        if (uiPort != null) {
            spec.commandLine()
                    .getOut()
                    .printf("Flink's web UI is at http://%s:%s%n", LOOPBACK, boundPort)
                    .flush();
        }
    }

    private static String runFolderIn(String temp) {
        try {
            return RunFolders.in(Path.of(temp)).toString();
        } catch (IOException e) {
            throw new UncheckedIOException(
                    "Cannot write to the temp folder %s (%s). Give -D io.tmp.dirs a folder that you may write to."
                            .formatted(temp, e),
                    e);
        }
    }

    private void check(boolean holds, String message) {
        if (!holds) {
            throw new ParameterException(spec.commandLine(), message);
        }
    }
}
