package dev.lakeferry.app.cli;

import dev.lakeferry.app.mirror.Status;
import dev.lakeferry.sink.internal.table.OpenTable;
import dev.lakeferry.source.internal.table.TableLoader;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.apache.iceberg.SnapshotRef;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code lakeferry status}. It reads only metadata, and starts no Flink. */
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
    public Integer call() throws IOException {
        Status status;
        try (TableLoader source = tables.source().open();
                OpenTable target = tables.target().load()) {
            status = Status.of(target.table(), source, SnapshotRef.MAIN_BRANCH);
        }
        PrintWriter out = spec.commandLine().getOut();
        out.println(json ? status.toJson() : text(status));
        out.flush();
        return 0;
    }

    private static String text(Status status) {
        List<String> lines = new ArrayList<>();
        lines.add("Source:  Iceberg snapshot " + ProgressLine.name(status.sourceSnapshot()));
        lines.add(
                status.target().position() == null
                        ? "Target:  no position recorded"
                        : "Target:  Iceberg snapshot %s, in Paimon snapshot %s"
                                .formatted(
                                        ProgressLine.name(status.targetSnapshot()),
                                        status.target().latestId()));
        Integer behind = status.snapshotsBehind();
        String count = behind == null ? "" : behind + (behind == 1 ? " snapshot, " : " snapshots, ");
        lines.add("Lag:     " + (status.current() ? "none, up to date" : count + ProgressLine.time(status.lag())));
        if (status.problem() != null) {
            lines.add("Problem: %s. sync needs --resync or a new target.".formatted(status.problem()));
        }
        return String.join(System.lineSeparator(), lines);
    }
}
