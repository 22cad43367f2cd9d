package dev.lakeferry.app.savepoint;

import dev.lakeferry.common.Failures;
import java.io.PrintWriter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code lakeferry savepoint}. Neither subcommand opens a table or starts Flink. */
@Internal
@Command(
        name = "savepoint",
        description = "Shows what a savepoint holds, or converts one from the stock connectors.",
        subcommands = {SavepointCommand.Inspect.class, SavepointCommand.Convert.class})
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class SavepointCommand {
    private static final String SAVEPOINT = "The savepoint's folder, or its _metadata file.";

    @Command(
            name = "inspect",
            description = "Shows a savepoint's Iceberg sources, Paimon sinks and other operators, ours or stock.")
    static final class Inspect implements Runnable {
        @Spec
        CommandSpec spec;

        @Parameters(paramLabel = "SP", description = SAVEPOINT)
        String savepoint;

        @Override
        public void run() {
            print(spec, Inspection.of(Savepoint.read(savepoint)));
        }
    }

    @Command(
            name = "convert",
            description = "Writes a copy of a savepoint in which the stock connectors' state has become ours.")
    static final class Convert implements Runnable {
        @Spec
        CommandSpec spec;

        @Parameters(paramLabel = "SP", description = SAVEPOINT)
        String savepoint;

        @Option(names = "--out", required = true, paramLabel = "NEW", description = "A new or empty folder.")
        String out;

        @Option(
                names = "--uid",
                paramLabel = "ID=UID",
                description = "Gives a uid of your choice to the source, sink or other operator with this id.")
        Map<String, String> uids = new HashMap<>();

        @Override
        public void run() {
            print(spec, Conversion.run(Savepoint.read(savepoint), out, uids));
        }
    }

    private static void print(CommandSpec spec, List<String> lines) {
        PrintWriter out = spec.commandLine().getOut();
        lines.forEach(line -> out.println(Failures.printable(line)));
        out.flush();
    }
}
