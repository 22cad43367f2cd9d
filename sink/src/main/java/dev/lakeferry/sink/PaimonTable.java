package dev.lakeferry.sink;

import dev.lakeferry.sink.engine.TableAccess;
import java.io.Serializable;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;

/**
 * Says where a Paimon table is. The table need not exist yet, and nothing is opened until a job is built.
 *
 * <p>The options travel with the job. They are never written to state, logs or messages.
 */
@PublicEvolving
public final class PaimonTable implements Serializable {
    private static final long serialVersionUID = 1L;

    private final TableAccess access;

    private PaimonTable(TableAccess access) {
        this.access = access;
    }

    /** The table in a folder, such as {@code /warehouse/shop.db/orders}. */
    public static PaimonTable at(String location) {
        return at(location, Map.of());
    }

    /** The table in a folder, reached with Paimon's file system options, such as {@code s3.endpoint}. */
    public static PaimonTable at(String location, Map<String, String> fileOptions) {
        return new PaimonTable(TableAccess.folder(location, fileOptions));
    }

    /**
     * A table in a Paimon catalog.
     *
     * @param catalogOptions Paimon's own, such as {@code metastore}, {@code warehouse} and {@code uri}
     * @param name as {@code database.table}
     */
    public static PaimonTable inCatalog(Map<String, String> catalogOptions, String name) {
        return new PaimonTable(TableAccess.catalog(catalogOptions, name));
    }

    /**
     * Not supported for outside use.
     *
     * @deprecated it returns an internal type. Look at, create and alter tables with Paimon's own catalog API.
     */
    @Deprecated
    @Internal
    public dev.lakeferry.sink.internal.table.TableAccess access() {
        return new dev.lakeferry.sink.internal.table.TableAccess(access);
    }

    TableAccess engineAccess() {
        return access;
    }

    /** The folder or the name, without any option. */
    @Override
    public String toString() {
        return access.toString();
    }
}
