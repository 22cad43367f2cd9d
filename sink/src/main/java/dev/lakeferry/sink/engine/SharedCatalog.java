package dev.lakeferry.sink.engine;

import dev.lakeferry.common.SharedClients;
import dev.lakeferry.sink.internal.paimon.LocalFiles;
import java.util.Map;
import org.apache.paimon.catalog.Catalog;
import org.apache.paimon.catalog.CatalogFactory;
import org.apache.paimon.catalog.CatalogLoader;
import org.apache.paimon.catalog.DelegateCatalog;
import org.apache.paimon.options.CatalogOptions;
import org.apache.paimon.options.Options;
import org.apache.paimon.table.AppendOnlyFileStoreTable;
import org.apache.paimon.table.CatalogEnvironment;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.FileStoreTableFactory;
import org.apache.paimon.table.PrimaryKeyFileStoreTable;
import org.jspecify.annotations.Nullable;

/**
 * One use of the catalog that all tables with the same options share. Paimon's clients replace their own dead connections, so a failure
 * needs no new one.
 */
final class SharedCatalog extends DelegateCatalog {
    private static final SharedClients<Catalog> OPEN = new SharedClients<>();

    private final Runnable release;

    private SharedCatalog(Catalog catalog, Runnable release) {
        super(catalog);
        this.release = release;
    }

    static SharedCatalog take(Map<String, String> settings) {
        SharedClients<Catalog>.Lease lease = OPEN.take(settings, () -> {
            Options options = Options.fromMap(settings);
            // A caching catalog would hide other jobs' snapshots from the commit checks.
            options.set(CatalogOptions.CACHE_ENABLED, false);
            return CatalogFactory.createCatalog(TableAccess.context(options), SharedCatalog.class.getClassLoader());
        });
        return new SharedCatalog(lease.client(), lease::close);
    }

    /**
     * The table, made to call this catalog. As loaded, it builds a new one each time it looks for its latest snapshot, which in JDBC
     * takes several queries. A table that Paimon has wrapped, as for privileges, stays as it is.
     */
    FileStoreTable adopt(FileStoreTable table) {
        CatalogEnvironment own = table.catalogEnvironment();
        if (own.catalogLoader() == null
                || !(table instanceof AppendOnlyFileStoreTable || table instanceof PrimaryKeyFileStoreTable)) {
            return table;
        }
        var shared = new CatalogEnvironment(
                own.identifier(),
                own.uuid(),
                new Loader(own.catalogLoader(), DelegateCatalog.rootCatalog(wrapped)),
                own.lockFactory(),
                own.lockContext(),
                own.catalogContext(),
                own.supportsVersionManagement(),
                wrapped.supportsPartitionModification());
        return FileStoreTableFactory.create(
                LocalFiles.inPlaceOf(table.fileIO()), table.location(), table.schema(), shared);
    }

    @Override
    public CatalogLoader catalogLoader() {
        return wrapped.catalogLoader();
    }

    @Override
    public void close() {
        release.run();
    }

    /** Paimon closes what it loads. A copy in another process connects for itself. */
    private static final class Loader implements CatalogLoader {
        private static final long serialVersionUID = 1L;

        private final CatalogLoader own;
        private final transient @Nullable Catalog shared;

        Loader(CatalogLoader own, Catalog shared) {
            this.own = own;
            this.shared = shared;
        }

        @Override
        public Catalog load() {
            return shared == null ? own.load() : new SharedCatalog(shared, () -> {});
        }
    }
}
