package dev.lakeferry.source.engine;

import dev.lakeferry.source.internal.spec.SnapshotRange;
import java.time.Duration;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.core.execution.CheckpointingMode;
import org.apache.flink.streaming.api.environment.CheckpointConfig;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * Refuses the job settings under which a key's changes could arrive out of order, or twice. {@code IcebergSource} and
 * sync call it as their job is built.
 */
@Internal
public final class OrderGuard {
    private static final Duration GRACE = Duration.ofMinutes(2);

    private OrderGuard() {}

    public static void check(StreamExecutionEnvironment env, SnapshotRange range) {
        if (!range.singleSnapshot()) {
            checkWaves(env, range.bounded());
        }
    }

    /** For a read of changes that may span several snapshots. */
    public static void checkWaves(StreamExecutionEnvironment env, boolean bounded) {
        RuntimeExecutionMode mode = env.getConfiguration().get(ExecutionOptions.RUNTIME_MODE);
        CheckpointConfig checkpoints = env.getCheckpointConfig();
        if (mode == RuntimeExecutionMode.BATCH || (mode == RuntimeExecutionMode.AUTOMATIC && bounded)) {
            throw refuse(
                    "the runtime mode is " + mode,
                    "Set execution.runtime-mode to STREAMING; a bounded read still ends");
        }
        if (!checkpoints.isCheckpointingEnabled()) {
            throw refuse("checkpointing is off", "Call env.enableCheckpointing(...) before you build the source");
        }
        if (checkpoints.isUnalignedCheckpointsEnabled()) {
            throw refuse(
                    "unaligned checkpoints overtake rows", "Set execution.checkpointing.unaligned.enabled to false");
        }
        if (checkpoints.getCheckpointingConsistencyMode() != CheckpointingMode.EXACTLY_ONCE) {
            throw refuse("at-least-once checkpoints replay rows", "Set execution.checkpointing.mode to EXACTLY_ONCE");
        }
    }

    /** How long held splits may wait for a checkpoint to begin before the job fails. */
    public static Duration checkpointWait(StreamExecutionEnvironment env) {
        CheckpointConfig checkpoints = env.getCheckpointConfig();
        return GRACE.plusMillis(Math.max(0, checkpoints.getCheckpointInterval()))
                .plusMillis(checkpoints.getMinPauseBetweenCheckpoints())
                .plusMillis(checkpoints.getCheckpointTimeout());
    }

    private static IllegalArgumentException refuse(String cause, String remedy) {
        return new IllegalArgumentException(
                "Cannot read changes in order: checkpoints keep each key's changes apart, and %s. %s."
                        .formatted(cause, remedy));
    }
}
