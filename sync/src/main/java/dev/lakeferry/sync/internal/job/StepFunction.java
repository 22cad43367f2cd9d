package dev.lakeferry.sync.internal.job;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.sink.engine.OpenTable;
import dev.lakeferry.sink.engine.WriterInput;
import dev.lakeferry.sync.internal.table.Position;
import dev.lakeferry.sync.internal.table.SyncContext;
import java.io.IOException;
import java.io.Serializable;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.util.Collector;
import org.apache.paimon.table.FileStoreTable;
import org.jspecify.annotations.Nullable;

/**
 * The base of sync's operators, which work one step at a time. On every channel a sender begins with the {@link SyncStep}
 * as a signal, sends rows or other signals, and finishes with {@link #endOfStep}. An operator has all of a step once each
 * of its senders has ended it.
 */
@SuppressWarnings("try") // Flink's close() declares Exception.
abstract class StepFunction extends RichFlatMapFunction<WriterInput, WriterInput> {
    private static final long serialVersionUID = 1L;

    private record EndOfStep(boolean unmappedFiles) implements Serializable {}

    final SyncContext sync;
    private final boolean fromAll;
    private transient @Nullable OpenTable target;
    private transient @Nullable SyncStep step;
    private transient int ended;
    /** See {@link Position#unmappedFiles}: whether any sender has reported one in this step. */
    transient boolean unmappedFiles;

    /** With {@code fromAll}, every task before this one sends to it; without, only the one that it is chained to. */
    StepFunction(SyncContext sync, boolean fromAll) {
        this.sync = sync;
        this.fromAll = fromAll;
    }

    static WriterInput endOfStep(boolean unmappedFiles) {
        return new WriterInput(new EndOfStep(unmappedFiles));
    }

    static boolean endsStep(WriterInput record) {
        return record.signal instanceof EndOfStep;
    }

    abstract void begin(SyncStep next, WriterInput record, Collector<WriterInput> out) throws Exception;

    abstract void accept(WriterInput record, Collector<WriterInput> out) throws Exception;

    abstract void end(SyncStep done, Collector<WriterInput> out) throws Exception;

    /** The target, as of the step's schema. */
    final FileStoreTable table(SyncStep of) throws IOException {
        if (target == null) {
            target = sync.request().target().load();
        }
        return target.withSchema(of.schema()).table();
    }

    @Override
    public final void flatMap(WriterInput record, Collector<WriterInput> out) {
        try {
            if (record.signal instanceof SyncStep next) {
                if (!next.sameAs(step)) {

                    if (step != null && ended < senders(step)) {
                        throw new IOException(
                                "Cannot begin a step before the last one has ended. Both are done again.");
                    }
                    step = next;
                    ended = 0;
                    unmappedFiles = false;
                    begin(next, record, out);
                }
            } else if (record.signal instanceof EndOfStep end) {
                unmappedFiles |= end.unmappedFiles();
                if (++ended == senders(requireNonNull(step))) {
                    end(requireNonNull(step), out);
                }
            } else {
                accept(record, out);
            }
        } catch (Exception e) {
            throw FailureClassifier.report(sync, step, e);
        }
    }

    private int senders(SyncStep of) {
        return fromAll ? of.channels() : 1;
    }

    /** This task's number. Rows are addressed by it, so all operators must be as parallel as the source. */
    final int channel(SyncStep of) {
        TaskInfo task = getRuntimeContext().getTaskInfo();
        if (task.getNumberOfParallelSubtasks() != of.channels()) {
            throw new Refusal("Cannot run with %s readers and %s writers. Give all operators one parallelism."
                    .formatted(of.channels(), task.getNumberOfParallelSubtasks()));
        }
        return task.getIndexOfThisSubtask();
    }

    @Override
    public void close() throws Exception {
        if (target != null) {
            target.close();
        }
    }
}
