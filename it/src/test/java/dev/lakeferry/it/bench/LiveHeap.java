package dev.lakeferry.it.bench;

import com.sun.management.GarbageCollectionNotificationInfo;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.util.Set;
import java.util.stream.Collectors;
import javax.management.NotificationEmitter;
import javax.management.openmbean.CompositeData;

/** Watches the heap that collections leave. A young one leaves old garbage too, so this is an upper bound. */
final class LiveHeap {
    /** The request for {@link #collect}. */
    static final String COLLECT = "COLLECT";

    private final Set<String> pools = ManagementFactory.getMemoryPoolMXBeans().stream()
            .filter(pool -> pool.getType() == MemoryType.HEAP)
            .map(MemoryPoolMXBean::getName)
            .collect(Collectors.toSet());
    private long latest;
    private long largest;

    LiveHeap() {
        for (var collector : ManagementFactory.getGarbageCollectorMXBeans()) {
            ((NotificationEmitter) collector)
                    .addNotificationListener(
                            (event, unused) -> collected((CompositeData) event.getUserData()), null, null);
        }
    }

    /** The bytes that a full collection leaves. */
    static long collect() {
        System.gc();
        return ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getType() == MemoryType.HEAP)
                .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                .sum();
    }

    synchronized void reset() {
        largest = latest;
    }

    synchronized long largest() {
        return largest;
    }

    private synchronized void collected(CompositeData event) {
        var after = GarbageCollectionNotificationInfo.from(event).getGcInfo().getMemoryUsageAfterGc();
        latest = pools.stream().mapToLong(pool -> after.get(pool).getUsed()).sum();
        largest = Math.max(largest, latest);
    }
}
