package dev.lakeferry.it.soak;

import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.apache.flink.util.function.RunnableWithException;

/** Runs one seed of the soak, and says which one it was if it fails or hangs. */
final class Watchdog {
    private Watchdog() {}

    /** @param state its text goes into the failure, as it is by then */
    static void run(String seed, Object state, Duration limit, RunnableWithException work) throws InterruptedException {
        var task = new FutureTask<Void>(() -> {
            work.run();
            return null;
        });
        var thread = new Thread(task, "soak " + seed);
        thread.setDaemon(true);
        thread.start();
        try {
            task.get(limit.toMillis(), TimeUnit.MILLISECONDS);
        } catch (ExecutionException e) {
            // A build's summary shows only the first line, and no cause.
            throw new AssertionError("Failed with %s: %s: %s".formatted(seed, state, e.getCause()), e.getCause());
        } catch (TimeoutException e) {
            throw new AssertionError("Hung with %s: %s%n%s".formatted(seed, state, threads()), e);
        } finally {
            task.cancel(true);
        }
    }

    static String threads() {
        var text = new StringBuilder();
        Thread.getAllStackTraces().forEach((thread, stack) -> {
            text.append("%n\"%s\" is %s%n".formatted(thread.getName(), thread.getState()));
            Stream.of(stack).forEach(frame -> text.append("    at %s%n".formatted(frame)));
        });
        return text.toString();
    }
}
