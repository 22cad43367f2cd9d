package dev.lakeferry.source.model;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.common.Refusal;
import java.io.Closeable;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.flink.util.IOUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.hadoop.HadoopCatalog;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.jspecify.annotations.Nullable;

/** Loads a table from its catalog. */
final class CatalogClient implements TableClient {
    private static final Pattern METADATA_FILE = Pattern.compile("\\S*/\\S+\\.metadata\\.json(\\.gz)?");

    private final TableAddress address;
    private final TableIdentifier identifier;
    private final String name;
    private final Catalog catalog;
    private final @Nullable TableFolder folder;
    private final @Nullable MetadataCheckingIO jdbcFiles;

    CatalogClient(TableAddress address) {
        this.address = address;
        this.identifier = TableIdentifier.parse(address.name());
        this.name = address.properties().getOrDefault("name", "default");
        Map<String, String> properties = properties(address);
        Configuration hadoop = HadoopSettings.of(address);
        if (isJdbc(properties)) {
            var files = new MetadataCheckingIO(address, HadoopSettings.fileIO(address, hadoop));
            var jdbc = new JdbcCatalog(unused -> files, null, true);
            try {
                jdbc.initialize(name, properties);
            } catch (RuntimeException e) {
                IOUtils.closeAllQuietly(jdbc, files);
                throw e;
            }
            this.catalog = jdbc;
            this.jdbcFiles = files;
        } else {
            this.catalog = CatalogUtil.buildIcebergCatalog(name, properties, hadoop);
            this.jdbcFiles = null;
        }
        this.folder = catalog instanceof HadoopCatalog ? new TableFolder(address, hadoopFolder(), hadoop) : null;
    }

    private static Map<String, String> properties(TableAddress address) {
        Map<String, String> properties = new HashMap<>(address.properties());
        // Flink SQL spells it so, since "type" names the connector there.
        String type = properties.remove("catalog-type");
        if (type != null) {
            properties.put(CatalogUtil.ICEBERG_CATALOG_TYPE, type);
        }
        if (!properties.containsKey(CatalogUtil.ICEBERG_CATALOG_TYPE)
                && !properties.containsKey(CatalogProperties.CATALOG_IMPL)) {
            throw new IllegalArgumentException(
                    "Cannot find the catalog of %s: its settings have neither 'type' (rest, jdbc or hadoop) nor 'catalog-impl'. Add one."
                            .formatted(address));
        }
        return properties;
    }

    /** Settings with both a type and a class are left for Iceberg to refuse. */
    private static boolean isJdbc(Map<String, String> properties) {
        String type = properties.get(CatalogUtil.ICEBERG_CATALOG_TYPE);
        String impl = properties.get(CatalogProperties.CATALOG_IMPL);
        return impl == null
                ? CatalogUtil.ICEBERG_CATALOG_TYPE_JDBC.equalsIgnoreCase(type)
                : type == null && impl.equals(CatalogUtil.ICEBERG_CATALOG_JDBC);
    }

    private Path hadoopFolder() {
        return new Path(String.join(
                "/",
                address.properties().get(CatalogProperties.WAREHOUSE_LOCATION),
                String.join("/", identifier.namespace().levels()),
                identifier.name()));
    }

    @Override
    public Table load() {
        if (jdbcFiles != null) {
            jdbcFiles.startLoad();
        }
        try {
            Table table = folder == null
                    ? catalog.loadTable(identifier)
                    : requireNonNull(folder.load(() -> catalog.loadTable(identifier)));
            // This reads nothing, but finds a missing file system here and not at the first manifest.
            var unused = table.io().newInputFile(table.location() + "/metadata");
            return table;
        } catch (NoSuchTableException e) {
            throw new NoSuchTableException(
                    e,
                    "Cannot find Iceberg table %s in catalog '%s'. Check the table's name and the catalog's settings; a JDBC catalog also needs its 'name'.",
                    address,
                    name);
        } catch (RuntimeException e) {
            throw explained(e);
        }
    }

    private RuntimeException explained(RuntimeException failure) {
        Refusal refusal = ExceptionUtils.throwableOfType(failure, Refusal.class);
        if (refusal != null) {
            return refusal;
        }
        Matcher file = METADATA_FILE.matcher(String.valueOf(failure.getMessage()));
        return file.find() ? MetadataFile.failedInCatalog(address, file.group(), failure) : failure;
    }

    @Override
    public void close() {
        IOUtils.closeAllQuietly(catalog instanceof Closeable closeable ? closeable : null, jdbcFiles);
    }

    Catalog catalog() {
        return catalog;
    }
}
