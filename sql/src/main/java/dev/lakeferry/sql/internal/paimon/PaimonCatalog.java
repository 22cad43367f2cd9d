package dev.lakeferry.sql.internal.paimon;

import dev.lakeferry.sink.engine.PaimonWarehouse;
import dev.lakeferry.sink.engine.TableAccess;
import dev.lakeferry.sink.engine.TableSupport;
import dev.lakeferry.sql.internal.table.BaseCatalog;
import dev.lakeferry.sql.internal.table.DeclaredColumns;
import dev.lakeferry.sql.internal.table.SessionJars;
import dev.lakeferry.sql.internal.table.StockOnly;
import dev.lakeferry.sql.internal.table.TableLocation;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.CatalogDatabase;
import org.apache.flink.table.catalog.CatalogDatabaseImpl;
import org.apache.flink.table.catalog.CatalogPartitionSpec;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.exceptions.CatalogException;
import org.apache.flink.table.catalog.exceptions.DatabaseAlreadyExistException;
import org.apache.flink.table.catalog.exceptions.DatabaseNotEmptyException;
import org.apache.flink.table.catalog.exceptions.DatabaseNotExistException;
import org.apache.flink.table.catalog.exceptions.TableAlreadyExistException;
import org.apache.flink.table.catalog.exceptions.TableNotExistException;
import org.apache.flink.table.factories.Factory;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.util.function.FunctionWithException;
import org.apache.flink.util.function.ThrowingConsumer;
import org.apache.paimon.catalog.AbstractCatalog;
import org.apache.paimon.catalog.Catalog;
import org.apache.paimon.catalog.Database;
import org.apache.paimon.catalog.DelegateCatalog;
import org.apache.paimon.catalog.FileSystemCatalog;
import org.apache.paimon.catalog.Identifier;
import org.apache.paimon.fs.FileStatus;
import org.apache.paimon.fs.Path;
import org.apache.paimon.options.CatalogOptions;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.Table;

/** Shows a Paimon catalog to Flink, and creates and drops in it. It caches nothing, so nothing is stale. */
final class PaimonCatalog extends BaseCatalog {
    private static final String COMMENT = Catalog.COMMENT_PROP;

    PaimonCatalog(String name, Map<String, String> options, SessionJars jars) {
        super(name, options, jars, PaimonTableFactory.IDENTIFIER, StockOnly.PAIMON);
    }

    @Override
    public Optional<Factory> getFactory() {
        return Optional.of(new PaimonTableFactory(jars));
    }

    @Override
    public void open() {
        if (!settings.containsKey(CatalogOptions.WAREHOUSE.key())
                && !settings.containsKey(CatalogOptions.METASTORE.key())) {
            throw new ValidationException(
                    "Cannot tell where catalog %s is. Give a 'warehouse', and for a Hive, JDBC or REST catalog 'metastore' and 'uri'."
                            .formatted(name));
        }
        call("connect to Paimon", catalog -> true);
    }

    @Override
    public List<String> listDatabases() {
        return call("list the databases", Catalog::listDatabases).stream()
                .sorted()
                .toList();
    }

    @Override
    public boolean databaseExists(String database) {
        return findDatabase(database).isPresent();
    }

    @Override
    public CatalogDatabase getDatabase(String database) throws DatabaseNotExistException {
        Database found = findDatabase(database).orElseThrow(() -> new DatabaseNotExistException(name, database));
        return new CatalogDatabaseImpl(
                PaimonSchemas.options(found.options()), found.comment().orElse(null));
    }

    @Override
    public void createDatabase(String database, CatalogDatabase description, boolean ignoreIfExists)
            throws DatabaseAlreadyExistException {
        if (!ignoreIfExists && databaseExists(database)) {
            throw new DatabaseAlreadyExistException(name, database);
        }
        Map<String, String> properties = new HashMap<>(description.getProperties());
        if (description.getComment() != null && !description.getComment().isEmpty()) {
            properties.put(COMMENT, description.getComment());
        }
        run(
                "create database " + database,
                catalog -> catalog.createDatabase(folderName(database), ignoreIfExists, properties));
    }

