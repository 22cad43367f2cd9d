package dev.lakeferry.sql.internal.table;

import dev.lakeferry.common.Failures;
import dev.lakeferry.common.HadoopHooks;
import dev.lakeferry.common.Locations;
import dev.lakeferry.common.MissingJars;
import dev.lakeferry.common.Refusal;
import dev.lakeferry.common.Secrets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.CatalogDatabase;
import org.apache.flink.table.catalog.CatalogFunction;
import org.apache.flink.table.catalog.CatalogPartition;
import org.apache.flink.table.catalog.CatalogPartitionSpec;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.exceptions.CatalogException;
import org.apache.flink.table.catalog.exceptions.FunctionNotExistException;
import org.apache.flink.table.catalog.exceptions.TableNotExistException;
import org.apache.flink.table.catalog.exceptions.TableNotPartitionedException;
import org.apache.flink.table.catalog.stats.CatalogColumnStatistics;
import org.apache.flink.table.catalog.stats.CatalogTableStatistics;
import org.apache.flink.table.expressions.Expression;
import org.apache.flink.table.procedures.Procedure;

/** What our two catalogs have in common: their settings, and all that Flink asks of a catalog beyond its tables. */
@Internal
public abstract class BaseCatalog implements Catalog {
    public static final ConfigOption<String> DEFAULT_DATABASE = ConfigOptions.key("default-database")
            .stringType()
            .defaultValue("default")
            .withDescription("The database that USE CATALOG chooses.");

    private static final String WAREHOUSE = "warehouse";

    protected final String name;
    protected final SessionJars jars;
    protected final Map<String, String> settings;

    private final String connector;
    private final StockOnly stock;
    private final String defaultDatabase;
    private final String handle;

    protected BaseCatalog(
            String name, Map<String, String> options, SessionJars jars, String connector, StockOnly stock) {
        HadoopHooks.start();
        this.name = name;
        this.jars = jars;
        this.connector = connector;
        this.stock = stock;
        this.defaultDatabase =
                Configuration.fromMap(options).get(DEFAULT_DATABASE).strip();
        Map<String, String> rest = new HashMap<>(options);
        rest.keySet().removeAll(Set.of("type", "property-version", DEFAULT_DATABASE.key()));
        // With a server, the warehouse may be a name and not a folder.
        if (!rest.containsKey("uri") && !rest.getOrDefault(WAREHOUSE, "").isBlank()) {
            rest.computeIfPresent(WAREHOUSE, (key, folder) -> Locations.normalize(folder));
        }
        this.settings = Map.copyOf(rest);
        this.handle = TableLocation.register(settings);
    }

    /** The options by which our table factories find this table. */
    protected final Map<String, String> optionsOf(ObjectPath table) {
        return new HashMap<>(TableLocation.options(connector, handle, table));
    }

    /** An error for a failed {@code action}, with secrets taken out. */
    protected final CatalogException failure(String action, Throwable cause) {
        Exception clean = Secrets.hide(
                cause instanceof Exception exception ? exception : new IllegalStateException(cause), settings);
        try {
            MissingJars.check(
                    clean,
                    "catalog " + name,
                    "org.apache.hadoop:hadoop-aws:3.4.2 with its dependencies or, with S3FileIO, org.apache.iceberg:iceberg-aws-bundle:1.12.0");
        } catch (Refusal missing) {
            return new CatalogException(missing.getMessage() + " For SQL, put it in Flink's lib.", clean);
        }
        return new CatalogException("Cannot %s in catalog %s: %s".formatted(action, name, Failures.line(clean)), clean);
    }

    @Override
    public void close() {
        TableLocation.unregister(handle);
    }

    @Override
    public String getDefaultDatabase() {
        return defaultDatabase;
    }

    @Override
    public List<CatalogPartitionSpec> listPartitions(ObjectPath table, CatalogPartitionSpec spec)
            throws TableNotExistException, TableNotPartitionedException {
        return listPartitions(table).stream()
                .filter(partition -> partition
                        .getPartitionSpec()
                        .entrySet()
                        .containsAll(spec.getPartitionSpec().entrySet()))
                .toList();
    }

    @Override
    public boolean partitionExists(ObjectPath table, CatalogPartitionSpec spec) {
        try {
            return listPartitions(table).contains(spec);
        } catch (TableNotExistException | TableNotPartitionedException e) {
            return false;
        }
    }

