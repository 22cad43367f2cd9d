package dev.lakeferry.sync.internal.warehouse;

import java.io.Serializable;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * A pattern for the names of tables: {@code *} is any text, dots included; {@code ?} is one character; {@code [a-c]} and
 * {@code [!a-c]} are one of a set; and {@code {a,b}} is either. Letter case counts only inside square brackets.
 */
@Internal
public record Glob(String text, Pattern regex) implements Serializable {
    /** Reads patterns with commas between them. */
    public static List<Glob> parse(String typed) {
        List<Glob> globs = Stream.of(typed.split(",(?![^{]*})(?![^\\[]*])", -1))
                .map(String::strip)
                .filter(text -> !text.isEmpty())
                .map(Glob::of)
                .toList();
        if (globs.isEmpty()) {
            throw new IllegalArgumentException("Cannot use an empty pattern for tables. Give one such as 'shop.*'.");
        }
        return globs;
    }

    private static Glob of(String typed) {
        // As a shell completes it, in a warehouse's folder.
        String text = typed.replaceFirst("/+$", "").replace('/', '.');
        var regex = new StringBuilder();
        int braces = 0;
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c == '[') {
                int end = text.indexOf(']', i + 2);
                if (end < 0) {
                    throw unbalanced(typed, null);
                }
                String set = text.substring(i + 1, end)
                        .replaceAll("[\\\\\\[\\]&]", "\\\\$0")
                        .replaceFirst("^!", "^");
                regex.append("(?-i:[").append(set).append("])");
                i = end;
            } else {
                braces += c == '{' ? 1 : c == '}' ? -1 : 0;
                regex.append(
                        switch (c) {
                            case '*' -> i > 0 && text.charAt(i - 1) == '*' ? "" : ".*";
                            case '?' -> ".";
                            case '{' -> "(?:";
                            case '}' -> ")";
                            case ',' -> braces > 0 ? "|" : ",";
                            default -> c < 128 && !Character.isLetterOrDigit(c) ? "\\" + c : String.valueOf(c);
                        });
            }
        }
        try {
            return new Glob(
                    text,
                    Pattern.compile(
                            regex.toString(), Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE | Pattern.DOTALL));
        } catch (PatternSyntaxException e) {
            throw unbalanced(typed, e);
        }
    }

    public boolean matches(String name) {
        return regex.matcher(name).matches();
    }

    /** Whether it can match a name that starts with this text. */
    boolean mayMatch(String start) {
        Matcher matcher = regex.matcher(start);
        return matcher.matches() || matcher.hitEnd();
    }

    /** Whether it is just one table's name. */
    public boolean isName() {
        return text.chars().noneMatch(c -> "*?[{".indexOf(c) >= 0);
    }

    private static IllegalArgumentException unbalanced(String typed, @Nullable Exception cause) {
        return new IllegalArgumentException(
                "Cannot read the pattern '%s': its brackets do not pair up, or a range runs backwards. Write it as in 'shop.{orders,items}' or 'shop.t[0-9]'."
                        .formatted(typed),
                cause);
    }
}
