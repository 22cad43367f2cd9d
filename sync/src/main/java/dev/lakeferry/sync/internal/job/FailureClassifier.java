package dev.lakeferry.sync.internal.job;

import dev.lakeferry.common.Failures;
import dev.lakeferry.common.Refusal;
import dev.lakeferry.source.model.TableLoader;
import dev.lakeferry.sync.internal.table.SyncContext;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.channels.UnresolvedAddressException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.runtime.execution.CancelTaskException;
import org.apache.flink.util.ExceptionUtils;
import org.apache.iceberg.Table;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.exceptions.ValidationException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Every task of the job passes its failures through here. It logs them, turns those that no retry can mend into a {@link
 * Refusal}, and keeps the last one for the progress line.
 */
@Internal
public final class FailureClassifier {
    private static final Logger LOG = LoggerFactory.getLogger(FailureClassifier.class);
    private static final int TRIES = 3;
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    // Longer than any pause between two tries.
    private static final Duration MEMORY = Duration.ofMinutes(2);

    /** Failures that no outage causes. They can still pass, as while a table is swapped, but not for long. */
    private static final List<Class<? extends Throwable>> LASTING = List.of(
            IllegalArgumentException.class,
            UnsupportedOperationException.class,
            NullPointerException.class,
            ClassCastException.class,
            ArithmeticException.class,
            IndexOutOfBoundsException.class,
            ClassNotFoundException.class,
            ValidationException.class,
            NoSuchTableException.class,
            NotFoundException.class,
            FileNotFoundException.class);

    /** One failure, as it has come again and again. */
    private record Streak(String message, int count, long firstAt, long lastAt) {}

    // By run. Only an embedded job shares these with the command that shows them.
    private static final Map<String, Streak> LAST = new ConcurrentHashMap<>();
    private static final Map<String, String> NOTICES = new ConcurrentHashMap<>();

    private FailureClassifier() {}

    /** Logs something that the run healed by itself, and keeps it for the command line. */
    static void notice(SyncContext sync, String text) {
        LOG.warn(text);
        NOTICES.put(sync.run(), text);
    }

    /** The last notice, once. */
    public static Optional<String> takeNotice(SyncContext sync) {
        return Optional.ofNullable(NOTICES.remove(sync.run()));
    }

    /** What keeps the run from getting on, if anything. */
    public static Optional<String> lastFailure(SyncContext sync) {
        return Optional.ofNullable(LAST.get(sync.run())).map(Streak::message);
    }

    static void clear(SyncContext sync) {
        LAST.remove(sync.run());
    }

    /** What to throw for a failure: a {@link Refusal} if it would only come again. No secret is left in it. */
    static RuntimeException report(SyncContext sync, @Nullable SyncStep step, Exception failure) {
        Optional<Refusal> refusal = ExceptionUtils.findThrowable(failure, Refusal.class);
        if (refusal.isPresent() && (step == null || !mayPassWhenPlannedAgain(sync, step))) {
            LOG.warn(
                    "Refused to go on with {}: {}",
                    sync.request().target(),
                    refusal.get().getMessage());
            return refusal.get();
        }
        // Flink would not restart for a failure that has a refusal among its causes.
        Throwable clean = refusal.isPresent()
                ? new IOException(refusal.get().getMessage())
                : sync.request().hideSecrets(failure);
        String message = Failures.line(clean);
        if (ExceptionUtils.findThrowable(failure, FailureClassifier::isShutdown).isPresent()) {
            return new IllegalStateException(message, clean);
        }
        long now = System.nanoTime();
        Streak streak = LAST.merge(
                sync.run(),
                new Streak(message, 1, now, now),
                (old, fresh) -> old.message().equals(message) && now - old.lastAt() < MEMORY.toNanos()
                        ? new Streak(message, old.count() + 1, old.firstAt(), now)
                        : fresh);
        if (streak.count() >= TRIES && now - streak.firstAt() > PATIENCE.toNanos() && isLasting(failure)) {
            return new Refusal(message, clean);
        }
        // The stack trace once for each cause, and the line each time.
        LOG.warn(
                "The sync into {} failed, and will try again: {}",
                sync.request().target(),
                message,
                streak.count() == 1 ? clean : null);
        return new IllegalStateException(message, clean);
    }

    /** The fault may lie in a snapshot on the way that a later one puts right, or in files that the source has just expired. */
    private static boolean mayPassWhenPlannedAgain(SyncContext sync, SyncStep step) {
        if (step.span().cut()) {
            return true;
        }
        try (TableLoader loader = sync.request().source().open()) {
            Table source = loader.load();
            return Stream.of(step.span().from(), step.to().snapshotId())
                    .anyMatch(id -> id != null && source.snapshot(id) == null);
        } catch (RuntimeException unknown) {
            return false;
        }
    }

    private static boolean isLasting(Throwable failure) {
        Throwable root = failure;
        while (root.getCause() != null) {
            root = root.getCause();
        }
        Class<?> kind = root.getClass();
        // These two pass, though the JDK reports them as a bad argument and as a missing file.
        return !(root instanceof UnresolvedAddressException)
                && !String.valueOf(root.getMessage()).contains("Too many open files")
                && LASTING.stream().anyMatch(lasting -> lasting.isAssignableFrom(kind));
    }

    private static boolean isShutdown(Throwable failure) {
        return failure instanceof InterruptedException
                || failure instanceof CancellationException
                || failure instanceof CancelTaskException;
    }
}
