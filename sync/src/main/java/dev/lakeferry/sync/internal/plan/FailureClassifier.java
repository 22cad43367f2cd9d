package dev.lakeferry.sync.internal.plan;

import dev.lakeferry.common.Failures;
import dev.lakeferry.common.Refusal;
import dev.lakeferry.source.model.TableLoader;
import dev.lakeferry.sync.internal.step.SyncStep;
import dev.lakeferry.sync.internal.table.SyncRequest;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.channels.UnresolvedAddressException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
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
 * The failures of the planner and of all tasks pass through here. It logs them, turns those that no retry can mend into a {@link
 * Refusal}, and keeps the last one for the progress line.
 */
@Internal
public final class FailureClassifier {
    private static final Logger LOG = LoggerFactory.getLogger(FailureClassifier.class);
    private static final int TRIES = 3;
    private static final int MOST_NOTICES = 1_000;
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

    // They outlive a restart of the job. Only an embedded job shares them with the command that shows them.
    private static final Map<List<String>, Streak> LAST = new ConcurrentHashMap<>();
    private static final Map<String, Queue<String>> NOTICES = new ConcurrentHashMap<>();

    private FailureClassifier() {}

    /** Logs something that the run did by itself, and keeps it for the command line. */
    static void notice(String run, String text) {
        LOG.warn(text);
        var unused = NOTICES.computeIfAbsent(run, key -> new LinkedBlockingQueue<>(MOST_NOTICES))
                .offer(text);
    }

    /** The notices since the last call, a line each. */
    public static Optional<String> takeNotice(String run) {
        return Optional.ofNullable(NOTICES.remove(run)).map(notices -> String.join(System.lineSeparator(), notices));
    }

    /** What keeps the run from getting on with a table, if anything. */
    public static Optional<String> lastFailure(String run, SyncRequest request) {
        return Optional.ofNullable(LAST.get(key(run, request))).map(Streak::message);
    }

    static void clear(String run, SyncRequest request) {
        LAST.remove(key(run, request));
    }

    private static List<String> key(String run, SyncRequest request) {
        return List.of(run, request.target().toString());
    }

    /** What to throw for a failure: a {@link Refusal} if it would only come again. No secret is left in it. */
    static RuntimeException report(String run, SyncRequest request, @Nullable SyncStep step, Exception failure) {
        Optional<Refusal> refusal = ExceptionUtils.findThrowable(failure, Refusal.class);
        if (refusal.isPresent() && (step == null || !mayPassWhenPlannedAgain(request, step))) {
            LOG.warn(
                    "Refused to go on with {}: {}",
                    request.target(),
                    refusal.get().getMessage());
            return refusal.get();
        }
        // Flink would not restart for a failure that has a refusal among its causes.
        Throwable clean =
                refusal.isPresent() ? new IOException(refusal.get().getMessage()) : request.hideSecrets(failure);
        String line = Failures.line(clean);
        String message =
                line.startsWith("Cannot ") ? line : "Cannot sync into %s: %s".formatted(request.target(), line);
        if (isShutdown(failure)) {
            return new IllegalStateException(message, clean);
        }
        long now = System.nanoTime();
        Streak streak = LAST.merge(
                key(run, request),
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
                request.target(),
                message,
                streak.count() == 1 ? clean : null);
        return new IllegalStateException(message, clean);
    }

    /** The fault may lie in a snapshot on the way that a later one puts right, or in files that the source has just expired. */
    private static boolean mayPassWhenPlannedAgain(SyncRequest request, SyncStep step) {
        if (step.span().cut()) {
            return true;
        }
        try (TableLoader loader = request.source().open()) {
            Table source = loader.load();
            return Stream.of(step.span().from(), step.to().snapshotId())
                    .anyMatch(id -> id != null && source.snapshot(id) == null);
        } catch (RuntimeException unknown) {
            return false;
        }
    }

    /** One table may need a codec or a store that no other does, so this is that table's failure. */
    public static Refusal missingClass(LinkageError error) {
        return new Refusal(
                "Cannot load a class or library that the table needs: %s. Add its jar to the class path."
                        .formatted(error),
                error);
    }

    /** Whether the same work would most likely fail again. */
    static boolean wouldRecur(Exception failure) {
        return ExceptionUtils.findThrowable(failure, Refusal.class).isPresent() || isLasting(failure);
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

    /** Whether the failure only says that the job is being stopped. */
    public static boolean isShutdown(Exception failure) {
        return ExceptionUtils.findThrowable(
                        failure,
                        cause -> cause instanceof InterruptedException
                                || cause instanceof CancellationException
                                || cause instanceof CancelTaskException)
                .isPresent();
    }
}
