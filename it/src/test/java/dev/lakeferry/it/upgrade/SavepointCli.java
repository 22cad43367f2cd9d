package dev.lakeferry.it.upgrade;

import dev.lakeferry.app.savepoint.SavepointCommand;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Arrays;
import picocli.CommandLine;

/** Runs {@code lakeferry savepoint} in this JVM, and lets its refusals through as exceptions. */
final class SavepointCli {
    private SavepointCli() {}

    static String run(Object... arguments) {
        var out = new StringWriter();
        var command = new CommandLine(new SavepointCommand()).setOut(new PrintWriter(out));
        var parsed =
                command.parseArgs(Arrays.stream(arguments).map(Object::toString).toArray(String[]::new));
        ((Runnable) parsed.subcommand().commandSpec().userObject()).run();
        return out.toString();
    }
}
