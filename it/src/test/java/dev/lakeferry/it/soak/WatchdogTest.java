package dev.lakeferry.it.soak;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

class WatchdogTest {
    @Test
    void aRunThatHangsGivesItsSeedAndEveryThread() {
        assertThatThrownBy(
                        () -> Watchdog.run("seed 7", "a test's own hang", Duration.ZERO, new CountDownLatch(1)::await))
                .hasMessageContainingAll("Hung with seed 7", "\"soak seed 7\" is", "WatchdogTest.aRunThatHangs");
    }

    @Test
    void aRunThatFailsGivesItsSeedAndTheCause() {
        var cause = new IOException("wrong rows");
        assertThatThrownBy(() -> Watchdog.run("seed 7", "keyed", Duration.ofMinutes(1), () -> {
                    throw cause;
                }))
                .hasMessage("Failed with seed 7: keyed: java.io.IOException: wrong rows")
                .hasCause(cause);
    }
}
