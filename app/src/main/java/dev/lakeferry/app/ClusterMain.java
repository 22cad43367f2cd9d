package dev.lakeferry.app;

import dev.lakeferry.app.cli.Lakeferry;
import java.io.PrintWriter;
import java.io.StringWriter;

/** The entry point under {@code flink run} and in application mode, where the process is Flink's and must not be ended. */
public final class ClusterMain {
    private ClusterMain() {}

    public static void main(String[] args) {
        var errors = new StringWriter();
        int status = Lakeferry.commandLine(false)
                .setErr(new PrintWriter(errors, true))
                .execute(args);
        if (status != 0) {
            throw new IllegalStateException(errors.toString().strip());
        }
    }
}
