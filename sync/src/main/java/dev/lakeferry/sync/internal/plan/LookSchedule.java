package dev.lakeferry.sync.internal.plan;

import java.time.Duration;
import java.util.function.IntSupplier;

/**
 * When a table is looked at next. That is once an interval, but among many tables a quiet one is looked at less often, so that
 * all the quiet ones together cost little.
 */
final class LookSchedule {
    /** For each table of the job, the longest wait of a quiet one for a look at its source grows by this much. */
    private static final Duration SOURCE_SPACING = Duration.ofMillis(15);
    /** The same for its target. Every commit checks that anyway. */
    private static final Duration TARGET_SPACING = Duration.ofMillis(300);
    /** A table waits at most this share of the time for which it has been quiet. */
    private static final int QUIET_SHARE = 4;

    private static final Duration RETRY = Duration.ofSeconds(1);
    private static final Duration LONGEST_BACK_OFF = Duration.ofSeconds(30);
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final int TRIES = 4;

    private final long interval;
    private final IntSupplier tables;
    private long dueAt = System.nanoTime();
    private long lookedAt = dueAt;
    private long targetSeenAt = dueAt;
    private long changedAt = dueAt;
    private long failingSince;
    private int failures;

    LookSchedule(Duration interval, IntSupplier tables) {
        this.interval = interval.toNanos();
        this.tables = tables;
    }

    long dueAt() {
        return dueAt;
    }

    boolean isDue() {
        return System.nanoTime() - dueAt >= 0;
    }

    /** @param least how long the target may go unseen even in a job of one table */
    boolean isTargetDue(boolean shared, Duration least) {
        long spacing = shared ? tables.getAsInt() * TARGET_SPACING.toNanos() : 0;
        return System.nanoTime() - targetSeenAt >= Math.max(spacing, least.toNanos());
    }

    void looking() {
        lookedAt = System.nanoTime();
    }

    void nothingNew(boolean sawTarget) {
        targetSeenAt = sawTarget ? lookedAt : targetSeenAt;
        dueAt = lookedAt
                + Math.max(
                        interval,
                        Math.min(
                                (lookedAt - changedAt) / QUIET_SHARE,
                                (tables.getAsInt() - 1) * SOURCE_SPACING.toNanos()));
    }

    /** @param behind whether the next look is due at once */
    void committed(boolean behind) {
        changedAt = System.nanoTime();
        dueAt = behind ? changedAt : lookedAt + interval;
    }

    void succeeded() {
        failures = 0;
    }

    /** Waits twice as long as the last time. Returns whether a run that must end should still try again. */
    boolean backOff(boolean refused) {
        dueAt = System.nanoTime()
                + Math.min(LONGEST_BACK_OFF.toNanos(), RETRY.toNanos() << Math.min(failures, Byte.SIZE));
        return ++failures < TRIES && !refused;
    }

    /** Waits a moment. Returns the same. */
    boolean retrySoon() {
        long now = System.nanoTime();
        failingSince = failures++ == 0 ? now : failingSince;
        dueAt = now + RETRY.toNanos();
        return now - failingSince <= PATIENCE.toNanos();
    }
}
