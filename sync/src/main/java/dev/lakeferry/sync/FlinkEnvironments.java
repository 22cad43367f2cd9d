package dev.lakeferry.sync;

import dev.lakeferry.common.Refusal;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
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

/** Makes the environment for a job: on the cluster that Flink's client names, or else embedded in this process. */
final class FlinkEnvironments {
    private static final String LOOPBACK = "127.0.0.1";
    private static final int MOST_BY_DEFAULT = 8;
    private static final int MOST_EMBEDDED = 64;
    private static final long HEAP_PER_TASK = 600L << 20;
    private static final long NETWORK_PER_CHANNEL = 256 << 10;

    private FlinkEnvironments() {}

    static boolean isEmbedded() {
        return StreamExecutionEnvironment.getExecutionEnvironment() instanceof LocalStreamEnvironment;
    }

    /** The job's defaults give way to the cluster's settings, and both to the user's. */
    static StreamExecutionEnvironment create(
            Configuration defaults, Configuration user, @Nullable Integer parallelism) {
        var chosen = new Configuration(user);
        if (parallelism != null) {
            chosen.set(CoreOptions.DEFAULT_PARALLELISM, parallelism);
        }
        var all = new Configuration(defaults);
        if (!isEmbedded()) {
            StreamExecutionEnvironment.getExecutionEnvironment()
                    .getConfiguration()
                    .toMap()
                    .keySet()
                    .forEach(all::removeKey);
            all.addAll(chosen);
            return StreamExecutionEnvironment.getExecutionEnvironment(all);
        }
        if (parallelism != null && parallelism > MOST_EMBEDDED) {
            throw new Refusal("Cannot run %s writers without a cluster. Give --parallelism a number up to %s."
                    .formatted(parallelism, MOST_EMBEDDED));
        }
        all.addAll(embedded(
                chosen.getOptional(CoreOptions.DEFAULT_PARALLELISM).orElseGet(FlinkEnvironments::defaultParallelism)));
        all.addAll(chosen);
        checkNetworkMemory(all);
        return new LocalStreamEnvironment(all);
    }

    /** Unless it is told otherwise, the JVM allows as much memory outside the heap as in it. */
    private static void checkNetworkMemory(Configuration config) {
        MemorySize network = config.get(TaskManagerOptions.NETWORK_MEMORY_MIN);
        if (network.getBytes() >= Runtime.getRuntime().maxMemory()
                && ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
                        .noneMatch(option -> option.contains("MaxDirectMemorySize"))) {
            throw new Refusal(
                    "Cannot run %s writers in this process: their network buffers take %s MB, which is more than the heap. Lower --parallelism, or raise -Xmx in LAKEFERRY_JAVA_OPTS."
                            .formatted(config.get(CoreOptions.DEFAULT_PARALLELISM), network.getMebiBytes()));
        }
    }

    private static Configuration embedded(int tasks) {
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
        config.set(RestOptions.BIND_PORT, "0");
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

    private static int defaultParallelism() {
        Runtime runtime = Runtime.getRuntime();
        long byHeap = Math.max(1, runtime.maxMemory() / HEAP_PER_TASK);
        return (int) Math.min(Math.min(runtime.availableProcessors(), MOST_BY_DEFAULT), byHeap);
    }
}
