package dev.lakeferry.sql.internal.iceberg;

import dev.lakeferry.source.model.IcebergWarehouse;
import dev.lakeferry.source.model.TableAddress;
import dev.lakeferry.source.model.TableLoader;
import dev.lakeferry.sql.internal.table.BaseCatalog;
import dev.lakeferry.sql.internal.table.DeclaredColumns;
import dev.lakeferry.sql.internal.table.SessionJars;
import dev.lakeferry.sql.internal.table.StockOnly;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.CatalogDatabase;
import org.apache.flink.table.catalog.CatalogDatabaseImpl;
import org.apache.flink.table.catalog.CatalogPartitionSpec;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.exceptions.DatabaseNotExistException;
import org.apache.flink.table.catalog.exceptions.TableNotExistException;
import org.apache.flink.table.catalog.stats.CatalogTableStatistics;
import org.apache.flink.table.factories.Factory;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.MetadataTableType;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NoSuchTableException;

/** Shows an Iceberg catalog to Flink, and changes nothing in it. It holds no client between calls, so no token grows old. */
final class IcebergCatalog extends BaseCatalog {
    private static final String CATALOG_TYPE = "catalog-type";

    IcebergCatalog(String name, Map<String, String> options, SessionJars jars) {
        super(name, withKind(options), jars, IcebergTableFactory.IDENTIFIER, StockOnly.ICEBERG);
    }

    private static Map<String, String> withKind(Map<String, String> options) {
        Map<String, String> settings = new HashMap<>(options);
        settings.computeIfPresent(CATALOG_TYPE, (key, type) -> type.strip());
        if (settings.containsKey(CatalogProperties.WAREHOUSE_LOCATION)
                && !settings.containsKey(CatalogProperties.URI)
                && !settings.containsKey(CatalogProperties.CATALOG_IMPL)) {
            settings.putIfAbsent(CATALOG_TYPE, CatalogUtil.ICEBERG_CATALOG_TYPE_HADOOP);
        }
        return settings;
    }

    @Override
    public Optional<Factory> getFactory() {
        return Optional.of(new IcebergTableFactory(jars));
    }

    @Override
    public void open() {
        if (!settings.containsKey(CATALOG_TYPE) && !settings.containsKey(CatalogProperties.CATALOG_IMPL)) {
            throw new ValidationException(
                    "Cannot tell the kind of catalog %s. Give 'catalog-type' (rest, hive, glue, jdbc or hadoop), 'catalog-impl', or a 'warehouse' with no 'uri'."
                            .formatted(name));
        }
        call("connect to Iceberg", catalog -> true);
    }

    @Override
    public List<String> listDatabases() {
        return call(
                "list the databases",
                catalog -> namespaces(catalog).listNamespaces().stream()
                        .map(Namespace::toString)
                        .sorted()
                        .toList());
    }

    @Override
    public boolean databaseExists(String database) {
        return call(
                "look for database " + database,
                catalog ->
                        !(catalog instanceof SupportsNamespaces known) || known.namespaceExists(namespace(database)));
    }

    @Override
    public CatalogDatabase getDatabase(String database) throws DatabaseNotExistException {
        requireDatabase(database);
        Map<String, String> properties = call(
                "describe database " + database,
                catalog -> catalog instanceof SupportsNamespaces known
                        ? known.loadNamespaceMetadata(namespace(database))
                        : Map.of());
        return new CatalogDatabaseImpl(properties, properties.get("comment"));
    }

    @Override
    public List<String> listTables(String database) throws DatabaseNotExistException {
        requireDatabase(database);
        return call(
                "list the tables of " + database,
                catalog -> catalog.listTables(namespace(database)).stream()
                        .map(TableIdentifier::name)
                        .sorted()
                        .toList());
    }

    @Override
    public boolean tableExists(ObjectPath table) {
        return call(
                "look for " + table,
                catalog -> catalog.tableExists(
                        TableIdentifier.of(namespace(table.getDatabaseName()), table.getObjectName())));
    }

