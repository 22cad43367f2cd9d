package dev.lakeferry.app.cli;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.lakeferry.sync.SyncStatus;
import dev.lakeferry.sync.TableOutcome;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code lakeferry status}. It starts no Flink. */
@Command(name = "status", description = "Shows how far each target is behind its source.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class StatusCommand implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    @Mixin
    TableFlags tables;

    @Option(names = "--json", description = "Print one JSON object, on a line, for each table.")
    boolean json;

    @Option(
            names = "--max-lag",
            paramLabel = "TIME",
            description = "Exit 1 if a table lags by more than this, or has a problem.")
    @Nullable
    String maxLag;

    @Override
    public Integer call() {
        String typed = maxLag;
        Duration limit = typed == null
                ? null
                : typed.strip().matches("0+\\s*(ms|s|min|m|h|d)?")
                        ? Duration.ZERO
                        : tables.usage(() -> SyncFlags.duration("--max-lag", typed));
        var report = new Report(spec.commandLine());
        PrintWriter out = spec.commandLine().getOut();
        if (!tables.many()) {
            SyncStatus status = tables.usage(tables.one()::build).status();
            out.println(json ? json(status) : text(status));
            out.flush();
            return limit == null || !isLate(status, limit)
                    ? 0
                    : report.failure(Objects.requireNonNullElse(
                            status.problem(),
                            "The target lags by %s, which is more than --max-lag %s."
                                    .formatted(ProgressLine.time(status.lag()), typed)));
        }
        List<TableOutcome<SyncStatus>> outcomes =
                tables.usage(tables.all()::build).status();
        if (json) {
            outcomes.forEach(outcome -> out.println(json(outcome)));
            out.flush();
        } else {
            print(outcomes, report);
        }
        List<String> late = outcomes.stream()
                .filter(outcome -> limit != null
                        && (outcome.result() == null
                                ? outcome.kind() == TableOutcome.Kind.FAILED
                                : isLate(outcome.result(), limit)))
                .map(TableOutcome::table)
                .toList();
        return late.isEmpty()
                ? 0
                : report.failure("Behind by more than --max-lag %s, or failing: %s."
                        .formatted(typed, Report.some(late, outcomes.size())));
    }

    static void print(List<TableOutcome<SyncStatus>> outcomes, Report report) {
        List<List<String>> rows =
                new ArrayList<>(List.of(List.of("TABLE", "STATE", "LAG", "BEHIND", "ICEBERG SNAPSHOT", "NOTE")));
        for (TableOutcome<SyncStatus> outcome : outcomes) {
            SyncStatus status = outcome.result();
            rows.add(
                    status == null
                            ? List.of(outcome.table(), state(outcome), "-", "-", "-", String.valueOf(outcome.message()))
                            : List.of(
                                    outcome.table(),
                                    state(outcome),
                                    status.lag().isZero() ? "-" : ProgressLine.time(status.lag()),
                                    Objects.toString(status.snapshotsBehind(), "?"),
                                    Objects.toString(status.targetSnapshot(), "-"),
                                    Objects.toString(status.problem(), Objects.toString(status.note(), ""))));
        }
        report.table(rows);
    }

    private static boolean isLate(SyncStatus status, Duration limit) {
        return status.problem() != null || status.lag().compareTo(limit) > 0;
    }

    private static String state(TableOutcome<SyncStatus> outcome) {
        SyncStatus status = outcome.result();
        if (status == null) {
            return outcome.kind().name().toLowerCase(Locale.ROOT);
        }
        return status.problem() != null
                ? "failed"
                : status.upToDate() ? "up to date" : status.loaded() ? "behind" : "not loaded";
    }

    /** A table with no status has the same fields, so that a script need not ask which it has. */
    private static ObjectNode json(TableOutcome<SyncStatus> outcome) {
        boolean failed = outcome.kind() == TableOutcome.Kind.FAILED;
        ObjectNode json = JsonNodeFactory.instance
                .objectNode()
                .put("table", outcome.table())
                .put("state", state(outcome).replace(' ', '_'));
        if (outcome.result() != null) {
            return json.setAll(json(outcome.result()));
        }
        return json.putNull("source_snapshot")
                .putNull("target_snapshot")
                .putNull("paimon_snapshot")
                .put("up_to_date", false)
                .putNull("snapshots_behind")
                .putNull("lag_millis")
                .put("problem", failed ? outcome.message() : null)
                .put("note", failed ? null : outcome.message());
    }

    /** Snapshot ids are strings, since many JSON readers round numbers of 19 digits. */
    private static ObjectNode json(SyncStatus status) {
        return JsonNodeFactory.instance
                .objectNode()
                .put("source_snapshot", Objects.toString(status.sourceSnapshot(), null))
                .put("target_snapshot", Objects.toString(status.targetSnapshot(), null))
                .put("paimon_snapshot", status.paimonSnapshot())
                .put("up_to_date", status.upToDate())
                .put("snapshots_behind", status.snapshotsBehind())
                .put("lag_millis", status.lag().toMillis())
                .put("problem", status.problem())
                .put("note", status.note());
    }

    private static String text(SyncStatus status) {
        List<String> lines = new ArrayList<>();
        lines.add("Source:  Iceberg snapshot " + ProgressLine.name(status.sourceSnapshot()));
        lines.add(
                !status.loaded()
                        ? "Target:  no position recorded"
                        : "Target:  Iceberg snapshot %s, in Paimon snapshot %s"
                                .formatted(ProgressLine.name(status.targetSnapshot()), status.paimonSnapshot()));
        Integer behind = status.snapshotsBehind();
        String count = behind == null ? "" : behind + (behind == 1 ? " snapshot, " : " snapshots, ");
        lines.add("Lag:     " + (status.upToDate() ? "none, up to date" : count + ProgressLine.time(status.lag())));
        if (status.problem() != null) {
            lines.add("Problem: " + status.problem());
        }
        if (status.note() != null) {
            lines.add("Note:    " + status.note());
        }
        return String.join(System.lineSeparator(), lines);
    }
}
