package dev.lakeferry.peer;

import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.apache.flink.api.common.functions.FilterFunction;

/** Passes every row, but slowly past an allowance: splits stay half read while barriers still get through. */
final class Throttle<T> implements FilterFunction<T> {
    private static final AtomicLong PASSED = new AtomicLong();
    private static volatile long allowance;

    static void reset(long rows) {
        PASSED.set(0);
        allowance = rows;
    }

    /** Lets more rows through at full speed, and returns the count after them. */
    static long allow(long rows) {
        long goal = allowance == Long.MAX_VALUE ? rows : PASSED.get() + rows;
        allowance = Math.max(allowance, goal);
        return goal;
    }

    static long passed() {
        return PASSED.get();
    }

    @Override
    public boolean filter(T row) {
        if (PASSED.incrementAndGet() > allowance) {
            LockSupport.parkNanos(50_000_000);
        }
        return true;
    }
}
