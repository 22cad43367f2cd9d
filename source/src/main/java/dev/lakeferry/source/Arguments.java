package dev.lakeferry.source;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Refuses a null where it is given. Later it would fail far from its cause, or be taken for "not set". */
final class Arguments {
    private Arguments() {}

    /** @param what the argument and its method, such as {@code "the name of branch(name)"} */
    static <T> T given(@Nullable T value, String what) {
        if (value == null) {
            throw new IllegalArgumentException("Cannot take null as %s. Give a value.".formatted(what));
        }
        return value;
    }

    static List<String> names(String[] names, String method) {
        return Stream.of(given(names, "the columns of " + method))
                .map(name -> given(name, "a column of " + method))
                .toList();
    }

    static Map<String, String> settings(Map<String, String> settings, String method) {
        given(settings, "the map of " + method).forEach((key, value) -> {
            given(key, "a key in the map of " + method);
            given(value, "the value of '%s' in the map of %s".formatted(key, method));
        });
        return settings;
    }
}
