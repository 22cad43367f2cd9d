package dev.lakeferry.sink.internal.table;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.flink.util.ExceptionUtils;

/** Takes the credentials among a table's options out of other libraries' exceptions. */
final class Secrets {
    private static final String MASK = "****";
    private static final Pattern SECRET_KEY =
            Pattern.compile("(?i).*(password|pwd|secret|credentials?|token|key([.-]?id)?|authorization)");
    private static final Pattern IN_URI =
            Pattern.compile("(?i)(?:(?<=://)[^/:@]*:|(?:password|pwd|secret|token)=)((?<=:)[^/@]+(?=@)|(?<==)[^&;]+)");

    private final List<String> values = new ArrayList<>();

    Secrets(Map<String, String> options) {
        options.forEach((key, value) -> {
            if (SECRET_KEY.matcher(key).matches() && !value.isEmpty()) {
                values.add(value);
            }
            IN_URI.matcher(value).results().forEach(match -> values.add(match.group(1)));
        });
        values.sort(Comparator.comparingInt(String::length).reversed());
    }

    static String withoutPassword(String location) {
        return new Secrets(Map.of("uri", location)).mask(location);
    }

    /** The failure itself if it shows no secret, or else a copy of its chain with the same stack traces. */
    Throwable scrub(Throwable failure) {
        String printed = ExceptionUtils.stringifyException(failure);
        if (values.stream().noneMatch(printed::contains)) {
            return failure;
        }
        Throwable cause = failure.getCause();
        var copy = new Exception(mask(failure.toString()), cause == null ? null : scrub(cause));
        copy.setStackTrace(failure.getStackTrace());
        return copy;
    }

    private String mask(String text) {
        String masked = text;
        for (String value : values) {
            masked = masked.replace(value, MASK);
        }
        return masked;
    }
}
