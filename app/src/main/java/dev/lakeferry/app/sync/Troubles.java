package dev.lakeferry.app.sync;

import dev.lakeferry.app.mirror.Mirror;
import dev.lakeferry.app.mirror.Request;
import dev.lakeferry.common.internal.Refusal;
import dev.lakeferry.common.internal.Secrets;
import dev.lakeferry.source.internal.table.TableLoader;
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
import org.apache.flink.runtime.execution.CancelTaskException;
import org.apache.flink.util.ExceptionUtils;
import org.apache.iceberg.Table;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.exceptions.ValidationException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sorts the job's failures into those that a retry may mend and the rest, and keeps the last for the progress line. */
public final class Troubles {
    private static final Logger LOG = LoggerFactory.getLogger(Troubles.class);
    private static final int TRIES = 3;
    private static final Duration PATIENCE = Duration.ofSeconds(10);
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

    private Troubles() {}

    /** Logs something that the run healed by itself, and keeps it for the command line. */
    static void notice(Mirror mirror, String text) {
        LOG.warn(text);
        NOTICES.put(mirror.run(), text);
    }

    /** The last notice, once. */
    public static Optional<String> takeNotice(Mirror mirror) {
        return Optional.ofNullable(NOTICES.remove(mirror.run()));
    }

    /** What keeps the run from getting on, if anything. */
    public static Optional<String> of(Mirror mirror) {
        return Optional.ofNullable(LAST.get(mirror.run())).map(Streak::message);
    }

    static void clear(Mirror mirror) {
        LAST.remove(mirror.run());
    }

    /** What to throw for a failure: a {@link Refusal} if it would only come again. No secret is left in it. */
    static RuntimeException report(Mirror mirror, @Nullable Leg leg, Exception failure) {
        Optional<Refusal> refusal = ExceptionUtils.findThrowable(failure, Refusal.class);
        if (refusal.isPresent() && (leg == null || !mayPassWhenPlannedAgain(mirror, leg))) {
            return refusal.get();
        }
        // Flink would not restart for a failure that has a refusal among its causes.
        Throwable clean = refusal.isPresent() ? new IOException(refusal.get().getMessage()) : scrub(mirror, failure);
        String message = Failures.line(clean);
        if (ExceptionUtils.findThrowable(failure, Troubles::isShutdown).isPresent()) {
            return new IllegalStateException(message, clean);
        }
        long now = System.nanoTime();
        Streak streak = LAST.merge(
                mirror.run(),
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
                mirror.request().target(),
                message,
                streak.count() == 1 ? clean : null);
        return new IllegalStateException(message, clean);
    }

    /** The fault may lie in a snapshot on the way that a later one puts right, or in files that the source has just expired. */
    private static boolean mayPassWhenPlannedAgain(Mirror mirror, Leg leg) {
        if (leg.span().cut()) {
            return true;
        }
        try (TableLoader loader = mirror.request().source().open()) {
            Table source = loader.load();
            return Stream.of(leg.span().from(), leg.to().snapshotId())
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
        // A host name that does not resolve is an outage, though the JDK counts it as a bad argument.
        return !(root instanceof UnresolvedAddressException)
                && LASTING.stream().anyMatch(lasting -> lasting.isAssignableFrom(kind));
    }

    public static String describe(Mirror mirror, Exception failure) {
        return Failures.line(scrub(mirror, failure));
    }

    private static Throwable scrub(Mirror mirror, Exception failure) {
        Request request = mirror.request();
        return Secrets.hide(
                Secrets.hide(failure, request.source().properties()),
                request.target().options());
    }

    private static boolean isShutdown(Throwable failure) {
        return failure instanceof InterruptedException
                || failure instanceof CancellationException
                || failure instanceof CancelTaskException;
    }
}
