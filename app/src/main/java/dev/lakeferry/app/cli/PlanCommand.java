package dev.lakeferry.app.cli;

import dev.lakeferry.sync.TableOutcome;
import dev.lakeferry.sync.TablePlan;
import dev.lakeferry.sync.TableSync;
import dev.lakeferry.sync.WarehouseSync;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code lakeferry plan}. */
@Command(
        name = "plan",
        description =
                "Shows what sync would make of each table, and writes nothing. Exits 1 if anything would stop it.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class PlanCommand implements Callable<Integer> {
    private static final int WIDTH = 100;

    @Spec
    CommandSpec spec;

    @Mixin
    TableFlags tables;

    @Option(names = "--check-keys", description = "Also read each table's keys, and look for duplicates and nulls.")
    boolean checkKeys;

    @Mixin
    FlinkFlags flink;

    @Override
    public Integer call() {
        var report = new Report(spec.commandLine());
        if (tables.many()) {
            WarehouseSync all = flink.all(tables);
            return print(checkKeys ? all.planCheckingKeys() : all.plan(), report);
        }
        TableSync sync = tables.usage(flink.one(tables)::build);
        TablePlan plan = checkKeys ? sync.planCheckingKeys() : sync.plan();
        print(sync.toString(), plan, report);
        return plan.problems().isEmpty() ? 0 : report.failure(plan.problems().get(0));
    }

    /** Returns the exit code. */
    static int print(List<TableOutcome<TablePlan>> outcomes, Report report) {
        List<String> troubled = new ArrayList<>();
        long rows = 0;
        long bytes = 0;
        boolean exact = true;
        for (TableOutcome<TablePlan> outcome : outcomes) {
            String title = outcome.table() + (outcome.target() == null ? "" : " into " + outcome.target());
            TablePlan plan = outcome.result();
            boolean detached = outcome.kind() == TableOutcome.Kind.DETACHED;
            if (plan == null) {
                report.line(title);
                field(detached ? "Detached" : "Problem", String.valueOf(outcome.message()), report);
            } else {
                print(title, plan, report);
                rows += plan.size() == null ? 0 : plan.size().rows();
                bytes += plan.size() == null ? 0 : plan.size().bytes();
                exact &= plan.size() == null || plan.size().exact();
            }
            if (plan == null ? !detached : !plan.problems().isEmpty()) {
                troubled.add(outcome.table());
            }
            report.line("");
        }
        report.line("%s, %s, %s.%s"
                .formatted(
                        Report.count(outcomes.size(), "table"),
                        (exact ? "" : "at most ") + Report.count(rows, "row"),
                        Report.bytes(bytes),
                        troubled.isEmpty() ? " Nothing found would stop sync." : ""));
        return troubled.isEmpty()
                ? 0
                : report.failure("The plan has problems with %s. Mend them, or leave those tables out with --exclude."
                        .formatted(Report.some(troubled, outcomes.size())));
    }

    private static void print(String title, TablePlan plan, Report report) {
        TablePlan.Layout layout = plan.layout();
        report.line(title + (layout == null ? "" : layout.exists() ? " (exists)" : " (new)"));
        if (layout != null) {
            list("Columns", layout.columns(), ", ", report);
            list("Key", layout.key(), ", ", report);
            list("Partitions", layout.partitions(), ", ", report);
            field(
                    "Buckets",
                    layout.buckets() > 0
                            ? Integer.toString(layout.buckets())
                            : layout.key().isEmpty() ? "none" : "dynamic",
                    report);
            list("Left behind", layout.leftBehind(), "; ", report);
        }
        TablePlan.Size size = plan.size();
        if (size != null) {
            field(
                    "Size",
                    "%s%s, %s"
                            .formatted(
                                    size.exact() ? "" : "at most ",
                                    Report.count(size.rows(), "row"),
                                    Report.bytes(size.bytes())),
                    report);
            field(
                    "Copied",
                    size.copiedBytes() * 100 / Math.max(1, size.bytes()) + "% of the bytes as whole files",
                    report);
        }
        if (plan.duplicateKeys() != null) {
            field("Duplicates", plan.duplicateKeys() == 0 ? "none" : Report.count(plan.duplicateKeys(), "key"), report);
        }
        plan.problems().forEach(problem -> field("Problem", problem, report));
    }

    private static void list(String label, List<String> items, String separator, Report report) {
        String first = label;
        String line = items.isEmpty() ? "none" : items.get(0);
        for (String item : items.stream().skip(1).toList()) {
            if (line.length() + item.length() > WIDTH) {
                field(first, line + separator.strip(), report);
                first = "";
                line = item;
            } else {
                line += separator + item;
            }
        }
        field(first, line, report);
    }

    private static void field(String label, String value, Report report) {
        report.line("  %-13s%s".formatted(label.isEmpty() ? "" : label + ":", value));
    }
}
