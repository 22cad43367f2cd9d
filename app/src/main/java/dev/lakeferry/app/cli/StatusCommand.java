package dev.lakeferry.app.cli;

import dev.lakeferry.app.mirror.Definition;
import dev.lakeferry.app.mirror.Status;
import dev.lakeferry.sink.internal.table.OpenTable;
import dev.lakeferry.sink.internal.table.TableAccess;
import dev.lakeferry.source.internal.table.TableAddress;
import dev.lakeferry.source.internal.table.TableLoader;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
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
        TableAddress from = tables.source();
        TableAccess to = tables.target();
        try (TableLoader source = from.open();
                OpenTable target = to.load()) {
            status = Status.of(source, from, target, to, Definition.whole());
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
            lines.add("Problem: " + status.problem());
        }
        if (status.note() != null) {
            lines.add("Note:    " + status.note());
        }
        return String.join(System.lineSeparator(), lines);
    }
}
