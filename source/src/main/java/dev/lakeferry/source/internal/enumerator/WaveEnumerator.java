package dev.lakeferry.source.internal.enumerator;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.source.model.SplitPage;
import dev.lakeferry.source.model.SplitPage.Gate;
import dev.lakeferry.source.model.SplitPage.Next;
import dev.lakeferry.source.model.SplitPlanner;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.function.SupplierWithException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The enumerator of {@code IcebergSource} and of sync. It asks a {@link SplitPlanner} for one page of splits at a time,
 * and hands them to readers that hold none. The cursor moves together with the queues, so a checkpoint never sees one
 * without the other.
 *
 * A wave is a set of splits that may be read in any order, such as all the removals of a step. The next wave is held
 * back behind a {@link Gate}, so that the changes of one key cannot overtake each other.
 */
@Internal
public class WaveEnumerator<S extends SourceSplit, C> implements SplitEnumerator<S, EnumeratorState<S, C>> {
    private static final Logger LOG = LoggerFactory.getLogger(WaveEnumerator.class);

    private final SplitEnumeratorContext<S> context;
    private final SplitPlanner<S, C> planner;
    private final EnumeratorSettings settings;
    private final @Nullable WatermarkLimiter<S> limiter;
    private final Deque<S> open;
    private final List<S> held;
    private final Set<Integer> idleReaders = new LinkedHashSet<>();
    // Readers that have not said, since the last checkpoint began, that they still run. They are sent nothing.
    private final Set<Integer> unconfirmed = new HashSet<>();
    private final CheckpointFence fence;
    private final Deque<QueuedPage<C>> queuedPages = new ArrayDeque<>();
    private final ReentrantLock plannerInUse = new ReentrantLock();
    private C cursor;
    private Gate gate;
    private boolean anyAssigned;
    private Next next = Next.NOW;
    private boolean planning;
    private long lastCheckpoint;
    private boolean refreshingGauges;
    private long queuedSplits;
    private int generation;
    private int failures;
    private long waitingSince = System.nanoTime();
    private volatile long unassigned;
    private volatile boolean closed;

    /** The cursor behind a page whose splits are not all handed out, and how many splits were queued up to there. */
    private record QueuedPage<C>(C cursor, long upTo) {}

    public WaveEnumerator(
            SplitEnumeratorContext<S> context,
            SplitPlanner<S, C> planner,
            EnumeratorSettings settings,
            EnumeratorState<S, C> state,
            @Nullable WatermarkLimiter<S> limiter) {
        this.limiter = limiter;
        this.context = context;
        this.planner = planner;
        this.settings = settings;
        this.cursor = state.cursor();
        this.open = new ArrayDeque<>(state.open());
        this.held = new ArrayList<>(state.held());
        this.gate = state.gate();
        this.anyAssigned = state.anyAssigned();
        this.fence = new CheckpointFence(!anyAssigned);
        this.queuedSplits = (long) open.size() + held.size();
        queuedPages.add(new QueuedPage<>(cursor, 0));
    }

    @Override
    public void start() {
        context.metricGroup().setUnassignedSplitsGauge(() -> unassigned);
        long interval = settings.interval().toMillis();
        context.callAsync(() -> true, (ignored, error) -> tick(), interval, interval);
        if (limiter != null) {
            long often = WatermarkLimiter.INTERVAL.toMillis();
            context.callAsync(() -> true, (ignored, error) -> limitWatermarks(limiter), often, often);
        }
        advance();
    }

    @Override
    public void handleSplitRequest(int subtask, @Nullable String host) {
        idleReaders.add(subtask);
        withLimiter(limits -> limits.emptied(subtask));
        advance();
    }

    @Override
    public void addReader(int subtask) {
        idleReaders.remove(subtask);
        unconfirmed.remove(subtask);
        withLimiter(limits -> limits.restarted(subtask));
    }

    @Override
    public void handleSourceEvent(int subtask, SourceEvent event) {
        if (event instanceof ReaderActiveEvent active && active.checkpointId() >= lastCheckpoint) {
            unconfirmed.remove(subtask);
            advance();
        } else if (event instanceof FirstRowEvent first) {
            withLimiter(limits -> limits.firstRow(subtask, first.eventTime()));
        }
    }

    @Override
    public void addSplitsBack(List<S> splits, int subtask) {
        withLimiter(limits -> limits.restarted(subtask));
        idleReaders.remove(subtask);
        for (int i = splits.size() - 1; i >= 0; i--) {
            open.addFirst(splits.get(i));
        }
        sortOpen();
        if (anyAssigned) {
            fence.reset();
        }
        advance();
    }

    /** Drops all splits and plans again from this cursor. Only for a job whose tasks all restart with no state. */
    protected final void rewind(C start) {
        generation++;
        open.clear();
        held.clear();
        idleReaders.clear();
        queuedPages.clear();
        cursor = start;
        next = Next.NOW;
    }

    @Override
    public EnumeratorState<S, C> snapshotState(long checkpointId) {
        waitingSince = System.nanoTime();
        lastCheckpoint = checkpointId;
        unconfirmed.addAll(context.registeredReaders().keySet());
        if (drained()) {
            fence.checkpointTakenWhileIdle(checkpointId);
        }
        return new EnumeratorState<>(cursor, List.copyOf(open), List.copyOf(held), gate, anyAssigned);
    }

    @Override
    public void notifyCheckpointComplete(long checkpointId) {
        fence.checkpointCompleted(checkpointId);
        advance();
    }

    @Override
    public void notifyCheckpointAborted(long checkpointId) {
        if (checkpointId >= lastCheckpoint) {
            unconfirmed.clear();
            advance();
        }
    }

