package dev.lakeferry.source.internal.enumerator;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.LongSupplier;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceEvent;

/**
 * Keeps one reader's watermark from passing a split that another is only starting. Flink leaves an idle reader out of
 * the watermark until word of its first row has arrived downstream, so a reader with a later file could make that whole
 * split late. The readers' watermarks are therefore limited to the earliest split whose first row is not out yet, or
 * went out only a moment ago. It runs on the enumerator's thread.
 */
@Internal
public final class WatermarkLimiter<S> {
    static final Duration INTERVAL = Duration.ofMillis(100);

    // Nothing reports that a row has arrived. This is ten times what Flink by default lets it wait in a buffer.
    private static final Duration FLIGHT_TIME = Duration.ofSeconds(1);
    private static final long UNKNOWN = Long.MIN_VALUE;

    private final ToLongFunction<S> eventTime;
    private final LongSupplier nanoClock;
    // By reader, the event time of the split that it is starting. A new reader may hold any restored split.
    private final Map<Integer, Long> starting = new HashMap<>();
    private final Deque<RowInFlight> inFlight = new ArrayDeque<>();
    private final Map<Integer, Long> sentLimits = new HashMap<>();
    private long latest = UNKNOWN;

    private record RowInFlight(long eventTime, long sinceNanos) {}

    /** @param eventTime the earliest time in a split, or {@link Long#MIN_VALUE} if its rows have none */
    public WatermarkLimiter(int readers, ToLongFunction<S> eventTime, LongSupplier nanoClock) {
        this.eventTime = eventTime;
        this.nanoClock = nanoClock;
        IntStream.range(0, readers).forEach(this::restarted);
    }

    void restarted(int reader) {
        starting.put(reader, UNKNOWN);
        sentLimits.put(reader, UNKNOWN);
    }

    void assigned(int reader, S split) {
        long time = eventTime.applyAsLong(split);
        if (time != UNKNOWN) {
            starting.put(reader, time);
            latest = Math.max(latest, time);
        }
    }

    void firstRow(int reader, long time) {
        starting.remove(reader);
        latest = Math.max(latest, time);
        inFlight.add(new RowInFlight(time, nanoClock.getAsLong()));
    }

    /** The reader holds no split, though its last one may have given no row. */
    void emptied(int reader) {
        starting.remove(reader);
    }

    /** The reader will end, and an event sent to a task that has ended makes the job restart. */
    void ended(int reader) {
        sentLimits.put(reader, Long.MAX_VALUE);
    }

    /** Gives the limit to those of the readers that know only a lower one. */
    void sendLimit(Collection<Integer> readers, Collection<S> unassigned, BiConsumer<Integer, SourceEvent> send) {
        long now = nanoClock.getAsLong();
        inFlight.removeIf(row -> now - row.sinceNanos() >= FLIGHT_TIME.toNanos());
        long limit = Stream.of(
                        starting.values().stream(),
                        inFlight.stream().map(RowInFlight::eventTime),
                        unassigned.stream().map(eventTime::applyAsLong).filter(time -> time != UNKNOWN))
                .flatMap(times -> times)
                .reduce(latest, Math::min);
        for (int reader : readers) {
            if (limit > sentLimits.getOrDefault(reader, UNKNOWN)) {
                sentLimits.put(reader, limit);
                send.accept(reader, new WatermarkLimitEvent(limit));
            }
        }
    }
}
