package dev.lakeferry.app;

import dev.lakeferry.app.cli.Lakeferry;
import java.io.PrintWriter;
import java.io.StringWriter;
import org.apache.flink.util.TemporaryClassLoaderContext;
import org.apache.hadoop.util.ShutdownHookManager;

/** The entry point under {@code flink run} and in application mode, where the process is Flink's and must not be ended. */
public final class ClusterMain {
    private ClusterMain() {}

    public static void main(String[] args) throws ClassNotFoundException {
        ShutdownHookManager hooks = startHadoopHooks();
        var errors = new StringWriter();
        int status = Lakeferry.commandLine(false)
                .setErr(new PrintWriter(errors, true))
                .execute(args);
        if (ClusterMain.class.getClassLoader().equals(hooks.getClass().getClassLoader())) {
            // Flink closes this jar before the hooks run, so any class that they had yet to load, such as the
            // comparator that orders them, would end the run with a stack trace.
            hooks.clearShutdownHooks();
            Class.forName(ShutdownHookManager.class.getName() + "$2");
        }
        if (status != 0) {
            throw new IllegalStateException(errors.toString().strip());
        }
    }

    /** Their thread keeps the class loader of the one that starts it, and Flink's throws once the program is over. */
    @SuppressWarnings("try")
    private static ShutdownHookManager startHadoopHooks() {
        try (var ignored = TemporaryClassLoaderContext.of(ShutdownHookManager.class.getClassLoader())) {
            ShutdownHookManager hooks = ShutdownHookManager.get();
            // This loads what the thread needs to read its time limit.
            hooks.addShutdownHook(() -> {}, 0);
            return hooks;
        }
    }
}
