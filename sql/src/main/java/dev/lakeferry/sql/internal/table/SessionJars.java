package dev.lakeferry.sql.internal.table;

import org.apache.flink.annotation.Internal;
import org.apache.flink.util.TemporaryClassLoaderContext;
import org.apache.flink.util.function.SupplierWithException;

/**
 * The jars of a SQL session. Hadoop and Iceberg find file systems and plug-ins through the thread's context class
 * loader, which under Flink's SQL gateway does not have what came by {@code ADD JAR}.
 */
@Internal
public record SessionJars(ClassLoader loader) {
    @SuppressWarnings("try")
    public <T, E extends Exception> T call(SupplierWithException<T, E> work) throws E {
        try (var ignored = TemporaryClassLoaderContext.of(loader)) {
            return work.get();
        }
    }
}
