package dev.lakeferry.app.cli;

import dev.lakeferry.sync.TableOutcome;
import dev.lakeferry.sync.TableSync;
import dev.lakeferry.sync.VerifyResult;
import dev.lakeferry.sync.WarehouseSync;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** {@code lakeferry detach}. */
@Command(
        name = "detach",
        description = "Cuts over: catches up, verifies, and leaves each target to its owner for good.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class DetachCommand implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    @Mixin
    TableFlags tables;

    @Mixin
    FlinkFlags flink;

    @Override
    public Integer call() {
        SyncFlags typed = tables.typed().flags();
        if (typed.resync || typed.recreate) {
            throw new ParameterException(
                    spec.commandLine(), "detach takes neither --resync nor --recreate: run sync with it first");
        }
        var report = new Report(spec.commandLine());
        if (tables.many()) {
            WarehouseSync all = flink.all(tables);
            report.line("Catching up and verifying " + all);
            return print(all.detach(), report);
        }
        TableSync sync = tables.usage(flink.one(tables)::build);
        report.line("Catching up and verifying " + sync);
        report.line(sync.detach()
                .map(result -> "Detached, with " + contents(result) + ". The target is its owner's now.")
                .orElse("The target was detached before."));
        return 0;
    }

    /** Returns the exit code. */
    static int print(List<TableOutcome<VerifyResult>> outcomes, Report report) {
        List<List<String>> rows = new ArrayList<>();
        List<String> failed = new ArrayList<>();
        int detached = 0;
        for (TableOutcome<VerifyResult> outcome : outcomes) {
            VerifyResult result = outcome.result();
            rows.add(List.of(
                    outcome.table(),
                    switch (outcome.kind()) {
                        case DONE -> "detached";
                        case DETACHED -> "detached before";
                        default -> "not detached";
                    },
                    result == null ? String.valueOf(outcome.message()) : contents(result)));
            detached += result == null ? 0 : 1;
            if (outcome.kind() == TableOutcome.Kind.FAILED) {
                failed.add(outcome.table());
            }
        }
        report.table(rows);
        if (!failed.isEmpty()) {
            return report.failure("Cannot detach %s.%s"
                    .formatted(
                            Report.some(failed, outcomes.size()),
                            outcomes.stream().anyMatch(outcome -> outcome.kind() == TableOutcome.Kind.SKIPPED)
                                    ? " No table was detached. Mend those, or leave them out with --exclude."
                                    : ""));
        }
        report.line("Detached %s.".formatted(Report.count(detached, "table")));
        return 0;
    }

    private static String contents(VerifyResult result) {
        return "%s, equal to Iceberg snapshot %s%s"
                .formatted(
                        Report.count(result.targetRows(), "row"),
                        ProgressLine.name(result.sourceSnapshot()),
                        VerifyCommand.scope(result));
    }
}
