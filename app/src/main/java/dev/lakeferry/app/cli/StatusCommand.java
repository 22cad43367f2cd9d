package dev.lakeferry.app.cli;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.lakeferry.sync.SyncStatus;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code lakeferry status}. It starts no Flink. */
@Command(name = "status", description = "Shows where the two tables are, and the lag.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class StatusCommand implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    @Mixin
    TableFlags tables;

    @Option(names = "--json", description = "Print one JSON object.")
    boolean json;

    @Override
    public Integer call() {
        SyncStatus status = tables.builder().build().status();
        PrintWriter out = spec.commandLine().getOut();
        out.println(json ? json(status) : text(status));
        out.flush();
        return 0;
    }

    /** Snapshot ids are strings, since many JSON readers round numbers of 19 digits. */
    private static String json(SyncStatus status) {
        return JsonNodeFactory.instance
                .objectNode()
                .put("source_snapshot", Objects.toString(status.sourceSnapshot(), null))
                .put("target_snapshot", Objects.toString(status.targetSnapshot(), null))
                .put("paimon_snapshot", status.paimonSnapshot())
                .put("up_to_date", status.upToDate())
                .put("snapshots_behind", status.snapshotsBehind())
                .put("lag_millis", status.lag().toMillis())
                .put("problem", status.problem())
                .put("note", status.note())
                .toString();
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