    @Override
    public void dropDatabase(String database, boolean ignoreIfNotExists, boolean cascade)
            throws DatabaseNotExistException, DatabaseNotEmptyException {
        if (ignoreIfNotExists && !databaseExists(database)) {
            return;
        }
        if (!listTables(database).isEmpty() && !cascade) {
            throw new DatabaseNotEmptyException(name, database);
        }
        if (!cascade && "hive".equalsIgnoreCase(settings.get(CatalogOptions.METASTORE.key()))) {
            throw new ValidationException(
                    "Cannot tell whether database %s is empty: Paimon lists only its own tables in a Hive Metastore, and would drop the others too. Add CASCADE if all may go."
                            .formatted(database));
        }
        run("drop database " + database, catalog -> {
            requireOnlyPaimonTables(catalog, database);
            catalog.dropDatabase(database, ignoreIfNotExists, cascade);
        });
    }

    @Override
    public List<String> listTables(String database) throws DatabaseNotExistException {
        if (!databaseExists(database)) {
            throw new DatabaseNotExistException(name, database);
        }
        return call("list the tables of " + database, catalog -> catalog.listTables(database)).stream()
                .sorted()
                .toList();
    }

    @Override
    public boolean tableExists(ObjectPath path) {
        return findTable(path).isPresent();
    }

    @Override
    public CatalogTable getTable(ObjectPath path) throws TableNotExistException {
        Table found = findTable(path).orElseThrow(() -> new TableNotExistException(name, path));
        if (!(found instanceof FileStoreTable table)) {
            throw StockOnly.PAIMON.refuse("use %s, which is a system, format or object table".formatted(path));
        }
        Map<String, String> options = PaimonSchemas.options(table.options());
        options.putAll(optionsOf(path));
        options.put(TableLocation.SCHEMA_ID, Long.toString(table.schema().id()));
        return CatalogTable.newBuilder()
                .schema(DeclaredColumns.schema(
                        PaimonSchemas.rowType(table.schema().fields()), table.primaryKeys()))
                .partitionKeys(table.partitionKeys())
                .comment(table.comment().orElse(null))
                .options(options)
                .build();
    }

    @Override
    public CatalogTable getTable(ObjectPath path, long timestamp) throws TableNotExistException {
        // Flink first tries each name of a time travel in the current database.
        if (!tableExists(path)) {
            throw new TableNotExistException(name, path);
        }
        throw StockOnly.PAIMON.refuse("read Paimon table " + path);
    }

    @Override
    public List<CatalogPartitionSpec> listPartitions(ObjectPath path) {
        return call("list the partitions of " + path, catalog -> catalog.listPartitions(identifier(path))).stream()
                .map(partition -> new CatalogPartitionSpec(partition.spec()))
                .toList();
    }

    @Override
    public void createTable(ObjectPath path, CatalogBaseTable description, boolean ignoreIfExists)
            throws TableAlreadyExistException, DatabaseNotExistException {
        if (!(description instanceof ResolvedCatalogTable table)) {
            throw StockOnly.PAIMON.refuse("store the view %s, which is not TEMPORARY".formatted(path));
        }
        String connector = table.getOptions().get(FactoryUtil.CONNECTOR.key());
        // LIKE copies the options that lead to a catalog's table. They mean nothing for the new one.
        if ((connector != null && !TableLocation.isOfCatalog(table.getOptions()))
                || table.getOptions().containsKey(TableLocation.PATH.key())) {
            throw new ValidationException(
                    "Cannot create %s with a 'connector' or a 'path': catalog %s holds only Paimon tables, in its own folders. Use CREATE TEMPORARY TABLE, or with LIKE add (EXCLUDING OPTIONS)."
                            .formatted(path, name));
        }
        String database = path.getDatabaseName();
        if (!database.equals(getDefaultDatabase()) && !databaseExists(database)) {
            throw new DatabaseNotExistException(name, database);
        }
        if (tableExists(path)) {
            if (ignoreIfExists) {
                return;
            }
            throw new TableAlreadyExistException(name, path);
        }
        folderName(path.getObjectName());
        run("create " + path, catalog -> requireFreeFolder(catalog, path));
        Schema schema = PaimonSchemas.schema(path, table, TableLocation.otherOptions(table.getOptions()));
        try {
            jars.call(() -> {
                TableAccess.catalog(settings, path.getFullName()).create(schema);
                return schema;
            });
        } catch (IOException e) {
            // Another session may have made it first.
            if (!ignoreIfExists || !tableExists(path)) {
                throw new CatalogException(e.getMessage(), e);
            }
        }
    }

