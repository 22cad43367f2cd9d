package dev.lakeferry.source.model;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.common.SharedClients;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hadoop.fs.Path;
import org.apache.iceberg.BaseMetastoreTableOperations;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.hadoop.HadoopCatalog;
import org.jspecify.annotations.Nullable;

/** Loads a table from its catalog. */
final class CatalogClient implements TableClient {
    private static final Pattern METADATA_FILE = Pattern.compile("\\S*/\\S+\\.metadata\\.json(\\.gz)?");

    private final TableAddress address;
    private final TableIdentifier identifier;
    private final SharedClients<CatalogConnection>.Lease lease;
    private final Catalog catalog;
    private final @Nullable TableFolder folder;
    private @Nullable Table last;

    CatalogClient(TableAddress address) {
        this.address = address;
        this.identifier = TableIdentifier.parse(address.name());
        this.lease = CatalogConnection.take(address);
        this.catalog = lease.client().catalog();
        this.folder = catalog instanceof HadoopCatalog
                ? new TableFolder(address, hadoopFolder(), lease.client().hadoop())
                : null;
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
        return explained(this::loadAnew);
    }

    @Override
    public Table poll() {
        return explained(() -> {
            if (last == null) {
                return loadAnew();
            } else if (folder != null) {
                return requireNonNull(folder.poll(() -> catalog.loadTable(identifier)));
            } else if (last instanceof BaseTable base && base.operations() instanceof BaseMetastoreTableOperations) {
                return refreshed(base);
            }
            // A REST catalog answers "not modified" by the table's ETag.
            return catalog.loadTable(identifier);
        });
    }

    private Table refreshed(BaseTable table) {
        try {
            synchronized (table.operations()) {
                table.refresh();
            }
            return table;
        } catch (NoSuchTableException | IllegalStateException droppedOrReplaced) {
            return loadAnew();
        }
    }

    private Table loadAnew() {
        last = null;
        catalog.invalidateTable(identifier);
        Table table = folder == null
                ? catalog.loadTable(identifier)
                : requireNonNull(folder.load(() -> catalog.loadTable(identifier)));
        // This reads nothing, but finds a missing file system here and not at the first manifest.
        var unused = table.io().newInputFile(table.location() + "/metadata");
        last = table;
        return table;
    }

    private Table explained(Supplier<Table> load) {
        MetadataCheckingIO jdbcFiles = lease.client().jdbcFiles();
        try {
            return jdbcFiles == null ? load.get() : jdbcFiles.loading(address, load);
        } catch (NoSuchTableException e) {
            throw new NoSuchTableException(
                    e,
                    "Cannot find Iceberg table %s in catalog '%s'. Check the table's name and the catalog's settings; a JDBC catalog also needs its 'name'.",
                    address,
                    CatalogConnection.name(address));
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
    public SharedClients<?>.Lease lease() {
        return lease;
    }
}
