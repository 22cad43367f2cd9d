package dev.lakeferry.sync.internal.plan;

import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Runs one action on a shared pool whenever it is woken, never twice at a time. A wake during a run brings one more run. */
final class SerialTask {
    private final ScheduledExecutorService pool;
    private final Runnable action;
    private final AtomicInteger wakes = new AtomicInteger();
    private @Nullable Future<?> timer;

    /** The action must not throw. */
    SerialTask(ScheduledExecutorService pool, Runnable action) {
        this.pool = pool;
        this.action = action;
    }

    /** Any thread may call it. */
    void wake() {
        if (wakes.getAndIncrement() == 0) {
            try {
                pool.execute(this::run);
            } catch (RejectedExecutionException jobHasEnded) {
                wakes.set(0);
            }
        }
    }

    /** For the action itself. It replaces an earlier call. */
    void wakeAt(long nanoTime) {
        if (timer != null) {
            timer.cancel(false);
        }
        try {
            timer = pool.schedule(this::wake, nanoTime - System.nanoTime(), TimeUnit.NANOSECONDS);
        } catch (RejectedExecutionException jobHasEnded) {
            timer = null;
        }
    }

    private void run() {
        int seen;
        do {
            seen = wakes.get();
            action.run();
        } while (wakes.addAndGet(-seen) > 0);
    }
}
