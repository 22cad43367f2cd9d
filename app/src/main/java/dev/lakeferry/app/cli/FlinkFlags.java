package dev.lakeferry.app.cli;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ConfigurationUtils;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.HeartbeatManagerOptions;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.configuration.WebOptions;
import org.apache.flink.streaming.api.environment.LocalStreamEnvironment;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The flags that shape the Flink job, and the environment that comes of them. */
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class FlinkFlags {
    private static final String LOOPBACK = "127.0.0.1";
    private static final int MOST_PARALLEL = 1 << 15;
    private static final int MOST_EMBEDDED = 64;
    private static final int MOST_BY_DEFAULT = 8;
    private static final long HEAP_PER_TASK = 600L << 20;
    private static final long NETWORK_PER_CHANNEL = 256 << 10;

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

    boolean embedded() {
        return ((Lakeferry) spec.root().userObject()).embedded;
    }

    /** The job's defaults give way to the cluster's settings, and both to the flags. */
    StreamExecutionEnvironment environment(Configuration defaults) {
        int most = embedded() ? MOST_EMBEDDED : MOST_PARALLEL;
        check(
                parallelism == null || (parallelism >= 1 && parallelism <= most),
                "--parallelism takes 1 to %s, not %s".formatted(most, parallelism));
        check(uiPort == null || (uiPort >= 1 && uiPort <= 0xffff), "--ui takes a port from 1 to 65535, not " + uiPort);
        check(uiPort == null || embedded(), "--ui is for runs with no cluster, which has its own");
        Configuration chosen = Configuration.fromMap(TableFlags.pairs(spec, "-D", settings));
        if (parallelism != null) {
            chosen.set(CoreOptions.DEFAULT_PARALLELISM, parallelism);
        }
        Configuration all = new Configuration(defaults);
        if (embedded()) {
            all.addAll(local(
                    chosen.getOptional(CoreOptions.DEFAULT_PARALLELISM).orElseGet(FlinkFlags::defaultParallelism)));
            all.addAll(chosen);
            if (chosen.contains(CoreOptions.TMP_DIRS)) {
                all.set(
                        CoreOptions.TMP_DIRS,
                        Stream.of(ConfigurationUtils.parseTempDirectories(chosen))
                                .map(FlinkFlags::runFolderIn)
                                .collect(Collectors.joining(",")));
            }
            return new LocalStreamEnvironment(all);
        }
        StreamExecutionEnvironment.getExecutionEnvironment()
                .getConfiguration()
                .toMap()
                .keySet()
                .forEach(all::removeKey);
        all.addAll(chosen);
        return StreamExecutionEnvironment.getExecutionEnvironment(all);
    }

    /** Says where the web UI is, if it is on. */
    void announceUi() {
        if (uiPort != null) {
            spec.commandLine()
                    .getOut()
                    .printf("Flink's web UI is at http://%s:%s%n", LOOPBACK, uiPort)
                    .flush();
        }
    }

    private Configuration local(int tasks) {
        var config = new Configuration();
        config.set(CoreOptions.DEFAULT_PARALLELISM, tasks);
        Stream.of(
                        RestOptions.ADDRESS,
                        RestOptions.BIND_ADDRESS,
                        JobManagerOptions.ADDRESS,
                        JobManagerOptions.BIND_HOST,
                        TaskManagerOptions.HOST,
                        TaskManagerOptions.BIND_HOST)
                .forEach(option -> config.set(option, LOOPBACK));
        config.set(RestOptions.BIND_PORT, uiPort == null ? "0" : uiPort.toString());
        config.set(WebOptions.SUBMIT_ENABLE, false);
        // Heartbeats carry the row count.
        config.set(HeartbeatManagerOptions.HEARTBEAT_INTERVAL, Duration.ofMillis(500));
        // There is no other process to lose, so a long pause, such as a laptop's sleep, must not count as a loss.
        config.set(HeartbeatManagerOptions.HEARTBEAT_TIMEOUT, Duration.ofDays(7));
        var network = new MemorySize((16L << 20) + NETWORK_PER_CHANNEL * tasks * tasks);
        config.set(TaskManagerOptions.NETWORK_MEMORY_MIN, network);
        config.set(TaskManagerOptions.NETWORK_MEMORY_MAX, network);
        return config;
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

    private static int defaultParallelism() {
        Runtime runtime = Runtime.getRuntime();
        long byHeap = Math.max(1, runtime.maxMemory() / HEAP_PER_TASK);
        return (int) Math.min(Math.min(runtime.availableProcessors(), MOST_BY_DEFAULT), byHeap);
    }

    private void check(boolean holds, String message) {
        if (!holds) {
            throw new ParameterException(spec.commandLine(), message);
        }
    }
}