    private void tick() {
        if (held.isEmpty() || !drained()) {
            waitingSince = System.nanoTime();
        } else if (System.nanoTime() - waitingSince > settings.checkpointWait().toNanos()) {
            throw new IllegalStateException(
                    "Cannot emit the next changes: they wait for a checkpoint, which keeps each key in order, and none has begun for %s seconds. Check that checkpointing is on and that all tasks run."
                            .formatted(settings.checkpointWait().toSeconds()));
        }
        if (next == Next.LATER) {
            next = Next.NOW;
        }
        advance();
        if (next == Next.NOW && !planning && !refreshingGauges) {
            refreshingGauges = true;
            context.callAsync(this::refreshGauges, (ignored, error) -> {
                refreshingGauges = false;
                if (error != null) {
                    LOG.warn("Cannot load {}, so the lag may be out of date.", planner.describe(cursor), error);
                }
            });
        }
    }

    private void withLimiter(Consumer<WatermarkLimiter<S>> action) {
        if (limiter != null) {
            action.accept(limiter);
        }
    }

    private void limitWatermarks(WatermarkLimiter<S> limits) {
        Set<Integer> confirmed = new HashSet<>(context.registeredReaders().keySet());
        confirmed.removeAll(unconfirmed);
        limits.sendLimit(confirmed, open, context::sendEventToSourceReader);
    }

    private void sortOpen() {
        List<S> sorted = open.stream().sorted(planner.order()).toList();
        open.clear();
        open.addAll(sorted);
    }

    private boolean drained() {
        return open.isEmpty() && idleReaders.size() == context.currentParallelism();
    }

    /** Then each reader gets exactly one of the next splits, which sync needs to send each its end mark. */
    private boolean drainedAndConfirmed() {
        return drained() && unconfirmed.isEmpty();
    }

    private void advance() {
        if (!held.isEmpty() && open.isEmpty() && (gate == Gate.CHECKPOINT ? fence.passed() : drainedAndConfirmed())) {
            open.addAll(held);
            held.clear();
        }
        boolean last = next == Next.NEVER && held.isEmpty();
        for (Iterator<Integer> readers = idleReaders.iterator(); readers.hasNext() && (last || !open.isEmpty()); ) {
            int reader = readers.next();
            if (unconfirmed.contains(reader)) {
                continue;
            }
            readers.remove();
            if (!context.registeredReaders().containsKey(reader)) {
                continue;
            }
            if (open.isEmpty()) {
                withLimiter(limits -> limits.ended(reader));
                context.signalNoMoreSplits(reader);
            } else {
                anyAssigned = true;
                fence.reset();
                S split = open.removeFirst();
                withLimiter(limits -> limits.assigned(reader, split));
                context.assignSplit(split, reader);
            }
        }
        unassigned = (long) open.size() + held.size();
        while (!queuedPages.isEmpty() && queuedPages.getFirst().upTo() <= queuedSplits - unassigned) {
            planner.handedOut(queuedPages.removeFirst().cursor());
        }
        if (next == Next.NOW && !planning && held.isEmpty() && open.size() <= context.currentParallelism()) {
            planning = true;
            C from = cursor;
            int askedGeneration = generation;
            context.callAsync(
                    () -> usePlanner(() -> planner.next(from)),
                    (page, error) -> acceptPage(askedGeneration, page, error));
        }
    }

    private boolean refreshGauges() throws IOException {
        return usePlanner(() -> {
            planner.refreshGauges();
            return true;
        });
    }

    /** On the worker thread. */
    private <R> R usePlanner(SupplierWithException<R, IOException> call) throws IOException {
        plannerInUse.lock();
        try {
            return call.get();
        } finally {
            plannerInUse.unlock();
            closePlannerIfDue();
        }
    }

    private void acceptPage(int askedGeneration, SplitPage<S, C> page, @Nullable Throwable error) {
        planning = false;
        if (closed) {
            return;
        }
        if (askedGeneration == generation && error != null) {
            retryOrFail(error);
            next = Next.LATER;
        } else if (askedGeneration == generation) {
            failures = 0;
            cursor = page.cursor();
            next = page.next();
            gate = page.gate();
            (gate == Gate.NONE ? open : held).addAll(page.splits());
            sortOpen();
            queuedSplits += page.splits().size();
            if (!queuedPages.isEmpty() && queuedPages.getLast().upTo() == queuedSplits) {
                queuedPages.removeLast();
            }
            queuedPages.add(new QueuedPage<>(cursor, queuedSplits));
        }
        advance();
    }

    private void retryOrFail(Throwable error) {
        if (error instanceof Refusal refusal) {
            throw refusal;
        }
        failures++;
        if (error instanceof Error || (settings.toleratedFailures() >= 0 && failures > settings.toleratedFailures())) {
            if (failures == 1) {
                ExceptionUtils.rethrow(error);
            }
            throw new IllegalStateException(
                    "Cannot plan the next read, after %s attempts in a row: %s".formatted(failures, error), error);
        }
        LOG.warn(
                "Planning {} failed {} times in a row, and will be tried again.",
                planner.describe(cursor),
                failures,
                error);
    }

    @Override
    public void close() throws IOException {
        closed = true;
        closePlannerIfDue();
    }

    /** Whichever of the two threads leaves last closes the planner, so that closing never waits for a plan. */
    private void closePlannerIfDue() throws IOException {
        if (closed && plannerInUse.tryLock()) {
            try {
                planner.close();
            } finally {
                plannerInUse.unlock();
            }
        }
    }
}
