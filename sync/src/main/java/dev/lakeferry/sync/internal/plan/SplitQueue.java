package dev.lakeferry.sync.internal.plan;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.sync.internal.step.SyncSplit;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The splits that are planned and not yet handed out. Tables take turns, so a large load cannot starve a small change. */
final class SplitQueue {
    private final int channels;
    private final Map<SerialTask, Deque<SyncSplit>> byTable = new LinkedHashMap<>();

    SplitQueue(int channels) {
        this.channels = channels;
    }

    /** The owner is woken whenever it should plan more. */
    synchronized void add(SerialTask owner, List<SyncSplit> splits) {
        if (!splits.isEmpty()) {
            byTable.computeIfAbsent(owner, unused -> new ArrayDeque<>()).addAll(splits);
            notifyAll();
        }
    }

    synchronized void clear(SerialTask owner) {
        byTable.remove(owner);
    }

    synchronized boolean wantsMore(SerialTask owner) {
        Deque<SyncSplit> splits = byTable.get(owner);
        return splits == null || splits.size() < channels;
    }

    synchronized boolean isEmpty() {
        return byTable.isEmpty();
    }

    /** Makes {@link #take} return. */
    synchronized void interrupt() {
        notifyAll();
    }

    /** A split for each reader at most. It waits a while if there is none. */
    @SuppressWarnings("WaitNotInLoop") // An early return only gives an empty page.
    synchronized List<SyncSplit> take(Duration wait) throws InterruptedException {
        if (byTable.isEmpty()) {
            wait(wait.toMillis());
        }
        List<SyncSplit> taken = new ArrayList<>();
        while (taken.size() < channels && !byTable.isEmpty()) {
            SerialTask owner = byTable.keySet().iterator().next();
            Deque<SyncSplit> splits = requireNonNull(byTable.remove(owner));
            taken.add(splits.remove());
            if (!splits.isEmpty()) {
                byTable.put(owner, splits);
            }
            if (wantsMore(owner)) {
                owner.wake();
            }
        }
        return taken;
    }
}
