package dev.lakeferry.app;

import dev.lakeferry.app.cli.Lakeferry;
import dev.lakeferry.app.cli.RunFolders;
import java.util.Arrays;

/** The entry point of the launcher: it runs jobs in a Flink inside this process. */
public final class Main {
    private Main() {}

    public static void main(String[] args) {
        // This must be settled before any class makes its logger.
        boolean verbose = Arrays.stream(args).anyMatch(Lakeferry.VERBOSE::contains);
        System.getProperties().putIfAbsent("org.slf4j.simpleLogger.defaultLogLevel", verbose ? "info" : "off");
        System.getProperties().putIfAbsent("org.slf4j.simpleLogger.showDateTime", "true");
        // After an Error, the threads of a Flink that was starting would keep the process alive.
        Thread.currentThread().setUncaughtExceptionHandler((thread, error) -> {
            thread.getThreadGroup().uncaughtException(thread, error);
            System.exit(1);
        });
        System.exit(RunFolders.around(() -> Lakeferry.execute(args)));
    }
}
