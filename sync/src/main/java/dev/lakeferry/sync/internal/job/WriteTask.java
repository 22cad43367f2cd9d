package dev.lakeferry.sync.internal.job;

import dev.lakeferry.sink.engine.BucketWriters;
import dev.lakeferry.sink.engine.RowRouter;
import dev.lakeferry.sink.engine.WriteMode;
import dev.lakeferry.sink.engine.WriterInput;
import dev.lakeferry.sync.internal.lineage.FileChanges;
import dev.lakeferry.sync.internal.step.Signal;
import dev.lakeferry.sync.internal.step.SyncStep;
import java.io.IOException;
import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import org.apache.flink.util.IOUtils;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.jspecify.annotations.Nullable;

/** Runs the {@link BucketWriters} in sync, and hands their files to the committer. */
final class WriteTask extends TableTask {
    private @Nullable BucketWriters writers;
    private boolean saved;

    WriteTask(SyncStep step, int channel, String[] spillFolders) throws IOException {
        super(step, channel, spillFolders);
    }

    @Override
    void begin(SyncStep next, Consumer<WriterInput> toCommitter) throws Exception {
        super.begin(next, toCommitter);
        saved = step.base().saved() != null;
    }

    @Override
    void row(WriterInput row) throws Exception {
        writers().write(row.row, row.bucket);
    }

    @Override
    public List<Serializable> end(Signal.EndOfPart end) throws Exception {
        boolean countsKeys = step.span().load() && !step.sync().key().isEmpty();
        return switch (end.action()) {
            case WAVE -> List.of();
            case SAVE -> {
                var files = new FileChanges().write(writers().prepareLastCommit(step.number()));
                closeWriters();
                saved = true;
                yield List.of(files);
            }
            case COMMIT -> {
                boolean last = step.sync().request().once() || step.overwrite();
                List<CommitMessage> files = last
                        ? writers().prepareLastCommit(step.number())
                        : writers().prepareCommit(step.number());
                var changes = new FileChanges().write(files);
                yield countsKeys
                        ? List.of(changes, new Signal.Keys(DistinctKeys.in(target(), files)))
                        : List.of(changes);
            }
            case PUBLISH ->
                countsKeys ? List.of(new Signal.Keys(DistinctKeys.inBuckets(base(true), owned()))) : List.of();
        };
    }

    /** Among many tables, the memory of the write buffer is needed for the next. */
    @Override
    boolean isWorthKeeping() {
        return !step.settings().shared() && !step.span().load();
    }

    private BucketWriters writers() throws Exception {
        if (writers == null) {
            FileStoreTable table = base(saved);
            Map<String, String> options = new HashMap<>(table.schema().options());
            if (!isWorthKeeping()) {
                // A compaction that is not waited for would be lost with the writers.
                options.put(CoreOptions.COMMIT_FORCE_COMPACT.key(), "true");
            }
            if (step.settings().writeBuffer() != null) {
                options.put(
                        CoreOptions.WRITE_BUFFER_SIZE.key(),
                        Long.toString(Math.min(
                                step.settings().writeBuffer(),
                                table.coreOptions().writeBufferSize())));
            }
            table = table.copy(table.schema().copy(options));
            writers = new BucketWriters(
                    step.attempt(target()).naming(table, ""), step.sync().run(), mode(saved), spillFolders);
            if (mode(saved) == WriteMode.MERGE) {
                writers.resumeCompaction(owned());
            }
        }
        return writers;
    }

    private BiPredicate<BinaryRow, Integer> owned() {
        return RowRouter.ownedBy(channel, step.settings().channels());
    }

    private void closeWriters() {
        IOUtils.closeQuietly(writers);
        writers = null;
    }

    @Override
    public void close() {
        closeWriters();
        super.close();
    }
}
