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
import org.apache.flink.util.function.SupplierWithException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Asks a planner for one page of splits at a time, and hands them to readers that hold none. The cursor moves together
 * with the queues, so a checkpoint never sees one without the other.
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
    private final Set<Integer> waiting = new LinkedHashSet<>();
    // Readers that have not said, since the last checkpoint began, that they go on. They are sent nothing.
    private final Set<Integer> silent = new HashSet<>();
    private final CheckpointFence fence;
    private final Deque<Queued<C>> queued = new ArrayDeque<>();
    private final ReentrantLock plannerInUse = new ReentrantLock();
    private C cursor;
    private Gate gate;
    private boolean used;
    private Next next = Next.NOW;
    private boolean planning;
    private long lastCheckpoint;
    private boolean looking;
    private long queuedSplits;
    private int generation;
    private int failures;
    private long quietSince = System.nanoTime();
    private volatile long unassigned;
    private volatile boolean closed;

    /** The cursor behind a page whose splits are not all handed out, and how many splits were queued up to there. */
    private record Queued<C>(C cursor, long upTo) {}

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
        this.used = state.used();
        this.fence = new CheckpointFence(!used);
        this.queuedSplits = (long) open.size() + held.size();
        queued.add(new Queued<>(cursor, 0));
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
        waiting.add(subtask);
        withLimiter(limits -> limits.emptied(subtask));
        advance();
    }

    @Override
    public void addReader(int subtask) {
        waiting.remove(subtask);
        silent.remove(subtask);
        withLimiter(limits -> limits.restarted(subtask));
    }

    @Override
    public void handleSourceEvent(int subtask, SourceEvent event) {
        if (event instanceof ReaderActiveEvent active && active.checkpointId() >= lastCheckpoint) {
            silent.remove(subtask);
            advance();
        } else if (event instanceof FirstRowEvent first) {
            withLimiter(limits -> limits.firstRow(subtask, first.eventTime()));
        }
    }

    @Override
    public void addSplitsBack(List<S> splits, int subtask) {
        withLimiter(limits -> limits.restarted(subtask));
        waiting.remove(subtask);
        for (int i = splits.size() - 1; i >= 0; i--) {
            open.addFirst(splits.get(i));
        }
        sortOpen();
        if (used) {
            fence.reset();
        }
        advance();
    }

    /** Drops all splits and plans again from this cursor. Only for a job whose tasks all restart with no state. */
    protected final void rewind(C start) {
        generation++;
        open.clear();
        held.clear();
        waiting.clear();
        queued.clear();
        cursor = start;
        next = Next.NOW;
    }

    @Override
    public EnumeratorState<S, C> snapshotState(long checkpointId) {
        quietSince = System.nanoTime();
        lastCheckpoint = checkpointId;
        silent.addAll(context.registeredReaders().keySet());
        if (drained()) {
            fence.checkpointTakenWhileIdle(checkpointId);
        }
        return new EnumeratorState<>(cursor, List.copyOf(open), List.copyOf(held), gate, used);
    }

    @Override
    public void notifyCheckpointComplete(long checkpointId) {
        fence.checkpointCompleted(checkpointId);
        advance();
    }

    @Override
    public void notifyCheckpointAborted(long checkpointId) {
        if (checkpointId >= lastCheckpoint) {
            silent.clear();
            advance();
        }
    }

    private void tick() {
        if (held.isEmpty() || !drained()) {
            quietSince = System.nanoTime();
        } else if (System.nanoTime() - quietSince > settings.checkpointWait().toNanos()) {
            throw new IllegalStateException(
                    "Cannot emit the next changes: they wait for a checkpoint, which keeps each key in order, and none has begun for %s seconds. Check that checkpointing is on and that all tasks run."
                            .formatted(settings.checkpointWait().toSeconds()));
        }
        if (next == Next.LATER) {
            next = Next.NOW;
        }
        advance();
        if (next == Next.NOW && !planning && !looking) {
            looking = true;
            context.callAsync(this::look, (ignored, error) -> {
                looking = false;
                if (error != null) {
                    LOG.warn("Cannot look at the table, so the lag may be out of date", error);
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
        Set<Integer> listening = new HashSet<>(context.registeredReaders().keySet());
        listening.removeAll(silent);
        limits.tell(listening, open, context::sendEventToSourceReader);
    }

    private void sortOpen() {
        List<S> sorted = open.stream().sorted(planner.order()).toList();
        open.clear();
        open.addAll(sorted);
    }

    private boolean drained() {
        return open.isEmpty() && waiting.size() == context.currentParallelism();
    }

    /** Then one round gives each reader one split, which a page of one end mark for each reader depends on. */
    private boolean allListening() {
        return drained() && silent.isEmpty();
    }

    private void advance() {
        if (!held.isEmpty() && open.isEmpty() && (gate == Gate.CHECKPOINT ? fence.passed() : allListening())) {
            open.addAll(held);
            held.clear();
        }
        boolean last = next == Next.NEVER && held.isEmpty();
        for (Iterator<Integer> readers = waiting.iterator(); readers.hasNext() && (last || !open.isEmpty()); ) {
            int reader = readers.next();
            if (silent.contains(reader)) {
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
                used = true;
                fence.reset();
                S split = open.removeFirst();
                withLimiter(limits -> limits.assigned(reader, split));
                context.assignSplit(split, reader);
            }
        }
        unassigned = (long) open.size() + held.size();
        while (!queued.isEmpty() && queued.getFirst().upTo() <= queuedSplits - unassigned) {
            planner.handedOut(queued.removeFirst().cursor());
        }
        if (next == Next.NOW && !planning && held.isEmpty() && open.size() <= context.currentParallelism()) {
            planning = true;
            C from = cursor;
            int asked = generation;
            context.callAsync(() -> usePlanner(() -> planner.next(from)), (page, error) -> planned(asked, page, error));
        }
    }

    private boolean look() throws IOException {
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

    private void planned(int asked, SplitPage<S, C> page, @Nullable Throwable error) {
        planning = false;
        if (closed) {
            return;
        }
        if (asked == generation && error != null) {
            tolerate(error);
            next = Next.LATER;
        } else if (asked == generation) {
            failures = 0;
            cursor = page.cursor();
            next = page.next();
            gate = page.gate();
            (gate == Gate.NONE ? open : held).addAll(page.splits());
            sortOpen();
            queuedSplits += page.splits().size();
            if (!queued.isEmpty() && queued.getLast().upTo() == queuedSplits) {
                queued.removeLast();
            }
            queued.add(new Queued<>(cursor, queuedSplits));
        }
        advance();
    }

    private void tolerate(Throwable error) {
        if (error instanceof Refusal refusal) {
            throw refusal;
        }
        failures++;
        if (error instanceof Error || (settings.toleratedFailures() >= 0 && failures > settings.toleratedFailures())) {
            throw new IllegalStateException(
                    "Cannot plan the next read, after %s attempts in a row: %s".formatted(failures, error), error);
        }
        LOG.warn("Planning failed {} times in a row, and will be tried again", failures, error);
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
