package dev.lakeferry.app.sync;

import dev.lakeferry.app.mirror.Mirror;
import dev.lakeferry.app.mirror.Request;
import dev.lakeferry.common.internal.Refusal;
import dev.lakeferry.common.internal.Secrets;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.runtime.execution.CancelTaskException;
import org.apache.flink.util.ExceptionUtils;

/** Sorts the job's failures into those that a retry may mend and the rest, and keeps the last for the progress line. */
public final class Troubles {
    // By run. Only an embedded job shares this with the command that shows it.
    private static final Map<String, String> LAST = new ConcurrentHashMap<>();

    private Troubles() {}

    /** What keeps the run from getting on, if anything. */
    public static Optional<String> of(Mirror mirror) {
        return Optional.ofNullable(LAST.get(mirror.run()));
    }

    static void clear(Mirror mirror) {
        LAST.remove(mirror.run());
    }

    /** What to throw for a failure: a {@link Refusal} if it would only come again. No secret is left in it. */
    static RuntimeException report(Mirror mirror, Exception failure) {
        Optional<Refusal> refusal = ExceptionUtils.findThrowable(failure, Refusal.class);
        if (refusal.isPresent()) {
            return refusal.get();
        }
        Throwable clean = scrub(mirror, failure);
        String message = Failures.line(clean);

        if (!ExceptionUtils.findThrowable(failure, Troubles::isShutdown).isPresent()) {
            LAST.put(mirror.run(), message);
        }
        return new IllegalStateException(message, clean);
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
