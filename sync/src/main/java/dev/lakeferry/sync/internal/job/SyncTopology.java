package dev.lakeferry.sync.internal.job;

import dev.lakeferry.sink.engine.KeyAssigner;
import dev.lakeferry.sync.internal.plan.JobTables;
import dev.lakeferry.sync.internal.table.SyncContext;
import java.time.Duration;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.Partitioner;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Builds the job: read, assign keys to buckets if any are dynamic, write, and commit. */
@Internal
public final class SyncTopology {
    private static final int ONCE_RESTARTS = 3;
    // A cluster deploys to a lost TaskManager again and again, until its heartbeats run out.
    private static final int ONCE_RESTARTS_ON_A_CLUSTER = 12;

    private SyncTopology() {}

    /** The settings that suit the job. A user's own go on top. */
    public static Configuration defaults() {
        var config = new Configuration();
        // Checkpoints hold nothing, but Flink remembers every split until one completes.
        config.set(CheckpointingOptions.CHECKPOINTING_INTERVAL, Duration.ofSeconds(5));
        config.set(CheckpointingOptions.TOLERABLE_FAILURE_NUMBER, Integer.MAX_VALUE);
        config.set(CheckpointingOptions.ENABLE_UNALIGNED, false);
        config.set(CheckpointingOptions.ENABLE_CHECKPOINTS_AFTER_TASKS_FINISH, false);
        config.set(ExecutionOptions.RUNTIME_MODE, RuntimeExecutionMode.STREAMING);
        config.set(ExecutionOptions.BUFFER_TIMEOUT, Duration.ofMillis(20));
        config.set(PipelineOptions.OBJECT_REUSE, true);
        config.set(RestartStrategyOptions.RESTART_STRATEGY, "exponential-delay");
        config.set(RestartStrategyOptions.RESTART_STRATEGY_EXPONENTIAL_DELAY_MAX_BACKOFF, Duration.ofSeconds(30));
        return config;
    }

    /** As {@link #defaults}, for a run that must end even if a fault does not. */
    public static Configuration defaultsForOnce(boolean embedded) {
        return defaults()
                .set(
                        RestartStrategyOptions.RESTART_STRATEGY_EXPONENTIAL_DELAY_ATTEMPTS,
                        embedded ? ONCE_RESTARTS : ONCE_RESTARTS_ON_A_CLUSTER);
    }

    /** Refuses settings that the job's guarantee does not hold under. */
    public static void check(StreamExecutionEnvironment env) {
        String remedy = null;
        if (env.getConfiguration().get(ExecutionOptions.RUNTIME_MODE) != RuntimeExecutionMode.STREAMING) {
            remedy =
                    "its tasks must run at the same time. Set execution.runtime-mode to STREAMING; a run with --once still ends";
        } else if (!env.getCheckpointConfig().isCheckpointingEnabled()) {
            remedy =
                    "checkpointing is off, so Flink would keep every split in memory. Set execution.checkpointing.interval";
        } else if (env.getCheckpointConfig().isUnalignedCheckpointsEnabled()) {
            remedy =
                    "unaligned checkpoints would store its records. Set execution.checkpointing.unaligned.enabled to false";
        } else if (env.getBufferTimeout() < 0) {
            remedy = "the end of a step would wait in a buffer. Set execution.buffer-timeout.enabled to true";
        }
        if (remedy != null) {
            throw new IllegalArgumentException("Cannot run sync with these Flink settings: %s.".formatted(remedy));
        }
    }

    public static void build(StreamExecutionEnvironment env, SyncContext sync) {
        build(
                env,
                new JobTables.One(sync),
                sync.request().source().toString(),
                sync.request().target().toString(),
                KeyAssigner.isNeeded(sync.buckets()));
    }

    public static void build(StreamExecutionEnvironment env, JobTables.Many tables) {
        build(env, tables, "the sources", "the targets", true);
    }

    private static void build(
            StreamExecutionEnvironment env, JobTables tables, String from, String to, boolean assigns) {
        check(env);
        DataStream<StepRecord> records = env.fromSource(
                        new SyncSource(tables), WatermarkStrategy.noWatermarks(), "Read " + from, StepRecord.TYPE)
                .uid("lakeferry-sync-source");
        if (assigns) {
            records = records.partitionCustom(new ToChannel(), new ToChannel())
                    .transform(
                            tables instanceof JobTables.One ? "Assign buckets" : "Write, or assign buckets",
                            StepRecord.TYPE,
                            new WriteOperator(true, false))
                    .uid("lakeferry-sync-assign");
        }
        records.partitionCustom(new ToChannel(), new ToChannel())
                .transform("Write " + to, StepRecord.TYPE, new WriteOperator(!assigns, true))
                .uid("lakeferry-sync-write")
                .global()
                .transform("Commit", StepRecord.TYPE, new CommitOperator(tables.run()))
                .uid("lakeferry-sync-commit")
                .forceNonParallel();
    }

    private static final class ToChannel implements Partitioner<Integer>, KeySelector<StepRecord, Integer> {
        private static final long serialVersionUID = 1L;

        @Override
        public Integer getKey(StepRecord record) {
            return record.channel;
        }

        @Override
        public int partition(Integer channel, int channels) {
            return channel % channels;
        }
    }
}
