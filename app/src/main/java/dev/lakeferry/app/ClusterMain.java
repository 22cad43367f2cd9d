package dev.lakeferry.app;

import dev.lakeferry.app.cli.Lakeferry;
import dev.lakeferry.common.HadoopHooks;
import java.io.PrintWriter;
import java.io.StringWriter;
import org.apache.hadoop.util.ShutdownHookManager;

/** The entry point under {@code flink run} and in application mode, where the process is Flink's and must not be ended. */
public final class ClusterMain {
    private ClusterMain() {}

    public static void main(String[] args) {
        HadoopHooks.start();
        ShutdownHookManager hooks = ShutdownHookManager.get();
        var errors = new StringWriter();
        int status = Lakeferry.commandLine(false)
                .setErr(new PrintWriter(errors, true))
                .execute(args);
        if (ClusterMain.class.getClassLoader().equals(hooks.getClass().getClassLoader())) {
            // Flink closes this jar before the hooks run, so they could load no class.
            hooks.clearShutdownHooks();
        }
        if (status != 0) {
            throw new IllegalStateException(errors.toString().strip());
        }
        System.err.print(errors);
    }
}
