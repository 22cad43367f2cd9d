package dev.lakeferry.sync.internal.job;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.sink.engine.KeyAssigner;
import dev.lakeferry.sink.engine.RowRouter;
import dev.lakeferry.sink.engine.WriterInput;
import dev.lakeferry.sync.internal.step.Signal;
import dev.lakeferry.sync.internal.step.SyncStep;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import java.util.function.Consumer;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;

/** Runs the {@link KeyAssigner} in sync, and addresses each row to the writer of its bucket. */
final class AssignTask extends TableTask {
    private final Consumer<StepRecord> out;
    private @Nullable KeyAssigner buckets;
    private Consumer<WriterInput> toWriter = row -> {};

    AssignTask(SyncStep step, int channel, String[] spillFolders, Consumer<StepRecord> out) throws IOException {
        super(step, channel, spillFolders);
        this.out = out;
    }

    @Override
    void begin(SyncStep next, Consumer<WriterInput> toCommitter) throws Exception {
        super.begin(next, toCommitter);
        int channels = step.settings().channels();
        if (buckets == null) {
            boolean saved = step.base().saved() != null;
            buckets = KeyAssigner.of(base(saved), step.sync().run(), mode(saved), channel, channels, spillFolders);
        }
        var record = new StepRecord(step.id(), new WriterInput(), 0);
        toWriter = row -> {
            record.input = row;
            record.channel = RowRouter.writerOf(row.partitionHash, row.bucket, channels);
            out.accept(record);
        };
    }

    @Override
    void row(WriterInput row) throws IOException {
        requireNonNull(buckets).assign(row, toWriter);
    }

    @Override
    public List<Serializable> end(Signal.EndOfPart end) {
        if (end.action() == Signal.Action.COMMIT) {
            requireNonNull(buckets).prepareCommit(step.number());
        }
        return List.of();
    }

    /** Its index takes long to read. The step after a load reads it anew in any case. */
    @Override
    boolean isWorthKeeping() {
        return !step.span().load();
    }

    @Override
    public void close() {
        IOUtils.closeQuietly(buckets);
        super.close();
    }
}
