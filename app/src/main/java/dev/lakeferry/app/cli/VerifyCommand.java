package dev.lakeferry.app.cli;

import dev.lakeferry.common.Failures;
import dev.lakeferry.sync.TableOutcome;
import dev.lakeferry.sync.TableSync;
import dev.lakeferry.sync.VerifyResult;
import dev.lakeferry.sync.WarehouseSync;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code lakeferry verify}. */
@Command(
        name = "verify",
        description = "Compares the target with the Iceberg snapshot that it records. Exits 0 only if they are equal.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class VerifyCommand implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    @Mixin
    TableFlags tables;

    @Mixin
    FlinkFlags flink;

    @Option(
            names = "--independent",
            description =
                    "Reads the source with Iceberg's own row readers and delete filter, and not with those of sync. Slower.")
    boolean independent;

    @Override
    public Integer call() {
        if (tables.many()) {
            WarehouseSync all = flink.all(tables);
            return print(independent ? all.verifyIndependently() : all.verify(), new Report(spec.commandLine()));
        }
        TableSync sync = tables.usage(flink.one(tables)::build);
        return report(independent ? sync.verifyIndependently() : sync.verify(), spec.commandLine());
    }

    /** Prints a row for each table and then the differences, and returns the exit code. */
    static int print(List<TableOutcome<VerifyResult>> outcomes, Report report) {
        List<List<String>> rows =
                new ArrayList<>(List.of(List.of("TABLE", "RESULT", "SOURCE ROWS", "TARGET ROWS", "NOTE")));
        List<String> details = new ArrayList<>();
        List<String> failed = new ArrayList<>();
        int equal = 0;
        for (TableOutcome<VerifyResult> outcome : outcomes) {
            VerifyResult result = outcome.result();
            boolean detached = outcome.kind() == TableOutcome.Kind.DETACHED;
            rows.add(
                    result == null
                            ? List.of(
                                    outcome.table(),
                                    detached ? "detached" : "failed",
                                    "-",
                                    "-",
                                    String.valueOf(outcome.message()))
                            : List.of(
                                    outcome.table(),
                                    result.equal() ? "equal" : "different",
                                    Report.number(result.sourceRows()),
                                    Report.number(result.targetRows()),
                                    note(result)));
            if (result != null && result.equal()) {
                equal++;
            } else if (!detached) {
                failed.add(outcome.table());
            }
            if (result != null && !result.equal()) {
                details.addAll(List.of("", outcome.table() + ": " + result.problem()));
                result.samples().forEach(sample -> details.add("  " + sample));
            }
        }
        report.table(rows);
        details.forEach(report::line);
        if (!failed.isEmpty()) {
            return report.failure("Verify found differences in, or could not compare, %s."
                    .formatted(Report.some(failed, outcomes.size())));
        }
        report.line("%s equal.".formatted(Report.count(equal, "table") + (equal == 1 ? " is" : " are")));
        return 0;
    }

    private static String note(VerifyResult result) {
        String differences = result.differences().entrySet().stream()
                .map(found -> Report.number(found.getValue()) + " " + words(found.getKey()))
                .collect(Collectors.joining(", "));
        return (differences + scope(result)).strip();
    }

    /** Empty for a copy of the whole table, and otherwise words to put after a claim about it. */
    static String scope(VerifyResult result) {
        return result.flags() == null ? "" : Failures.printable(" (as picked by %s)".formatted(result.flags()));
    }

    /** Prints the result, and returns the exit code. */
    static int report(VerifyResult result, CommandLine command) {
        PrintWriter out = command.getOut();
        out.printf(
                Locale.ROOT,
                "Source: %,d rows in Iceberg snapshot %s%s%n",
                result.sourceRows(),
                ProgressLine.name(result.sourceSnapshot()),
                scope(result));
        out.printf(
                Locale.ROOT, "Target: %,d rows in Paimon snapshot %s%n", result.targetRows(), result.paimonSnapshot());
        if (result.equal()) {
            out.println("The tables are equal.");
        }
        result.differences().forEach((kind, count) -> out.printf(Locale.ROOT, "%,d %s%n", count, words(kind)));
        result.samples().forEach(sample -> out.println("  " + sample));
        out.flush();
        if (!result.equal()) {
            command.getErr().println(result.problem());
            command.getErr().flush();
        }
        return result.equal() ? 0 : 1;
    }

    private static String words(VerifyResult.Difference kind) {
        return switch (kind) {
            case MISSING -> "only in the source";
            case EXTRA -> "only in the target";
            case CHANGED -> "with other values";
            case SOURCE_DUPLICATE -> "keys that are not unique in the source";
            case TARGET_DUPLICATE -> "keys that are not unique in the target";
        };
    }
}
