package dev.lakeferry.common;

import org.apache.flink.annotation.Internal;
import org.apache.flink.util.TemporaryClassLoaderContext;
import org.apache.hadoop.util.ShutdownHookManager;

/**
 * Keeps Hadoop's shutdown hook from ending a successful {@code flink run} with a stack trace. The hook runs after Flink
 * has closed the job's class loader. The source and the sink call this before they first use Hadoop.
 */
@Internal
public final class HadoopHooks {
    /** Set to false, it keeps the hook from closing a file system, for which it would have to load classes. */
    public static final String CLOSE_AT_EXIT = "fs.automatic.close";

    private static boolean started;

    private HadoopHooks() {}

    @SuppressWarnings("try")
    public static synchronized void start() {
        if (started) {
            return;
        }
        started = true;
        ClassLoader hadoop = ShutdownHookManager.class.getClassLoader();
        // The hook's thread keeps the context class loader of its creator, and Flink's throws once it is closed.
        try (var ignored = TemporaryClassLoaderContext.of(hadoop)) {
            // These two load the classes that the hook needs to read its time limit, and to sort its tasks.
            ShutdownHookManager.get().addShutdownHook(() -> {}, 0);
            Class.forName(ShutdownHookManager.class.getName() + "$2", false, hadoop);
        } catch (ClassNotFoundException | IllegalStateException ignored) {
            // Another Hadoop sorts them otherwise, or the JVM is ending already.
        }
    }
}
