package dev.lakeferry.source.testing;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.runtime.testutils.InMemoryReporter;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** One Flink on loopback for all test classes. It cancels a test's jobs when the test ends. */
public final class Cluster implements BeforeEachCallback, AfterEachCallback {
    private final List<Job> jobs = new ArrayList<>();
    private Running running;

    private record Running(MiniCluster flink, InMemoryReporter metrics) implements AutoCloseable {
        static Running start() {
            var config = new Configuration();
            List.of("rest.address", "rest.bind-address", "jobmanager.bind-host", "taskmanager.bind-host")
                    .forEach(key -> config.setString(key, "127.0.0.1"));
            config.setString("rest.bind-port", "0");
            InMemoryReporter metrics = InMemoryReporter.create();
            metrics.addToConfiguration(config);
            var flink = new MiniCluster(new MiniClusterConfiguration.Builder()
                    .setConfiguration(config)
                    .setCommonBindAddress("127.0.0.1")
                    .setNumSlotsPerTaskManager(8)
                    .setHaServices(MiniCluster.HaServices.WITH_LEADERSHIP_CONTROL)
                    .build());
            try {
                flink.start();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
            return new Running(flink, metrics);
        }

        @Override
        public void close() throws Exception {
            flink.close();
        }
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        running = context.getRoot()
                .getStore(ExtensionContext.Namespace.GLOBAL)
                .getOrComputeIfAbsent(Running.class, key -> Running.start(), Running.class);
    }

    @Override
    public void afterEach(ExtensionContext context) {
        jobs.forEach(Job::cancel);
        jobs.clear();
    }

    /** An environment with frequent checkpoints and quick restarts. */
    public static StreamExecutionEnvironment env(int parallelism) {
        var config = new Configuration();
        config.set(CoreOptions.DEFAULT_PARALLELISM, parallelism);
        config.set(PipelineOptions.GENERIC_TYPES, false);
        config.set(PipelineOptions.AUTO_WATERMARK_INTERVAL, Duration.ofMillis(20));
        config.set(CheckpointingOptions.CHECKPOINTING_INTERVAL, Duration.ofMillis(30));
        config.set(RestartStrategyOptions.RESTART_STRATEGY, "fixed-delay");
        config.set(RestartStrategyOptions.RESTART_STRATEGY_FIXED_DELAY_ATTEMPTS, 30);
        config.set(RestartStrategyOptions.RESTART_STRATEGY_FIXED_DELAY_DELAY, Duration.ofMillis(1));
        return new StreamExecutionEnvironment(config);
    }

    /** Makes the first failure end the job. */
    public static StreamExecutionEnvironment withoutRestarts(StreamExecutionEnvironment env) {
        env.configure(new Configuration().set(RestartStrategyOptions.RESTART_STRATEGY, "none"));
        return env;
    }

    public Job submit(StreamExecutionEnvironment env, Probe probe) {
        return submit(env, probe, null);
    }

    /** Starts the job, from a savepoint unless that is null. */
    public Job submit(StreamExecutionEnvironment env, Probe probe, String savepoint) {
        JobGraph graph = env.getStreamGraph().getJobGraph();
        if (savepoint != null) {
            graph.setSavepointRestoreSettings(SavepointRestoreSettings.forPath(savepoint, false));
        }
        running.flink().submitJob(graph).join();
        var job = new Job(running.flink(), running.metrics(), graph.getJobID(), probe);
        jobs.add(job);
        return job;
    }
}
