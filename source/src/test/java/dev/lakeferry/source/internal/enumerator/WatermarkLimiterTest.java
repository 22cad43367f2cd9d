package dev.lakeferry.source.internal.enumerator;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/** A split is its own event time. */
class WatermarkLimiterTest {
    private final Map<Integer, Long> limits = new HashMap<>();
    private long nanos;
    private final WatermarkLimiter<Long> limiter = new WatermarkLimiter<>(2, split -> split, () -> nanos);

    @Test
    void limitPassesASplitOnlyWhenItsFirstRowHasHadTimeToArrive() {
        limiter.assigned(0, 10L);
        limiter.assigned(1, 20L);
        limiter.firstRow(1, 20);
        assertThat(after(60)).isEqualTo(Map.of(0, 10L, 1, 10L));

        limiter.firstRow(0, 10);
        limiter.emptied(0);
        assertThat(after(0)).isEqualTo(Map.of(0, 10L, 1, 10L));
        assertThat(after(1)).isEqualTo(Map.of(0, 20L, 1, 20L));
    }

    @Test
    void restoredReaderHoldsTheLimitUntilItShowsWhatItHas() {
        limiter.firstRow(1, 20);
        assertThat(after(60)).isEmpty();

        limiter.firstRow(0, 10);
        assertThat(after(0)).containsEntry(1, 10L);
    }

    @Test
    void splitWithNoRowsHoldsNothingBackAndAReaderThatEndedIsSentNothing() {
        limiter.assigned(0, 10L);
        limiter.assigned(1, 20L);
        limiter.emptied(0);
        limiter.ended(0);

        assertThat(after(0)).isEqualTo(Map.of(1, 20L));
    }

    private Map<Integer, Long> after(int seconds) {
        nanos += TimeUnit.SECONDS.toNanos(seconds);
        limiter.sendLimit(
                List.of(0, 1),
                List.of(),
                (reader, event) -> limits.put(reader, ((WatermarkLimitEvent) event).eventTime()));
        return limits;
    }
}
