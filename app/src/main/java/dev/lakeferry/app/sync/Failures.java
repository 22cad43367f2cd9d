package dev.lakeferry.app.sync;

import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** Finds the one line of a failure that a user needs. */
public final class Failures {
    private Failures() {}

    /** The outermost message that this product wrote or, where there is none, the innermost of all. */
    public static String line(Throwable failure) {
        List<Throwable> chain = Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .limit(50)
                .toList();
        Throwable root = chain.get(chain.size() - 1);
        return chain.stream()
                .map(cause -> Objects.toString(cause.getMessage(), "").replaceFirst("^([\\w.$]+: )+(?=Cannot )", ""))
                .filter(message -> message.startsWith("Cannot "))
                .findFirst()
                .orElseGet(() -> root.getClass().getSimpleName() + ": " + root.getMessage())
                .strip()
                .replaceAll("\\s*\\R\\s*", " ");
    }
}
