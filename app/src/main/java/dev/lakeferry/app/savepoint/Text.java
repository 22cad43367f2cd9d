package dev.lakeferry.app.savepoint;

import dev.lakeferry.common.internal.Secrets;
import java.util.Locale;

/** Puts what a savepoint holds into words. */
final class Text {
    private static final int LONGEST_LINE = 2_000;

    private Text() {}

    /** One line of bounded length that shows no password and cannot steer a terminal, whatever bytes it came from. */
    static String printable(String text) {
        String line = text.length() > LONGEST_LINE ? text.substring(0, LONGEST_LINE) + "..." : text;
        return Secrets.withoutUserInfo(line).replaceAll("\\p{Cc}", "?");
    }

    static String count(long number, String noun) {
        return String.format(Locale.ROOT, "%,d %s%s", number, noun, number == 1 ? "" : "s");
    }

    /** As a Java string literal. */
    static String quoted(String text) {
        return '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
    }
}
