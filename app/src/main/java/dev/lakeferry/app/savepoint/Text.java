package dev.lakeferry.app.savepoint;

import java.util.Locale;

/** Puts what a savepoint holds into words. */
final class Text {

    private Text() {}

    static String count(long number, String noun) {
        return String.format(Locale.ROOT, "%,d %s%s", number, noun, number == 1 ? "" : "s");
    }

    /** As a Java string literal. */
    static String quoted(String text) {
        return '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
    }
}
