package dev.lakeferry.sink.engine;

import dev.lakeferry.common.HiveUris;
import dev.lakeferry.common.Secrets;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.paimon.catalog.AbstractCatalog;
import org.apache.paimon.catalog.Catalog;
import org.apache.paimon.catalog.DelegateCatalog;
import org.apache.paimon.catalog.Identifier;
import org.apache.paimon.fs.Path;
import org.apache.paimon.options.CatalogOptions;
import org.apache.paimon.options.Options;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.utils.IOUtils;

/** A table in a Paimon catalog. */
@SuppressWarnings("try") // A catalog's close() declares Exception.
final class CatalogAccess extends TableAccess {
    private static final long serialVersionUID = 1L;

    private final Identifier identifier;

    CatalogAccess(Map<String, String> catalogOptions, String name) {
        super(name.strip(), tidy(catalogOptions));
        String[] parts = name.strip().split("\\.", -1);
        if (parts.length != 2 || parts[0].isBlank() || parts[1].isBlank() || name.contains("/")) {
            throw new IllegalArgumentException(
                    "Cannot use '%s' as the name of a Paimon table. Give it as database.table.".formatted(name));
        }
        this.identifier = Identifier.create(parts[0], parts[1]);
    }

    private static Map<String, String> tidy(Map<String, String> given) {
        Map<String, String> options = new HashMap<>(given);
        options.computeIfPresent(
                CatalogOptions.METASTORE.key(),
                (key, kind) -> kind.matches("(?i)filesystem|hive|jdbc|rest") ? kind.toLowerCase(Locale.ROOT) : kind);
        if (isHive(options)) {
            options.computeIfPresent(CatalogOptions.URI.key(), (key, uri) -> HiveUris.normalize(uri));
        }
        return options;
    }

    private static boolean isHive(Map<String, String> options) {
        return "hive".equals(options.get(CatalogOptions.METASTORE.key()));
    }

    @Override
    boolean doExists() throws Exception {
        try (Catalog catalog = connect()) {
            catalog.getTable(identifier);
            return true;
        } catch (Catalog.TableNotExistException e) {
            return false;
        }
    }

    @Override
    OpenTable doLoad() throws Exception {
        SharedCatalog catalog = connect();
        try {
            if (catalog.getTable(identifier) instanceof FileStoreTable table) {
                return OpenTable.atLatestSchema(this, catalog.adopt(table), catalog);
            }
            throw new IllegalArgumentException("it is a system, format or object table. Name a data table.");
        } catch (Throwable e) {
            IOUtils.closeQuietly(catalog);
            throw e;
        }
    }

    @Override
    void checkPlace() throws Exception {
        Options options = Options.fromMap(options());
        if (options.get(CatalogOptions.METASTORE).equals("filesystem")
                && options.contains(CatalogOptions.WAREHOUSE)
                && !options.contains(CatalogOptions.LOCK_TYPE)) {
            requireAtomicRename(new Path(options.get(CatalogOptions.WAREHOUSE)));
        }
        if (isHive(options())) {
            if (!identifier.getFullName().matches("\\w+\\.\\w+")) {
                throw new IOException(
                        "a Hive Metastore takes only letters, digits and underscores in a name. Choose another.");
            }
            requireFreeFolder();
        } else if (options.get(CatalogOptions.METASTORE).equals("filesystem") && !doExists()) {
            requireFreeFolder();
        }
    }

    /**
     * All formats in a metastore or a warehouse give a table the folder of its name, and a renamed Iceberg table keeps its old one. Paimon would move in,
     * and delete the whole folder when its table is dropped, or fails to be created.
     */
    private void requireFreeFolder() throws IOException {
        try (SharedCatalog catalog = connect()) {
            if (catalog.listDatabases().stream().anyMatch(identifier.getDatabaseName()::equalsIgnoreCase)
                    && DelegateCatalog.rootCatalog(catalog) instanceof AbstractCatalog root) {
                Path folder = root.getTableLocation(identifier);
                try (var lease = new FolderAccess(folder.toString(), options()).files()) {
                    if (FolderAccess.holdsOtherFiles(lease.client(), folder)) {
                        throw new IOException(
                                "its folder %s holds other files, such as those of a table that has this name, or had it before a rename. Choose another name or database."
                                        .formatted(Secrets.withoutUserInfo(folder.toString())));
                    }
                }
            }
        }
    }

    @Override
    TableAccess doMoveAside(String suffix) throws Exception {
        var aside = new CatalogAccess(options(), identifier.getFullName() + suffix);
        try (Catalog catalog = connect()) {
            catalog.renameTable(identifier, aside.identifier, false);
            // Some catalogs do not look whether the table's folder has moved too.
            catalog.getTable(aside.identifier);
        }
        return aside;
    }

    @Override
    void doCreate(Schema schema) throws Exception {
        try (Catalog catalog = connect()) {
            catalog.createDatabase(identifier.getDatabaseName(), true);
            if (isHive(options())) {
                // Only a database that exists has a folder to look in.
                requireFreeFolder();
            }
            catalog.createTable(identifier, schema, false);
        }
    }

    @Override
    void doAlter(List<SchemaChange> changes) throws Exception {
        try (Catalog catalog = connect()) {
            catalog.alterTable(identifier, changes, false);
        }
    }

    SharedCatalog connect() {
        return SharedCatalog.take(options());
    }
}
