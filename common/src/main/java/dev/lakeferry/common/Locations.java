package dev.lakeferry.common;

import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.annotation.Internal;

/** Turns a table location as a user typed it into one that means the same in every process. */
@Internal
public final class Locations {
    private static final Pattern SCHEME = Pattern.compile("[A-Za-z][A-Za-z0-9+.-]+:/.*", Pattern.DOTALL);
    private static final Pattern TRAILING_SLASHES = Pattern.compile("(?<=[^/:])/+$");

    private static final Pattern ESCAPED_FILE =
            Pattern.compile("file:(?://|(?!//))(/(?!/)[^%]*+(?:%\\p{XDigit}{2}[^%]*+)++)");

    private Locations() {}

    /** Strips outer spaces and trailing slashes, expands {@code ~/}, and makes a local path absolute. */
    public static String normalize(String typed) {
        String location = typed.strip();
        if (location.isEmpty()) {
            throw new IllegalArgumentException("Cannot use an empty table location. Give a folder or a URI.");
        }
        if (SCHEME.matcher(location).matches()) {
            return TRAILING_SLASHES.matcher(unescaped(location)).replaceFirst("");
        }
        if (location.startsWith("~/")) {
            location = System.getProperty("user.home") + location.substring(1);
        }
        return Path.of(location).toAbsolutePath().normalize().toString();
    }

    /** Java escapes a {@code file:} URI and Hadoop does not. A folder whose name has the escapes in it wins. */
    private static String unescaped(String location) {
        Matcher file = ESCAPED_FILE.matcher(location);
        if (!file.matches() || Files.exists(Path.of(file.group(1)))) {
            return location;
        }
        return "file:" + URLDecoder.decode(file.group(1).replace("+", "%2B"), StandardCharsets.UTF_8);
    }
}
