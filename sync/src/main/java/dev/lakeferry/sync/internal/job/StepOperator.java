package dev.lakeferry.sync.internal.job;

import dev.lakeferry.sink.engine.WriterInput;
import dev.lakeferry.sync.internal.plan.FailureClassifier;
import dev.lakeferry.sync.internal.step.Signal;
import dev.lakeferry.sync.internal.step.SyncStep;
import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.ExecutorUtils;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.apache.flink.util.function.ThrowingRunnable;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * The base of sync's operators. It runs a {@link StepTask} for each step in flight, and counts the {@link Signal.Done}s of each
 * part. A part ends on a thread of its own, so that one table's flush or commit holds up no other.
 */
@SuppressWarnings("NullAway.Init") // Set in open().
abstract class StepOperator extends AbstractStreamOperator<StepRecord>
        implements OneInputStreamOperator<StepRecord, StepRecord> {
    private static final long serialVersionUID = 1L;
    private static final long CLOSE_SECONDS = 10;

    private transient Map<Integer, Running> running;
    /** Records of a step that was given up can come long after its end. */
    private transient RoaringBitmap over;

    private transient @Nullable Running last;
    private transient ExecutorService background;

    private static final class Running {
        private final SyncStep step;
        private final StepTask task;
        private int done;
        private Signal.@Nullable EndOfPart end;
        private boolean ending;

        Running(SyncStep step, StepTask task) {
            this.step = step;
            this.task = task;
        }
    }

    abstract StepTask begin(SyncStep step) throws Exception;

    /** A part has ended here. After a step's last part, this must keep or close the task. */
    abstract void ended(SyncStep step, StepTask task, Signal.EndOfPart end, List<Serializable> results)
            throws Exception;

    /** The step has failed, here or before. */
    abstract void failed(SyncStep step, Signal.Failed failure) throws Exception;

    abstract void aborted(int step);

    @Override
    public void open() throws Exception {
        running = new HashMap<>();
        over = new RoaringBitmap();
        background = Executors.newCachedThreadPool(new ExecutorThreadFactory("lakeferry-end-of-part"));
    }

    @Override
    public final void processElement(StreamRecord<StepRecord> element) throws Exception {
        StepRecord record = element.getValue();
        Serializable signal = record.input.signal;
        Running step = last != null && last.step.id() == record.step ? last : running.get(record.step);
        last = step;
        if (signal instanceof Signal.Abort) {
            forget(record.step);
            aborted(record.step);
        } else if (signal instanceof SyncStep next) {
            if (step == null && !over.contains(record.step)) {
                start(next);
            }
        } else if (step != null) {
            accept(step, record);
        }
    }

    private void start(SyncStep step) throws Exception {
        try {
            running.put(step.id(), new Running(step, begin(step)));
        } catch (Exception e) {
            fail(step, e);
        } catch (LinkageError e) {
            fail(step, FailureClassifier.missingClass(e));
        }
    }

    private void accept(Running step, StepRecord record) throws Exception {
        WriterInput input = record.input;
        if (input.signal instanceof Signal.Failed failure) {
            forget(step.step.id());
            failed(step.step, failure);
        } else if (input.signal instanceof Signal.Done done) {
            step.done++;
            step.end = done.end() == null ? step.end : done.end();
            if (step.end != null && step.end.senders() == step.done) {
                endPart(step, step.end);
            }
        } else {
            try {
                if (record.rows != null) {
                    record.rows.handTo(step.task);
                } else {
                    step.task.accept(input);
                }
            } catch (Exception e) {
                fail(step.step, e);
            } catch (LinkageError e) {
                fail(step.step, FailureClassifier.missingClass(e));
            }
        }
    }

    private void endPart(Running step, Signal.EndOfPart end) {
        step.done = 0;
        step.end = null;
        step.ending = true;
        background.execute(() -> {
            ThrowingRunnable<Exception> then;
            try {
                List<Serializable> results = step.task.end(end);
                then = () -> partEnded(step, end, results);
            } catch (Exception e) {
                then = () -> fail(step.step, e);
            } catch (LinkageError e) {
                then = () -> fail(step.step, FailureClassifier.missingClass(e));
            } catch (Error e) {
                then = () -> ExceptionUtils.rethrow(e);
            }
            ThrowingRunnable<Exception> next = then;
            onTaskThread(() -> {
                step.ending = false;
                if (over.contains(step.step.id())) {
                    forget(step.step.id());
                } else {
                    next.run();
                }
            });
        });
    }

    private void partEnded(Running step, Signal.EndOfPart end, List<Serializable> results) throws Exception {
        if (end.action().endsStep()) {
            running.remove(step.step.id());
            over.add(step.step.id());
            last = null;
        }
        ended(step.step, step.task, end, results);
    }

    private void fail(SyncStep step, Exception failure) throws Exception {
        if (FailureClassifier.isShutdown(failure)) {
            throw step.sync().request().hideSecrets(failure);
        }
        forget(step.id());
        failed(step, Signal.Failed.of(step, failure));
    }

    /** A task whose part is ending is closed when that is over. */
    private void forget(int id) {
        over.add(id);
        last = null;
        Running step = running.get(id);
        if (step != null && !step.ending) {
            running.remove(id);
            step.task.close();
        }
    }

    /** From any thread. */
    final void onTaskThread(ThrowingRunnable<Exception> action) {
        try {
            getContainingTask().getEnvironment().getMainMailboxExecutor().execute(action, "Lakeferry");
        } catch (RejectedExecutionException e) {
            LOG.debug("The task has ended.", e);
        }
    }

    @Override
    public void close() throws Exception {
        if (background != null) {
            background.shutdownNow();
            // Flink interrupts a task that it cancels, but the writers must still delete their files.
            CompletableFuture.runAsync(
                            () -> ExecutorUtils.gracefulShutdown(CLOSE_SECONDS, TimeUnit.SECONDS, background))
                    .join();
            running.values().forEach(step -> step.task.close());
        }
        super.close();
    }
}
