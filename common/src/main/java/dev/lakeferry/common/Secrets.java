package dev.lakeferry.common;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.function.SupplierWithException;

/** Keeps the credentials among a table's settings out of messages. */
@Internal
public final class Secrets {
    private static final String HIDDEN = "****";
    private static final Pattern SECRET_KEY =
            Pattern.compile("(?i).*(secret|password|token|credential|authorization|[._-]key([._-]id)?$|sas[._-]).*");
    private static final Pattern USER_INFO = Pattern.compile("(?<=://)[^/@\\s:]*:([^/\\s]+)@");
    private static final Pattern PARAMETER = Pattern.compile("(?i)(?:password|pwd|secret|token)=([^&;\\s]+)");
    // Hiding a shorter value would garble a message and keep nothing secret.
    private static final int SHORTEST = 4;

    private Secrets() {}

    /** A location without the {@code user:password@} that it may hold. */
    public static String withoutUserInfo(String location) {
        return USER_INFO.matcher(location).replaceAll("");
    }

    /** The text without the values of secret settings, or the passwords inside other settings, such as a JDBC URI. */
    public static String hide(String text, Map<String, String> settings) {
        String hidden = text;
        for (String secret : secretsIn(settings)) {
            hidden = hidden.replace(secret, HIDDEN);
        }
        return hidden;
    }

    /** Runs the action. A failure that shows a secret is replaced by one that has its text and stack but no secret. */
    public static <T, E extends Exception> T hiding(Map<String, String> settings, SupplierWithException<T, E> action)
            throws E {
        try {
            return action.get();
        } catch (Exception e) {
            if (hide(e, settings) instanceof RuntimeException unchecked) {
                throw unchecked;
            }
            throw e;
        }
    }

    /** The failure itself, or, if it shows a secret, an unchecked one that has its text and stack but no secret. */
    public static Exception hide(Exception failure, Map<String, String> settings) {
        String trace = ExceptionUtils.stringifyException(failure);
        return hide(trace, settings).equals(trace) ? failure : cleaned(failure, settings);
    }

    private static RuntimeException cleaned(Throwable failure, Map<String, String> settings) {
        Throwable cause = failure.getCause();
        var copy = failure instanceof Refusal
                ? new Refusal(hide(String.valueOf(failure.getMessage()), settings))
                : new IllegalStateException(hide(failure.toString(), settings));
        copy.initCause(cause == null ? null : cleaned(cause, settings));
        copy.setStackTrace(failure.getStackTrace());
        return copy;
    }

    private static List<String> secretsIn(Map<String, String> settings) {
        List<String> secrets = new ArrayList<>();
        settings.forEach((key, value) -> {
            if (SECRET_KEY.matcher(key).matches() && !value.matches("(?i)true|false")) {
                secrets.add(value);
            }
            Stream.of(USER_INFO, PARAMETER)
                    .flatMap(pattern -> pattern.matcher(value).results())
                    .forEach(match -> secrets.add(match.group(1)));
        });
        secrets.removeIf(secret -> secret.length() < SHORTEST);
        secrets.sort(Comparator.comparingInt(String::length).reversed());
        return secrets;
    }
}
