package dev.lakeferry.sync.internal.plan;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class StepSlotsTest {
    @Test
    void largeLoadsWaitOnlyForEachOther() throws InterruptedException {
        ScheduledExecutorService pool = Executors.newSingleThreadScheduledExecutor();
        try {
            var woken = new CountDownLatch(1);
            var owner = new SerialTask(pool, woken::countDown);
            var slots = new StepSlots();
            List<StepSlots.Slot> loads = Stream.generate(() -> slots.request(1L << 40, owner))
                    .limit(20)
                    .toList();

            assertThat(loads).filteredOn(StepSlots.Slot::granted).containsExactly(loads.get(0), loads.get(1));
            assertThat(slots.request(0, owner).granted()).isTrue();

            loads.get(0).release();
            woken.await();
            assertThat(loads.subList(1, 20))
                    .filteredOn(StepSlots.Slot::granted)
                    .containsExactly(loads.get(1), loads.get(2));
        } finally {
            pool.shutdownNow();
        }
    }
}
