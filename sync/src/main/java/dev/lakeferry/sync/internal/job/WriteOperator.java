package dev.lakeferry.sync.internal.job;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.sink.engine.KeyAssigner;
import dev.lakeferry.sink.engine.WriterInput;
import dev.lakeferry.sync.internal.step.Signal;
import dev.lakeferry.sync.internal.step.SyncStep;
import java.io.IOException;
import java.io.Serializable;
import java.time.Duration;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/**
 * Runs writers, or the assigners that come before them, and passes on what is meant for the committer. A job has two of these
 * if a table may have dynamic buckets: its keys are assigned in the first and written in the second. Others are written in the
 * first, so that their rows cross the network once.
 */
@SuppressWarnings("NullAway.Init") // Set in open().
final class WriteOperator extends StepOperator {
    private static final long serialVersionUID = 1L;
    private static final Duration IDLE = Duration.ofMinutes(5);

    private final boolean first;
    private final boolean last;
    /** By table, the tasks of steps that have ended, with what they remember. */
    private transient Map<String, Kept> kept;

    private transient StreamRecord<StepRecord> reused;

    private record Kept(TableTask task, long since) {}

    WriteOperator(boolean first, boolean last) {
        this.first = first;
        this.last = last;
    }

    @Override
    public void open() throws Exception {
        super.open();
        kept = new HashMap<>();
        reused = new StreamRecord<>(null);
    }

    @Override
    StepTask begin(SyncStep step) throws Exception {
        send(step.receivers(), step.id(), step);
        Consumer<WriterInput> results = input -> send(1, step.id(), requireNonNull(input.signal));
        boolean assigned = KeyAssigner.isNeeded(step.sync().buckets());
        if (!step.routed() || !(first || assigned)) {
            return new StepTask() {
                @Override
                public void accept(WriterInput input) {
                    results.accept(input);
                }

                @Override
                public List<Serializable> end(Signal.EndOfPart end) {
                    return List.of();
                }

                @Override
                public void close() {}
            };
        }
        Kept earlier = kept.remove(step.settings().table());
        if (earlier != null && step.base().reopen()) {
            earlier.task().close();
        }
        TableTask task = earlier != null && !step.base().reopen() ? earlier.task() : newTask(step, first && assigned);
        try {
            task.begin(step, results);
        } catch (Exception e) {
            task.close();
            throw e;
        }
        return task;
    }

    private TableTask newTask(SyncStep step, boolean assigns) throws IOException {
        TaskInfo task = getRuntimeContext().getTaskInfo();
        if (task.getNumberOfParallelSubtasks() != step.settings().channels()) {
            throw new Refusal("Cannot run with %s readers and %s writers. Give all operators one parallelism."
                    .formatted(step.settings().channels(), task.getNumberOfParallelSubtasks()));
        }
        String[] folders =
                getContainingTask().getEnvironment().getTaskManagerInfo().getTmpDirectories();
        return assigns
                ? new AssignTask(
                        step, task.getIndexOfThisSubtask(), folders, record -> output.collect(reused.replace(record)))
                : new WriteTask(step, task.getIndexOfThisSubtask(), folders);
    }

    @Override
    void ended(SyncStep step, StepTask task, Signal.EndOfPart end, List<Serializable> results) {
        results.forEach(result -> send(1, step.id(), result));
        send(step.receivers(), step.id(), new Signal.Done(end.sentBy(step.receivers())));
        if (end.action().endsStep() && task instanceof TableTask table) {
            if (table.isWorthKeeping()) {
                kept.put(step.settings().table(), new Kept(table, System.nanoTime()));
            } else {
                table.close();
            }
            closeIdle();
        }
    }

    @Override
    void failed(SyncStep step, Signal.Failed failure) {
        send(1, step.id(), failure);
    }

    @Override
    void aborted(int step) {
        send(getRuntimeContext().getTaskInfo().getNumberOfParallelSubtasks(), step, new Signal.Abort());
    }

    private void closeIdle() {
        for (Iterator<Kept> each = kept.values().iterator(); each.hasNext(); ) {
            Kept next = each.next();
            if (System.nanoTime() - next.since() > IDLE.toNanos()) {
                next.task().close();
                each.remove();
            }
        }
    }

    private void send(int receivers, int step, Serializable signal) {
        StepRecord.to(last ? 1 : receivers, step, signal).forEach(record -> output.collect(reused.replace(record)));
    }

    @Override
    public void close() throws Exception {
        super.close();
        if (kept != null) {
            kept.values().forEach(idle -> idle.task().close());
        }
    }
}