    @Override
    public void dropTable(ObjectPath path, boolean ignoreIfNotExists) throws TableNotExistException {
        if (tableExists(path)) {
            run("drop " + path, catalog -> catalog.dropTable(identifier(path), ignoreIfNotExists));
        } else if (!ignoreIfNotExists) {
            throw new TableNotExistException(name, path);
        }
    }

    /** Paimon would move in, and delete the other files with its table. */
    private static void requireFreeFolder(Catalog catalog, ObjectPath path) throws IOException {
        if (DelegateCatalog.rootCatalog(catalog) instanceof FileSystemCatalog owner
                && owner.fileIO().exists(new Path(owner.getTableLocation(identifier(path)), "metadata"))) {
            throw new IOException("its folder holds an Iceberg table. Choose another name or warehouse.");
        }
    }

    /** Paimon deletes a database's whole folder, where Iceberg tables may lie too. */
    private static void requireOnlyPaimonTables(Catalog catalog, String database)
            throws IOException, Catalog.DatabaseNotExistException {
        if (!(DelegateCatalog.rootCatalog(catalog) instanceof AbstractCatalog owner)) {
            return;
        }
        String location = catalog.getDatabase(database).options().get(Catalog.DB_LOCATION_PROP);
        Path folder = location == null ? owner.newDatabasePath(database) : new Path(location);
        if (!owner.fileIO().exists(folder)) {
            return;
        }
        List<String> tables = catalog.listTables(database);
        for (FileStatus entry : owner.fileIO().listStatus(folder)) {
            String child = entry.getPath().getName();
            if (!tables.contains(child) && !child.startsWith(".") && !child.startsWith("_")) {
                throw new IOException(
                        "its folder holds '%s', which is no Paimon table. Move or delete that first.".formatted(child));
            }
        }
    }

    private Optional<Database> findDatabase(String database) {
        if (isPath(database)) {
            return Optional.empty();
        }
        return call("look for database " + database, catalog -> {
            try {
                return Optional.of(catalog.getDatabase(database));
            } catch (Catalog.DatabaseNotExistException e) {
                return Optional.empty();
            }
        });
    }

    private Optional<Table> findTable(ObjectPath path) {
        if (isPath(path.getFullName())) {
            return Optional.empty();
        }
        return call("look for " + path, catalog -> {
            try {
                Table table = catalog.getTable(identifier(path));
                // A stored option such as scan.snapshot-id makes Paimon load the schema of that time.
                return Optional.of(
                        table instanceof FileStoreTable data
                                        && TableSupport.divertingReadOption(data.options())
                                                .isPresent()
                                ? data.copyWithLatestSchema()
                                : table);
            } catch (Catalog.TableNotExistException e) {
                return Optional.empty();
            }
        });
    }

    private void run(String action, ThrowingConsumer<Catalog, Exception> change) {
        call(action, catalog -> {
            change.accept(catalog);
            return true;
        });
    }

    @SuppressWarnings("try") // A catalog's close() declares Exception.
    private <T> T call(String action, FunctionWithException<Catalog, T, Exception> call) {
        try {
            return jars.call(() -> {
                try (Catalog catalog = new PaimonWarehouse(null, settings).connect()) {
                    return call.apply(catalog);
                }
            });
        } catch (Exception | NoClassDefFoundError e) {
            throw failure(action, e);
        }
    }

    /** Paimon would follow such a name into the folder of another table. */
    private static boolean isPath(String name) {
        return name.contains("/");
    }

    private static String folderName(String name) {
        if (name.contains(".") || isPath(name)) {
            throw new ValidationException(
                    "Cannot create '%s': the name of a Paimon database or table has no dot and no slash. Choose another."
                            .formatted(name));
        }
        return name;
    }

    private static Identifier identifier(ObjectPath path) {
        return Identifier.create(path.getDatabaseName(), path.getObjectName());
    }
}