    @Override
    public CatalogTable getTable(ObjectPath path) throws TableNotExistException {
        TimeTravel.tableLookedUp();
        return read(
                path,
                table -> CatalogTable.newBuilder()
                        .schema(DeclaredColumns.schema(
                                IcebergColumns.rowType(table.schema(), ReadOptions.time(settings)),
                                IcebergColumns.key(table.schema())))
                        .partitionKeys(IdentityPartitions.columns(table))
                        .comment(table.properties().get("comment"))
                        .options(optionsOf(path))
                        .build());
    }

    /** For {@code FOR SYSTEM_TIME AS OF}. */
    @Override
    public CatalogTable getTable(ObjectPath path, long timestamp) throws TableNotExistException {
        Map<String, String> options = optionsOf(path);
        options.putAll(TimeTravel.optionsAt(timestamp));
        return getTable(path).copy(options);
    }

    @Override
    public CatalogTableStatistics getTableStatistics(ObjectPath path) throws TableNotExistException {
        return read(path, table -> SnapshotSize.of(table.currentSnapshot()).statistics());
    }

    @Override
    public List<CatalogPartitionSpec> listPartitions(ObjectPath path) throws TableNotExistException {
        return read(path, IdentityPartitions::values).stream()
                .map(CatalogPartitionSpec::new)
                .toList();
    }

    @Override
    public void createDatabase(String database, CatalogDatabase description, boolean ignoreIfExists) {
        if (!ignoreIfExists || !databaseExists(database)) {
            throw StockOnly.ICEBERG.refuse("create Iceberg database " + database);
        }
    }

    @Override
    public void dropDatabase(String database, boolean ignoreIfNotExists, boolean cascade) {
        throw StockOnly.ICEBERG.refuse("drop Iceberg database " + database);
    }

    @Override
    public void createTable(ObjectPath table, CatalogBaseTable description, boolean ignoreIfExists) {
        throw StockOnly.ICEBERG.refuse("create %s, which is not TEMPORARY, in an Iceberg catalog".formatted(table));
    }

    @Override
    public void dropTable(ObjectPath table, boolean ignoreIfNotExists) {
        throw StockOnly.ICEBERG.refuse("drop Iceberg table " + table);
    }

    private void requireDatabase(String database) throws DatabaseNotExistException {
        if (!databaseExists(database)) {
            throw new DatabaseNotExistException(name, database);
        }
    }

    private <T> T read(ObjectPath path, Function<Table, T> reader) throws TableNotExistException {
        try {
            return jars.call(() -> {
                try (TableLoader loader =
                        TableAddress.inCatalog(path.getFullName(), settings).open()) {
                    return reader.apply(loader.load());
                }
            });
        } catch (NoSuchTableException e) {
            int dollar = path.getObjectName().lastIndexOf('$');
            if (dollar > 0 && MetadataTableType.from(path.getObjectName().substring(dollar + 1)) != null) {
                throw StockOnly.ICEBERG.refuse("read the metadata table " + path);
            }
            throw new TableNotExistException(name, path, e);
        }
    }

    private <T> T call(String action, Function<org.apache.iceberg.catalog.Catalog, T> call) {
        try {
            return jars.call(() -> new IcebergWarehouse(null, settings).ask(call));
        } catch (RuntimeException | NoClassDefFoundError e) {
            throw failure(action, e);
        }
    }

    private static SupportsNamespaces namespaces(org.apache.iceberg.catalog.Catalog catalog) {
        if (catalog instanceof SupportsNamespaces namespaces) {
            return namespaces;
        }
        throw new UnsupportedOperationException(catalog.getClass().getName() + " keeps no list of them.");
    }

    /** A database with dots in its name is a nested namespace. */
    private static Namespace namespace(String database) {
        return Namespace.of(database.split("\\.", -1));
    }
}
