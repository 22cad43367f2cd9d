package dev.lakeferry.sync.internal.job;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.sink.engine.OpenTable;
import dev.lakeferry.sink.engine.WriteMode;
import dev.lakeferry.sink.engine.WriterInput;
import dev.lakeferry.sync.internal.step.SyncStep;
import dev.lakeferry.sync.internal.table.LoadBranch;
import java.io.IOException;
import java.util.function.Consumer;
import org.apache.paimon.table.FileStoreTable;
import org.jspecify.annotations.Nullable;

/** A {@link StepTask} that takes routed rows. It can go on with the table's next step, and so need not read the table again. */
abstract class TableTask implements StepTask {
    final int channel;
    final String[] spillFolders;
    SyncStep step;
    private final OpenTable target;
    private @Nullable Consumer<WriterInput> results;

    TableTask(SyncStep step, int channel, String[] spillFolders) throws IOException {
        this.step = step;
        this.channel = channel;
        this.spillFolders = spillFolders;
        this.target = step.sync().request().target().load();
    }

    /** @param toCommitter takes what is not a row */
    void begin(SyncStep next, Consumer<WriterInput> toCommitter) throws Exception {
        step = next;
        results = toCommitter;
    }

    abstract void row(WriterInput row) throws Exception;

    /** Whether to keep it for the next step, once this one has ended. */
    abstract boolean isWorthKeeping();

    @Override
    public final void accept(WriterInput input) throws Exception {
        if (input.signal == null) {
            row(input);
        } else {
            requireNonNull(results).accept(input);
        }
    }

    /** The target, as of the step's schema. */
    final FileStoreTable target() {
        return target.withSchema(step.schema()).table();
    }

    /** What the step's rows build on: the load's branch once work is saved there, and otherwise the target. */
    final FileStoreTable base(boolean saved) {
        return saved ? new LoadBranch(target()).table() : target();
    }

    final WriteMode mode(boolean saved) {
        return step.overwrite() && !saved ? WriteMode.OVERWRITE : WriteMode.MERGE;
    }

    @Override
    public void close() {
        target.close();
    }
}
