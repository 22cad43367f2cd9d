package dev.lakeferry.it.soak;

import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.FutureTask;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.OperatorSnapshotFutures;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/** Fails its part of a checkpoint when armed to, after the barrier has gone on, so the checkpoint is aborted and no task fails. */
final class CheckpointAborter<T> extends AbstractStreamOperator<T> implements OneInputStreamOperator<T, T> {
    private final String folder;

    CheckpointAborter(Path folder) {
        this.folder = folder + "/";
    }

    @Override
    public void processElement(StreamRecord<T> element) {
        output.collect(element);
    }

    @Override
    public OperatorSnapshotFutures snapshotState(
            long id, long time, CheckpointOptions options, CheckpointStreamFactory streams) throws Exception {
        OperatorSnapshotFutures futures = super.snapshotState(id, time, options, streams);
        if (!options.getCheckpointType().isSavepoint() && Faults.of(folder).strikes(Faults.Point.CHECKPOINT)) {
            futures.setOperatorStateRawFuture(new FutureTask<>(() -> {
                throw new IOException("The checkpoint's storage failed (injected)");
            }));
        }
        return futures;
    }
}
