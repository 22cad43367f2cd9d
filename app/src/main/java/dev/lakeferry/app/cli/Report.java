package dev.lakeferry.app.cli;

import dev.lakeferry.common.Failures;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine;

/** Prints the lines of a command. Names come from the tables, so none may steer the terminal. */
final class Report {
    private static final List<String> UNITS = List.of("kB", "MB", "GB", "TB", "PB");
    private static final int MOST_NAMED = 5;

    private final CommandLine command;

    Report(CommandLine command) {
        this.command = command;
    }

    void line(String text) {
        command.getOut().println(Failures.printable(text));
        command.getOut().flush();
    }

    /** Prints rows in columns. The last one is not padded. */
    void table(List<List<String>> rows) {
        int[] widths = new int[rows.get(0).size() - 1];
        rows.forEach(row ->
                Arrays.setAll(widths, i -> Math.max(widths[i], row.get(i).length())));
        for (List<String> row : rows) {
            var text = new StringBuilder();
            for (int i = 0; i < widths.length; i++) {
                text.append(row.get(i)).append(" ".repeat(widths[i] - row.get(i).length() + 2));
            }
            line(text.append(row.get(widths.length)).toString().stripTrailing());
        }
    }

    /** Prints why the command fails, and returns its exit code. */
    int failure(String reason) {
        command.getErr().println(Failures.printable(reason));
        command.getErr().flush();
        return CommandLine.ExitCode.SOFTWARE;
    }

    /** Such as "2 of 7 tables (shop.a, shop.b)". */
    static String some(List<String> names, int all) {
        return "%s of %s (%s%s)"
                .formatted(
                        number(names.size()),
                        count(all, "table"),
                        String.join(", ", names.subList(0, Math.min(names.size(), MOST_NAMED))),
                        names.size() > MOST_NAMED ? ", ..." : "");
    }

    static String number(long value) {
        return String.format(Locale.ROOT, "%,d", value);
    }

    static String count(long value, String thing) {
        return number(value) + " " + thing + (value == 1 ? "" : "s");
    }

    static String bytes(long value) {
        if (value < 1_000) {
            return count(value, "byte");
        }
        int power = Math.min(UNITS.size(), (Long.toString(value).length() - 1) / 3);
        return String.format(Locale.ROOT, "%.1f %s", value / Math.pow(1_000, power), UNITS.get(power - 1));
    }
}
