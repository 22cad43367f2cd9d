package dev.lakeferry.common;

import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;

/** Finds the one line of a failure that a user needs. */
@Internal
public final class Failures {
    private static final int LONGEST_LINE = 2_000;

    private Failures() {}

    /** One line of bounded length that shows no password and cannot steer a terminal, whatever bytes it came from. */
    public static String printable(String text) {
        String line = text.length() > LONGEST_LINE ? text.substring(0, LONGEST_LINE) + "..." : text;
        return Secrets.withoutUserInfo(line).replaceAll("\\p{Cc}", "?");
    }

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
