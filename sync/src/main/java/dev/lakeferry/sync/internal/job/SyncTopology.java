package dev.lakeferry.sync.internal.job;

import dev.lakeferry.sink.engine.KeyAssigner;
import dev.lakeferry.sink.engine.WriterInput;
import dev.lakeferry.source.engine.OrderGuard;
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

/** Builds the job: read, shuffle by bucket where the target has buckets, write, and commit. */
@Internal
public final class SyncTopology {
    /** The accumulator that counts the rows written since the job last started. */
    public static final String ROWS = "lakeferry-rows";

    private static final int ONCE_RESTARTS = 3;
    // A cluster deploys to a lost TaskManager again and again, until its heartbeats run out.
    private static final int ONCE_RESTARTS_ON_A_CLUSTER = 12;

    private SyncTopology() {}

    /** The settings that suit the job. A user's own go on top. */
    public static Configuration defaults() {
        var config = new Configuration();
        // Checkpoints hold nothing. They only fence the two waves of a large change to a keyed table.
        config.set(CheckpointingOptions.CHECKPOINTING_INTERVAL, Duration.ofSeconds(1));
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
        OrderGuard.checkWaves(env, true);
    }

    public static void build(StreamExecutionEnvironment env, SyncContext sync) {
        check(env);
        // Also at a parallelism of 1, which an adaptive scheduler may raise.
        boolean shuffled = sync.shuffled();
        DataStream<WriterInput> records = env.fromSource(
                        new SyncSource(sync, shuffled, OrderGuard.checkpointWait(env)),
                        WatermarkStrategy.noWatermarks(),
                        "Read " + sync.request().source(),
                        WriterInput.TYPE)
                .uid("lakeferry-sync-source");
        if (KeyAssigner.isNeeded(sync.buckets())) {
            records = addressed(records, shuffled)
                    .flatMap(new AssignBucketsFunction(sync, shuffled), WriterInput.TYPE)
                    .name("Assign buckets")
                    .uid("lakeferry-sync-assign");
        }
        addressed(records, shuffled)
                .flatMap(new WriteFunction(sync, shuffled), WriterInput.TYPE)
                .name("Write " + sync.request().target())
                .uid("lakeferry-sync-write")
                .global()
                .flatMap(new CommitFunction(sync), WriterInput.TYPE)
                .name("Commit")
                .uid("lakeferry-sync-commit")
                .forceNonParallel();
    }

    private static DataStream<WriterInput> addressed(DataStream<WriterInput> records, boolean shuffled) {
        return shuffled ? records.partitionCustom(new ToChannel(), new ToChannel()) : records.forward();
    }

    private static final class ToChannel implements Partitioner<Integer>, KeySelector<WriterInput, Integer> {
        private static final long serialVersionUID = 1L;

        @Override
        public Integer getKey(WriterInput record) {
            return record.channel;
        }

        @Override
        public int partition(Integer channel, int channels) {
            return channel % channels;
        }
    }
}