    @Override
    public CatalogFunction getFunction(ObjectPath function) throws FunctionNotExistException {
        throw new FunctionNotExistException(name, function);
    }

    @Override
    public List<String> listViews(String database) {
        return List.of();
    }

    @Override
    public List<String> listFunctions(String database) {
        return List.of();
    }

    @Override
    public List<String> listProcedures(String database) {
        return List.of();
    }

    @Override
    public boolean functionExists(ObjectPath name) {
        return false;
    }

    @Override
    public CatalogTableStatistics getTableStatistics(ObjectPath table) throws TableNotExistException {
        return CatalogTableStatistics.UNKNOWN;
    }

    @Override
    public CatalogColumnStatistics getTableColumnStatistics(ObjectPath table) {
        return CatalogColumnStatistics.UNKNOWN;
    }

    @Override
    public CatalogTableStatistics getPartitionStatistics(ObjectPath table, CatalogPartitionSpec spec) {
        return CatalogTableStatistics.UNKNOWN;
    }

    @Override
    public CatalogColumnStatistics getPartitionColumnStatistics(ObjectPath table, CatalogPartitionSpec spec) {
        return CatalogColumnStatistics.UNKNOWN;
    }

    @Override
    public void alterDatabase(String name, CatalogDatabase database, boolean ignoreIfNotExists) {
        throw stock.refuse("alter database " + name);
    }

    @Override
    public void renameTable(ObjectPath table, String newName, boolean ignoreIfNotExists) {
        throw stock.refuse("rename " + table);
    }

    @Override
    public void alterTable(ObjectPath table, CatalogBaseTable changed, boolean ignoreIfNotExists) {
        throw stock.refuse("alter " + table);
    }

    @Override
    public CatalogPartition getPartition(ObjectPath table, CatalogPartitionSpec spec) {
        throw stock.refuse("describe a partition of " + table);
    }

    @Override
    public List<CatalogPartitionSpec> listPartitionsByFilter(ObjectPath table, List<Expression> filters) {
        throw stock.refuse("search the partitions of " + table);
    }

    @Override
    public void createPartition(
            ObjectPath table, CatalogPartitionSpec spec, CatalogPartition partition, boolean ignoreIfExists) {
        throw stock.refuse("add a partition to " + table);
    }

    @Override
    public void dropPartition(ObjectPath table, CatalogPartitionSpec spec, boolean ignoreIfNotExists) {
        throw stock.refuse("drop a partition of " + table);
    }

    @Override
    public void alterPartition(
            ObjectPath table, CatalogPartitionSpec spec, CatalogPartition changed, boolean ignoreIfNotExists) {
        throw stock.refuse("alter a partition of " + table);
    }

    @Override
    public void createFunction(ObjectPath name, CatalogFunction function, boolean ignoreIfExists) {
        throw stock.refuse("store function " + name);
    }

    @Override
    public void alterFunction(ObjectPath name, CatalogFunction function, boolean ignoreIfNotExists) {
        throw stock.refuse("alter function " + name);
    }

    @Override
    public void dropFunction(ObjectPath name, boolean ignoreIfNotExists) {
        throw stock.refuse("drop function " + name);
    }

    @Override
    public Procedure getProcedure(ObjectPath name) {
        throw stock.refuse("call " + name);
    }

    @Override
    public void alterTableStatistics(ObjectPath table, CatalogTableStatistics statistics, boolean ignoreIfNotExists) {
        throw stock.refuse("store statistics of " + table);
    }

    @Override
    public void alterTableColumnStatistics(
            ObjectPath table, CatalogColumnStatistics statistics, boolean ignoreIfNotExists) {
        throw stock.refuse("store statistics of " + table);
    }

    @Override
    public void alterPartitionStatistics(
            ObjectPath table, CatalogPartitionSpec spec, CatalogTableStatistics statistics, boolean ignoreIfNotExists) {
        throw stock.refuse("store statistics of " + table);
    }

    @Override
    public void alterPartitionColumnStatistics(
            ObjectPath table,
            CatalogPartitionSpec spec,
            CatalogColumnStatistics statistics,
            boolean ignoreIfNotExists) {
        throw stock.refuse("store statistics of " + table);
    }
}
