package dev.lakeferry.sql.internal.table;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.factories.DynamicTableFactory;
import org.apache.flink.util.TemporaryClassLoaderContext;
import org.apache.flink.util.function.SupplierWithException;
import org.jspecify.annotations.Nullable;

/**
 * The jars of a SQL session. Hadoop and Iceberg find file systems and plug-ins through the thread's context class
 * loader, which under Flink's SQL gateway does not have what came by {@code ADD JAR}.
 */
@Internal
public record SessionJars(ClassLoader loader) {
    /**
     * The gateway loads those jars anew for each statement. A catalog's tables must stay with the classes of the catalog,
     * so it gives Flink a table factory of its own, which has its jars.
     */
    public static SessionJars of(@Nullable SessionJars ofCatalog, DynamicTableFactory.Context statement) {
        return ofCatalog == null ? new SessionJars(statement.getClassLoader()) : ofCatalog;
    }

    @SuppressWarnings("try")
    public <T, E extends Exception> T call(SupplierWithException<T, E> work) throws E {
        try (var ignored = TemporaryClassLoaderContext.of(loader)) {
            return work.get();
        }
    }
}
